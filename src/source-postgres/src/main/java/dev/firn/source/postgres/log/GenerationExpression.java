package dev.firn.source.postgres.log;

import static java.util.stream.Collectors.joining;

import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.snapshot.CopyOutRows;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How a generated column follows from the other values of its row. */
record GenerationExpression(PostgresTable.Column column, String sql, List<Input> inputs) {

  /**
   * @param conversion follows a text to make it the column, as the expression names that
   */
  record Input(int number, String conversion) {}

  private static final String INPUTS =
      """
      SELECT attnum, {format('::%s%s AS %I', format_type(atttypid, atttypmod),
        ' COLLATE ' || nullif(attcollation, 0)::regcollation, attname)}
      FROM pg_attribute WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped""";

  /**
   * Leaves out those that call a user's function, which may have been replaced since the change and
   * need not be as immutable as it claims, and those that a partition or a child overrides.
   */
  private static final String EXPRESSIONS =
      """
      WITH RECURSIVE tree (oid) AS (
        SELECT ?::oid UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
      SELECT attnum, a.xmin::text::bigint, {pg_get_expr(adbin, adrelid)},
        ARRAY(SELECT DISTINCT found[1] FROM regexp_matches(adbin::text, ':varattno (-?\\d+)', 'g') found) AS inputs
      FROM pg_attrdef d JOIN pg_attribute a ON attrelid = adrelid AND attnum = adnum
      WHERE adrelid = ?::oid AND attgenerated <> ''
        AND NOT EXISTS (SELECT FROM regexp_matches(adbin::text, 'funcid (\\d+)', 'g') found
          WHERE found[1]::bigint >= 16384 AND NOT EXISTS (SELECT FROM pg_depend
            WHERE classid = 'pg_proc'::regclass AND objid = found[1]::oid AND deptype = 'e'))
        AND NOT EXISTS (SELECT FROM tree JOIN pg_attribute o ON o.attrelid = tree.oid AND o.attname = a.attname
          LEFT JOIN pg_attrdef e ON e.adrelid = o.attrelid AND e.adnum = o.attnum
          WHERE CASE WHEN e.adbin::text = d.adbin::text THEN false
            ELSE pg_get_expr(e.adbin, e.adrelid) IS DISTINCT FROM pg_get_expr(d.adbin, d.adrelid) END)""";

  /**
   * Those of the table's expressions that are sure to be today what they were in this definition.
   */
  static List<GenerationExpression> of(PostgresSession session, PostgresTable table) {
    ServerEncoding encoding = session.encoding();
    Map<String, Input> inputs = new HashMap<>();
    session
        .queryEncoded(
            INPUTS, row -> new Input(row.getInt(1), encoding.name(row.getString(2))), table.oid())
        .forEach(input -> inputs.put(Integer.toString(input.number()), input));
    return session
        .queryEncoded(
            EXPRESSIONS, row -> parse(row, table, inputs, encoding), table.oid(), table.oid())
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  private static Optional<GenerationExpression> parse(
      ResultSet row, PostgresTable table, Map<String, Input> columns, ServerEncoding encoding)
      throws SQLException {
    int number = row.getInt(1);
    String selected = row.getString(3);
    List<String> inputs = PostgresSql.texts(row, "inputs");
    if (!Long.valueOf(row.getLong(2)).equals(table.storage().columnVersions().get(number))
        || selected == null
        || !encoding.isSpellable(selected)
        || !columns.keySet().containsAll(inputs)) {
      return Optional.empty();
    }
    List<Input> used = inputs.stream().map(columns::get).toList();
    return table.columns().stream()
        .filter(column -> column.number() == number)
        .findFirst()
        .map(column -> new GenerationExpression(column, encoding.text(selected), used));
  }

  /**
   * Its inputs in SQL, each after a comma; null if the log left one out.
   *
   * @param row by attnum, the logged texts
   */
  @Nullable String arguments(Map<Integer, byte @Nullable []> row, ServerEncoding encoding) {
    StringBuilder arguments = new StringBuilder();
    for (Input input : inputs) {
      if (!row.containsKey(input.number())) {
        return null;
      }
      byte[] text = row.get(input.number());
      arguments.append(", ").append(text == null ? "NULL" : literal(text, encoding));
    }
    return arguments.toString();
  }

  private static String literal(byte[] text, ServerEncoding encoding) {
    return encoding.isUtf8()
        ? PostgresSql.literal(encoding.text(text))
        : ServerEncoding.textOfHex(HexFormat.of().formatHex(text));
  }

  /** Has the server work out the column's value for each row's {@link #arguments}. */
  List<@Nullable Object> evaluate(PostgresSession session, List<String> rows) {
    String values =
        IntStream.range(0, rows.size())
            .mapToObj(place -> "(" + place + rows.get(place) + ")")
            .collect(joining(", "));
    String columns =
        IntStream.range(0, inputs.size())
            .mapToObj(place -> ", column" + (place + 2) + inputs.get(place).conversion())
            .collect(joining());
    // No column can be named ctid. The offset keeps the planner from folding a branch not taken.
    String from =
        "(SELECT ctid, (%s)::%s AS %s FROM (SELECT column1 AS ctid%s FROM (VALUES %s) logged OFFSET 0) typed) computed ORDER BY ctid"
            .formatted(sql, column.sourceType(), PostgresSql.name(column.name()), columns, values);
    List<@Nullable Object> results = new ArrayList<>();
    new CopyOutRows(session, "0", List.of(column), from)
        .next(Long.MAX_VALUE)
        .forEach(row -> results.add(row.get(column.name())));
    return results;
  }
}
