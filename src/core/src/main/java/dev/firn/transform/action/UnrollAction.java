package dev.firn.transform.action;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.change.ActionCall;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.source.SourceTable;
import dev.firn.transform.action.TableShapeBuilder.Field;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes a row in a child table of each element of an array. */
public final class UnrollAction {
  public static final int MOST_ELEMENTS = 10_000;

  /** With the parent's key, the child's. */
  public static final String POSITION = "position";

  private static final Pattern FIELD =
      Pattern.compile("(?s)\\s*(.+?)\\s+(\\w+(?:\\s*\\(.*\\))?)\\s*");

  private UnrollAction() {}

  static Consumer<RowInProgress> bind(ActionCall action, TableShapeBuilder shape) {
    boolean objects = !action.option("fields").isBlank();
    List<Field> values =
        objects
            ? fields(action)
            : List.of(field("value", ValueCasts.type(action, action.option("type"))));
    Field array = shape.find(action, "column").stream().findFirst().orElse(null);
    if (array == null) {
      return current -> {};
    }
    requireFit(action, shape, array);
    TableId table = shape.table(action);
    List<Field> columns = new ArrayList<>(List.of(field(POSITION, ValueType.of(Kind.INTEGER))));
    columns.addAll(values);
    shape.children.put(table, columns);
    shape.unrolled.add(array.name());
    shape.opaqueRows |= array.opaque();
    return current -> {
      List<Map<String, @Nullable Object>> rows = new ArrayList<>();
      for (JsonNode element : elements(current.row.get(array.name()), array.name())) {
        if (objects && !element.isObject() && !element.isNull()) {
          throw new StepFailedException(
              "an element of %s is not an object".formatted(array.name()));
        }
        Map<String, @Nullable Object> row = new LinkedHashMap<>();
        row.put(POSITION, (long) rows.size());
        for (Field field : values) {
          row.put(
              field.name(),
              ValueCasts.to(
                  field.type(), objects ? element.get(field.name()) : element, field.name()));
        }
        rows.add(row);
      }
      current.children.put(table, rows);
    };
  }

  private static void requireFit(ActionCall action, TableShapeBuilder shape, Field array) {
    TableId id = shape.source.id();
    if (array.type().kind() != Kind.JSON && array.type().kind() != Kind.TEXT) {
      throw new StepMismatchException(
          action,
          "names %s, which is %s. Name an array, or a column that holds one as JSON."
              .formatted(array.name(), array.sourceType()));
    } else if (shape.key.isEmpty()) {
      throw new StepMismatchException(
          action,
          "needs a key in %s for the child's rows to refer to. Give it a primary key."
              .formatted(id));
    } else if (shape.source.feed() == SourceTable.RowImage.KEYS) {
      throw new StepMismatchException(
          action,
          "must know which elements a row had, and the log has only the key. Run: ALTER TABLE \"%s\".\"%s\" REPLICA IDENTITY FULL"
              .formatted(id.schema().replace("\"", "\"\""), id.table().replace("\"", "\"\"")));
    }
  }

  private static Iterable<JsonNode> elements(@Nullable Object value, String column) {
    JsonNode array;
    try {
      array =
          value instanceof String text
              ? LosslessJson.JSON.readTree(text)
              : LosslessJson.JSON.nullNode();
    } catch (JsonProcessingException e) {
      throw new StepFailedException("its value in %s is not JSON".formatted(column));
    }
    if (!array.isArray() && !array.isNull()) {
      throw new StepFailedException("its value in %s is not an array".formatted(column));
    } else if (array.size() > MOST_ELEMENTS) {
      throw new StepFailedException(
          "its array in %s has more than 10,000 elements".formatted(column));
    }
    return array;
  }

  private static List<Field> fields(ActionCall action) {
    List<Field> fields = new ArrayList<>();
    for (String given : action.option("fields").split(",(?![^(]*\\))", -1)) {
      Matcher field = FIELD.matcher(given);
      if (!field.matches()) {
        throw new StepMismatchException(
            action, "needs a name and a type for each field, as in: sku text, price decimal(10,2)");
      }
      fields.add(field(field.group(1), ValueCasts.type(action, field.group(2))));
    }
    return fields;
  }

  private static Field field(String name, ValueType type) {
    return new Field(name, type, ValueCasts.name(type), null, false);
  }
}
