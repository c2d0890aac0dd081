package dev.firn.standin.translate.metadata;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.DuckDbQuery;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.NamedSql;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.translate.TypedSql;
import dev.firn.standin.value.CanonicalJson;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns objects of the catalog into rows that a query can read. */
final class MetadataRows<T> {
  /** What one column shows of an object; its text is cast to the column's type. */
  interface Cell<T> {
    @Nullable Object of(T row);
  }

  /** A column with the table or view that has it. */
  record Placed(CatalogObject table, CatalogColumn column) {
    static List<Placed> in(List<CatalogObject> tables) {
      return tables.stream()
          .flatMap(table -> table.columns().stream().map(column -> new Placed(table, column)))
          .toList();
    }
  }

  private final Translation translation;
  private final List<NamedSql> fields = new ArrayList<>();
  private final List<Cell<T>> cells = new ArrayList<>();

  MetadataRows(Translation translation) {
    this.translation = translation;
  }

  MetadataRows<T> text(String name, Cell<T> cell) {
    return add(name, SqlType.TEXT, cell);
  }

  /** One column for each part of a name, from its database on. */
  MetadataRows<T> parts(Cell<T> name, String... columns) {
    for (int i = 0; i < columns.length; i++) {
      int part = i;
      text(columns[i], row -> name.of(row) instanceof ObjectName n ? n.parts().get(part) : null);
    }
    return this;
  }

  MetadataRows<T> integer(String name, Cell<T> cell) {
    return add(name, SqlType.INTEGER, cell);
  }

  MetadataRows<T> time(String name, Cell<T> epochMillis) {
    return add(
        name,
        SqlType.TIMESTAMP_LTZ,
        row -> epochMillis.of(row) instanceof Long at ? Instant.ofEpochMilli(at) : null);
  }

  private MetadataRows<T> add(String name, SqlType type, Cell<T> cell) {
    cells.add(cell);
    TypedSql text = new TypedSql("cells[" + cells.size() + "]", SqlType.TEXT);
    fields.add(new NamedSql(name, translation.casts().explicit(text, type)));
    return this;
  }

  /** One JSON literal is parsed far faster than as many rows of VALUES. */
  DuckDbQuery of(List<T> objects) {
    String json = CanonicalJson.array(objects.stream().map(this::row).toList());
    String rows = DuckDbSql.call("from_json", DuckDbSql.literal(json), "'[[\"VARCHAR\"]]'");
    return DuckDbQuery.from(translation, fields, "(SELECT unnest(" + rows + ") AS cells)");
  }

  private String row(T object) {
    List<String> values = new ArrayList<>();
    for (Cell<T> cell : cells) {
      Object value = cell.of(object);
      values.add(value == null ? "null" : CanonicalJson.quote(value.toString()));
    }
    return CanonicalJson.array(values);
  }
}
