package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.value.Json;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns objects of the catalog into rows that a query can read. */
final class Listing<T> {
  /** What one column shows of an object; its text is cast to the column's type. */
  interface Cell<T> {
    @Nullable Object of(T row);
  }

  /** A column with the table or view that has it. */
  record Placed(Entry table, Column column) {
    static List<Placed> in(List<Entry> tables) {
      return tables.stream()
          .flatMap(table -> table.columns().stream().map(column -> new Placed(table, column)))
          .toList();
    }
  }

  private final Translation translation;
  private final List<Field> fields = new ArrayList<>();
  private final List<Cell<T>> cells = new ArrayList<>();

  Listing(Translation translation) {
    this.translation = translation;
  }

  Listing<T> text(String name, Cell<T> cell) {
    return add(name, Type.TEXT, cell);
  }

  Listing<T> add(String name, Type type, Cell<T> cell) {
    cells.add(cell);
    Term text = new Term("cells[" + cells.size() + "]", Type.TEXT);
    fields.add(new Field(name, translation.casts().explicit(text, type)));
    return this;
  }

  /** One JSON literal is parsed far faster than as many rows of VALUES. */
  Rows of(List<T> objects) {
    String json = Json.array(objects.stream().map(this::row).toList());
    String rows = Duck.call("from_json", Duck.literal(json), "'[[\"VARCHAR\"]]'");
    return Rows.from(translation, fields, "(SELECT unnest(" + rows + ") AS cells)");
  }

  private String row(T object) {
    List<String> values = new ArrayList<>();
    for (Cell<T> cell : cells) {
      Object value = cell.of(object);
      values.add(value == null ? "null" : Json.quote(value.toString()));
    }
    return Json.array(values);
  }
}
