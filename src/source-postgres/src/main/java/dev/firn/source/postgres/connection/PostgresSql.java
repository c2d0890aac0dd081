package dev.firn.source.postgres.connection;

import static java.util.stream.Collectors.joining;

import dev.firn.change.TableId;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** Spells PostgreSQL's names and literals. */
public final class PostgresSql {

  private PostgresSql() {}

  /** A column of type text[]; none for null. */
  public static List<String> texts(ResultSet row, String column) throws SQLException {
    Array array = row.getArray(column);
    return array == null ? List.of() : List.of((String[]) array.getArray());
  }

  public static String name(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  public static String name(TableId table) {
    return name(table.schema()) + "." + name(table.table());
  }

  /** The value of a parameter {@code ?::oid[]}. */
  public static String oids(Stream<Long> oids) {
    return oids.map(String::valueOf).collect(joining(",", "{", "}"));
  }

  /** Between tags that the text does not have. */
  public static String dollarQuoted(String tag, String text) {
    String quote = "$" + tag + "$";
    return text.contains(quote) ? dollarQuoted(tag + "n", text) : quote + "\n" + text + quote;
  }

  public static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
