package dev.firn.source.postgres;

import dev.firn.source.Jdbc;
import dev.firn.source.postgres.PgType.Form;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Looks types up in the catalog, each once. */
final class Types {

  private static final String DESCRIBE =
      """
      SELECT typtype, {typoutput} AS output, typbasetype, typtypmod, typelem, typrelid,
        (SELECT typdelim FROM pg_type element WHERE element.oid = t.typelem) AS delimiter,
        ARRAY(SELECT {oid || '=' || enumlabel} FROM pg_enum WHERE enumtypid IN (
          t.oid, (SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))) ORDER BY oid) AS labels,
        scale(0::money::numeric) AS cents
      FROM pg_type t WHERE oid = ?::oid""";

  private static final String FIELDS =
      """
      SELECT {attname}, atttypid, atttypmod, attnum FROM pg_attribute
      WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum""";

  private final Connection connection;
  private final ServerEncoding encoding;
  private final Map<Long, PgType> known = new HashMap<>();

  Types(Connection connection) throws SQLException {
    this.encoding = ServerEncoding.of(connection);
    this.connection = connection;
  }

  /** Text for a type that has been dropped. */
  PgType find(long oid, int modifier) throws SQLException {
    PgType type = known.get(oid);
    if (type == null) {
      type =
          Jdbc.query(connection, encoding.selecting(DESCRIBE), this::describe, oid).stream()
              .findFirst()
              .orElse(PgType.TEXT);
      known.put(oid, type);
    }
    return type.form() == Form.NUMERIC && modifier >= 0 ? PgType.of(Form.NUMERIC, modifier) : type;
  }

  String name(long oid, int modifier) throws SQLException {
    return Sql.one(
        connection,
        encoding.selecting("SELECT {format_type(?::oid, ?)}"),
        row -> encoding.name(row.getString(1)),
        oid,
        modifier);
  }

  private PgType describe(ResultSet type) throws SQLException {
    if (type.getString("typtype").equals("d")) {
      return find(type.getLong("typbasetype"), type.getInt("typtypmod"));
    }
    // The function that prints a type says more than its name, which anyone can give to another.
    return switch (encoding.name(type.getString("output")).replaceFirst(".*\\.", "")) {
      case "int2out", "int4out", "int8out" -> PgType.of(Form.INTEGER, -1);
      case "numeric_out" -> PgType.of(Form.NUMERIC, -1);
      case "cash_out" -> PgType.of(Form.MONEY, type.getInt("cents"));
      case "float4out", "float8out" -> PgType.of(Form.FLOAT, -1);
      case "boolout" -> PgType.of(Form.BOOLEAN, -1);
      case "byteaout" -> PgType.of(Form.BYTEA, -1);
      case "date_out" -> PgType.of(Form.DATE, -1);
      case "time_out" -> PgType.of(Form.TIME, -1);
      case "timestamp_out" -> PgType.of(Form.TIMESTAMP, -1);
      case "timestamptz_out" -> PgType.of(Form.TIMESTAMPTZ, -1);
      case "json_out", "jsonb_out" -> PgType.of(Form.JSON, -1);
      case "hstore_out" -> PgType.of(Form.HSTORE, -1);
      case "geometry_out", "geography_out" -> PgType.of(Form.GEOMETRY, -1);
      case "array_out" ->
          new PgType(
              Form.ARRAY,
              -1,
              List.of(
                  new PgType.Field(
                      0, type.getString("delimiter"), find(type.getLong("typelem"), -1))),
              List.of());
      case "record_out" ->
          new PgType(Form.COMPOSITE, -1, fields(type.getLong("typrelid")), List.of());
      default ->
          new PgType(
              Form.TEXT,
              -1,
              List.of(),
              Sql.texts(type, "labels").stream().map(encoding::text).toList());
    };
  }

  private List<PgType.Field> fields(long relation) throws SQLException {
    return Jdbc.query(
        connection,
        encoding.selecting(FIELDS),
        row ->
            new PgType.Field(
                row.getInt(4),
                encoding.text(row.getString(1)),
                find(row.getLong(2), row.getInt(3))),
        relation);
  }
}
