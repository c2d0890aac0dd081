package dev.firn.transform.action;

import dev.firn.change.ActionCall;
import dev.firn.change.MissingValue;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.config.syntax.NameList;
import dev.firn.source.SourceTable;
import dev.firn.transform.action.TableShapeBuilder.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;
import org.jspecify.annotations.Nullable;

/** What each built-in action does to a table's shape, and to its rows. */
public record ActionBinder(CamelContext camel, ActionCall action, TableShapeBuilder shape) {
  private static final ValueType TEXT = ValueType.of(Kind.TEXT);
  private static final int SHORTEST_SECRET = 16;
  private static final Set<String> BY_COLUMN =
      Set.of("keep-columns", "drop-columns", "rename", "cast", "mask", "hash");

  /** Refuses parameters that are wrong for any table. */
  public static void check(CamelContext camel, ActionCall action) {
    if (action.kind().equals("hash")
        && action.option(ActionCall.SECRET).length() < SHORTEST_SECRET) {
      throw new StepMismatchException(
          action, "needs a secret of at least 16 characters. Make one with: openssl rand -hex 32");
    }
    for (String name : List.of("columns", "column", "to", "table")) {
      if (action.options().containsKey(name) && list(action, name).isEmpty()) {
        throw new StepMismatchException(
            action, "has nothing in '%s'. Give it a name.".formatted(name));
      }
    }
    TableId id = new TableId("", "", "");
    SourceTable blank =
        new SourceTable(id, List.of(), List.of(), List.of(), SourceTable.RowImage.NONE, null);
    bind(camel, action, new TableShapeBuilder(blank, Map.of()));
  }

  /** Changes the shape, and returns the same change for a row. */
  public static BoundAction bind(CamelContext camel, ActionCall action, TableShapeBuilder shape) {
    Map<String, ValueType> types = shape.types();
    Consumer<RowInProgress> effect = new ActionBinder(camel, action, shape).bind();
    return new BoundAction(action, types, BY_COLUMN.contains(action.kind()), effect);
  }

  private Consumer<RowInProgress> bind() {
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
      case "unroll" -> UnrollAction.bind(action, shape);
      default ->
          throw new StepMismatchException(
              action, "is unknown to this release. Run the one that wrote it.");
    };
  }

  /** Only {@code columns} is a list. A stored call may have it in brackets. */
  public static List<String> list(ActionCall action, String option) {
    String text = NameList.strip(action.option(option));
    return option.equals("columns")
        ? NameList.split(text.replaceAll("^\\[(.*)]$", "$1"))
        : Stream.of(text).filter(name -> !name.isEmpty()).toList();
  }

  private Consumer<RowInProgress> filter() {
    ActionExpression condition = new ActionExpression(camel, action, "condition", shape.types());
    shape.opaqueRows |= shape.read(action, condition);
    return current -> current.leftOut = !condition.holds(current);
  }

  private Consumer<RowInProgress> route() {
    ActionExpression condition = new ActionExpression(camel, action, "condition", shape.types());
    shape.opaqueRows |= shape.read(action, condition);
    TableId table = shape.table(action);
    shape.routed.add(table);
    return current -> {
      if (current.destination.equals(current.table) && condition.holds(current)) {
        current.destination = table;
      }
    };
  }

  private Consumer<RowInProgress> keep() {
    List<Field> others = new ArrayList<>(shape.fields);
    others.removeAll(shape.find(action, "columns"));
    others.removeIf(field -> shape.key.contains(field.name()));
    return drop(others);
  }

  private Consumer<RowInProgress> drop(List<Field> fields) {
    for (Field field : fields) {
      requireNotInKey(field, "Keep it, or hide its values with firn-hash-action.");
      shape.fields.remove(field);
      shape.hide(field, 0);
    }
    List<String> names = fields.stream().map(Field::name).toList();
    return current -> names.forEach(current.row::remove);
  }

  private Consumer<RowInProgress> rename() {
    String to = action.option("to").strip();
    List<Field> found = shape.find(action, "column");
    for (Field field : found) {
      shape.requireFree(action, to);
      shape.replace(
          field, new Field(to, field.type(), field.sourceType(), field.origin(), field.opaque()));
    }
    return current -> {
      for (Field field : found) {
        if (current.row.containsKey(field.name())) {
          current.row.put(to, current.row.remove(field.name()));
        }
      }
    };
  }

  private Consumer<RowInProgress> cast() {
    ValueType type = ValueCasts.type(action, action.option("type"));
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
    return eachValue(fields, (name, value) -> ValueCasts.to(type, value, name));
  }

  private Consumer<RowInProgress> mask() {
    String keepLast = action.option("keepLast").strip();
    if (!keepLast.matches("\\d{1,4}")) {
      throw new StepMismatchException(
          action, "needs a number of characters in keepLast, such as 4.");
    }
    int kept = Integer.parseInt(keepLast);
    List<Field> fields = shape.find(action, "columns");
    for (Field field : fields) {
      requireNotInKey(field, "Use firn-hash-action, which keeps different values apart.");
      hide(field, kept, kept > 0 && isJson(field));
    }
    String with = action.option("with");
    return eachText(
        fields,
        text ->
            text.codePointCount(0, text.length()) > kept
                ? with + text.substring(text.offsetByCodePoints(text.length(), -kept))
                : with);
  }

  private Consumer<RowInProgress> hash() {
    String secret = action.option(ActionCall.SECRET);
    List<Field> fields = shape.find(action, "columns");
    for (Field field : fields) {
      shape.rewritesKey |= shape.key.contains(field.name());
      hide(field, 0, secret.isEmpty() || isJson(field));
    }
    if (secret.isEmpty()) {
      return eachText(fields, text -> "");
    }
    HmacUtils hmac = new HmacUtils(HmacAlgorithms.HMAC_SHA_256, secret);
    return eachText(fields, hmac::hmacHex);
  }

  private Consumer<RowInProgress> add() {
    String name = action.option("column").strip();
    ValueType type = ValueCasts.type(action, action.option("type"));
    ActionExpression expression =
        action.option("expression").isBlank()
            ? null
            : new ActionExpression(camel, action, "expression", shape.types());
    boolean opaque = expression != null && shape.read(action, expression);
    shape.requireFree(action, name);
    shape.fields.add(new Field(name, type, ValueCasts.name(type), null, opaque));
    return current -> {
      Object value = expression == null ? current.row.get(name) : expression.evaluate(current);
      current.row.put(name, ValueCasts.to(type, value, name));
    };
  }

  private void hide(Field field, int charactersShown, boolean opaque) {
    if (shape.unrolled.contains(field.name())) {
      throw new StepMismatchException(
          action,
          "comes after %s was unrolled, so the child table would have its values. Leave them out of the unroll's fields, and drop the column."
              .formatted(field.name()));
    }
    shape.hide(field, charactersShown);
    shape.replace(field, field.as(TEXT, opaque));
  }

  private static Consumer<RowInProgress> eachText(
      List<Field> fields, UnaryOperator<String> change) {
    return eachValue(
        fields,
        (name, value) -> value instanceof MissingValue ? value : change.apply(value.toString()));
  }

  private static Consumer<RowInProgress> eachValue(
      List<Field> fields, BiFunction<String, Object, @Nullable Object> change) {
    return current -> fields.forEach(field -> current.row.computeIfPresent(field.name(), change));
  }

  private void requireNotInKey(Field field, String fix) {
    if (shape.key.contains(field.name())) {
      throw new StepMismatchException(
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
