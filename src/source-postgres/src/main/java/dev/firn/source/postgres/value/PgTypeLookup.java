package dev.firn.source.postgres.value;

import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgType.Form;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Looks types up in the catalog, each once. */
public final class PgTypeLookup {

  private static final String DESCRIBE =
      """
      SELECT typtype, {typoutput} AS output, typbasetype, typtypmod, typelem, typrelid,
        (SELECT typdelim FROM pg_type element WHERE element.oid = t.typelem) AS delimiter,
        ARRAY(SELECT {oid || '=' || enumlabel} FROM pg_enum WHERE enumtypid IN (
          t.oid, (SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))) ORDER BY oid) AS labels,
        ARRAY(SELECT xmin::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY oid) AS versions,
        scale(0::money::numeric) AS cents
      FROM pg_type t WHERE oid = ?::oid""";

  private static final String FIELDS =
      """
      SELECT {attname}, atttypid, atttypmod, attnum FROM pg_attribute
      WHERE attrelid = ?::oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum""";

  private final PostgresSession session;
  private final ServerEncoding encoding;
  private final Map<Long, PgType> known = new HashMap<>();

  public PgTypeLookup(PostgresSession session) {
    this.encoding = session.encoding();
    this.session = session;
  }

  /** Text for a type that has been dropped. */
  public PgType find(long oid, int modifier) {
    PgType type = known.get(oid);
    if (type == null) {
      type =
          session.queryFirst(encoding.selecting(DESCRIBE), this::describe, oid).orElse(PgType.TEXT);
      known.put(oid, type);
    }
    return type.form() == Form.NUMERIC && modifier >= 0 ? PgType.of(Form.NUMERIC, modifier) : type;
  }

  public String name(long oid, int modifier) {
    return encoding.name(
        session.text(encoding.selecting("SELECT {format_type(?::oid, ?)}"), oid, modifier));
  }

  private PgType describe(ResultSet type) throws SQLException {
    if (type.getString("typtype").equals("d")) {
      return find(type.getLong("typbasetype"), type.getInt("typtypmod"));
    }
    // The function that prints a type says more than its name, which anyone can give to another.
    Form form = Form.printedBy(encoding.name(type.getString("output")).replaceFirst(".*\\.", ""));
    List<PgType.Field> fields =
        switch (form) {
          case ARRAY ->
              List.of(
                  new PgType.Field(
                      0, type.getString("delimiter"), find(type.getLong("typelem"), -1)));
          case COMPOSITE -> fields(type.getLong("typrelid"));
          default -> List.of();
        };
    List<String> labels = form == Form.TEXT ? PostgresSql.texts(type, "labels") : List.of();
    int modifier = form == Form.MONEY ? type.getInt("cents") : -1;
    return new PgType(
        form,
        modifier,
        fields,
        labels.stream().map(encoding::text).toList(),
        PostgresSql.texts(type, "versions").stream().map(Long::valueOf).toList());
  }

  private List<PgType.Field> fields(long relation) {
    return session.queryEncoded(
        FIELDS,
        row ->
            new PgType.Field(
                row.getInt(4),
                encoding.text(row.getString(1)),
                find(row.getLong(2), row.getInt(3))),
        relation);
  }
}
