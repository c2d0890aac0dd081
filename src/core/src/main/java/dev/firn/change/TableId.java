package dev.firn.change;

import java.util.Comparator;

/**
 * A source table, spelt as its database spells it.
 *
 * @param source the user's name for the database server
 * @param schema the PostgreSQL schema or MySQL database
 */
public record TableId(String source, String schema, String table) implements Comparable<TableId> {

  private static final Comparator<TableId> ORDER =
      Comparator.comparing(TableId::source)
          .thenComparing(TableId::schema)
          .thenComparing(TableId::table);

  /** A text that differs for any two tables, even where their names hold dots. */
  public String key() {
    return escaped(source) + "." + escaped(schema) + "." + escaped(table);
  }

  /** Eight hexadecimal digits that keep apart names which had to be shortened or simplified. */
  public String digest() {
    return Digests.hex(key()).substring(0, 8);
  }

  private static String escaped(String name) {
    return name.replace("\\", "\\\\").replace(".", "\\.");
  }

  @Override
  public int compareTo(TableId other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return source + "." + schema + "." + table;
  }
}
