package dev.firn.transform;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.Action;
import dev.firn.change.Missing;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.config.NameList;
import dev.firn.source.SourceTable;
import dev.firn.transform.Shape.Field;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.camel.CamelContext;

/** What each built-in action does to a table's shape, and to its rows. */
final class Actions {
  private static final ValueType TEXT = ValueType.of(Kind.TEXT);
  private static final int SHORTEST_SECRET = 16;
  private static final Set<String> BY_COLUMN =
      Set.of("keep-columns", "drop-columns", "rename", "cast", "mask", "hash");

  private final CamelContext camel;
  private final Action action;
  private final Shape shape;

  private Actions(CamelContext camel, Action action, Shape shape) {
    this.camel = camel;
    this.action = action;
    this.shape = shape;
  }

  /** Refuses parameters that are wrong for any table. */
  static void check(CamelContext camel, Action action) {
    if (action.kind().equals("hash") && action.option(Action.SECRET).length() < SHORTEST_SECRET) {
      throw new MisfitException(
          action, "needs a secret of at least 16 characters. Make one with: openssl rand -hex 32");
    }
    for (String name : List.of("columns", "column", "to", "table")) {
      if (action.options().containsKey(name) && list(action, name).isEmpty()) {
        throw new MisfitException(action, "has nothing in '%s'. Give it a name.".formatted(name));
      }
    }
    SourceTable blank =
        new SourceTable(
            new TableId("", "", ""), List.of(), List.of(), List.of(), SourceTable.Feed.NONE, null);
    bind(camel, action, new Shape(blank, Map.of()));
  }

  /** Changes the shape, and returns the same change for a row. */
  static Passage.Move bind(CamelContext camel, Action action, Shape shape) {
    Map<String, ValueType> types = shape.types();
    return new Passage.Move(
        action, types, BY_COLUMN.contains(action.kind()), new Actions(camel, action, shape).bind());
  }

  private Consumer<Passage> bind() {
    return switch (action.kind()) {
      case "filter" -> filter();
      case "keep-columns" -> keep();
      case "drop-columns" -> drop(shape.find(action, "columns"));
      case "rename" -> rename();
      case "cast" -> cast();
      case "mask" -> mask();
      case "hash" -> hash();
      case "add-column" -> add();
      case "route" -> route();
      case "unroll" -> Unrolling.bind(action, shape);
      default ->
          throw new MisfitException(
              action, "is unknown to this release. Run the one that wrote it.");
    };
  }

  /** Only {@code columns} is a list. YAML's own lists arrive in brackets. */
  static List<String> list(Action action, String option) {
    String text = NameList.strip(action.option(option));
    return option.equals("columns")
        ? NameList.split(text.replaceAll("^\\[(.*)]$", "$1"))
        : Stream.of(text).filter(name -> !name.isEmpty()).toList();
  }

  private Consumer<Passage> filter() {
    Formula condition = new Formula(camel, action, "condition", shape.types());
    shape.opaqueRows |= shape.read(action, condition);
    return passage -> passage.leftOut = !condition.holds(passage);
  }

  private Consumer<Passage> route() {
    Formula condition = new Formula(camel, action, "condition", shape.types());
    shape.opaqueRows |= shape.read(action, condition);
    TableId table = shape.table(action);
    shape.routed.add(table);
    return passage -> {
      if (passage.destination.equals(passage.table) && condition.holds(passage)) {
        passage.destination = table;
      }
    };
  }

  private Consumer<Passage> keep() {
    List<Field> others = new ArrayList<>(shape.fields);
    others.removeAll(shape.find(action, "columns"));
    others.removeIf(field -> shape.key.contains(field.name()));
    return drop(others);
  }

  private Consumer<Passage> drop(List<Field> fields) {
    for (Field field : fields) {
      requireNotInKey(field, "Keep it, or hide its values with firn-hash-action.");
      shape.fields.remove(field);
      shape.guard(field, 0);
    }
    List<String> names = fields.stream().map(Field::name).toList();
    return passage -> names.forEach(passage.row::remove);
  }

  private Consumer<Passage> rename() {
    String to = action.option("to").strip();
    List<Field> found = shape.find(action, "column");
    for (Field field : found) {
      shape.requireFree(action, to);
      shape.replace(
          field, new Field(to, field.type(), field.sourceType(), field.origin(), field.opaque()));
    }
    return passage -> {
      for (Field field : found) {
        if (passage.row.containsKey(field.name())) {
          passage.row.put(to, passage.row.remove(field.name()));
        }
      }
    };
  }

  private Consumer<Passage> cast() {
    ValueType type = Casts.type(action, action.option("type"));
    List<Field> fields =
        shape.find(action, "columns").stream().filter(field -> !field.type().equals(type)).toList();
    for (Field field : fields) {
      if (type.kind() != Kind.TEXT) {
        requireNotInKey(
            field, "Cast it to text, or add a column of that type with firn-add-column-action.");
      }
      shape.rewritesKey |= shape.key.contains(field.name());
      shape.replace(field, field.as(type, isJson(field)));
    }
    return passage ->
        fields.forEach(
            field ->
                passage.row.computeIfPresent(
                    field.name(), (name, value) -> Casts.to(type, value, name)));
  }

  private Consumer<Passage> mask() {
    String keepLast = action.option("keepLast").strip();
    if (!keepLast.matches("\\d{1,4}")) {
      throw new MisfitException(action, "needs a number of characters in keepLast, such as 4.");
    }
    int kept = Integer.parseInt(keepLast);
    List<Field> fields = shape.find(action, "columns");
    for (Field field : fields) {
      requireNotInKey(field, "Use firn-hash-action, which keeps different values apart.");
      hide(field, kept, kept > 0 && isJson(field));
    }
    String with = action.option("with");
    return eachValue(
        fields,
        text ->
            text.codePointCount(0, text.length()) > kept
                ? with + text.substring(text.offsetByCodePoints(text.length(), -kept))
                : with);
  }

  private Consumer<Passage> hash() {
    String secret = action.option(Action.SECRET);
    List<Field> fields = shape.find(action, "columns");
    for (Field field : fields) {
      shape.rewritesKey |= shape.key.contains(field.name());
      hide(field, 0, secret.isEmpty() || isJson(field));
    }
    if (secret.isEmpty()) {
      return eachValue(fields, text -> "");
    }
    try {
      Mac mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(secret.getBytes(UTF_8), mac.getAlgorithm()));
      return eachValue(fields, text -> HexFormat.of().formatHex(mac.doFinal(text.getBytes(UTF_8))));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("every Java runtime has HMAC-SHA-256", e);
    }
  }

  private Consumer<Passage> add() {
    String name = action.option("column").strip();
    ValueType type = Casts.type(action, action.option("type"));
    Formula formula =
        action.option("expression").isBlank()
            ? null
            : new Formula(camel, action, "expression", shape.types());
    boolean opaque = formula != null && shape.read(action, formula);
    shape.requireFree(action, name);
    shape.fields.add(new Field(name, type, Casts.name(type), null, opaque));
    return passage ->
        passage.row.put(
            name,
            Casts.to(
                type, formula == null ? passage.row.get(name) : formula.evaluate(passage), name));
  }

  private void hide(Field field, int charactersShown, boolean opaque) {
    if (shape.unrolled.contains(field.name())) {
      throw new MisfitException(
          action,
          "comes after %s was unrolled, so the child table would have its values. Leave them out of the unroll's fields, and drop the column."
              .formatted(field.name()));
    }
    shape.guard(field, charactersShown);
    shape.replace(field, field.as(TEXT, opaque));
  }

  private static Consumer<Passage> eachValue(List<Field> fields, UnaryOperator<String> change) {
    return passage -> {
      for (Field field : fields) {
        passage.row.computeIfPresent(
            field.name(),
            (name, value) -> value instanceof Missing ? value : change.apply(value.toString()));
      }
    };
  }

  private void requireNotInKey(Field field, String fix) {
    if (shape.key.contains(field.name())) {
      throw new MisfitException(
          action,
          "names %s, which is in the key of %s, so different rows could become one. %s"
              .formatted(field.name(), shape.source.id(), fix));
    }
  }

  /** Capture and {@code verify} may spell one document differently. */
  private static boolean isJson(Field field) {
    return field.type().kind() == Kind.JSON;
  }
}
