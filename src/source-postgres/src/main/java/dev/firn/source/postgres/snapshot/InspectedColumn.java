package dev.firn.source.postgres.snapshot;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.firn.change.ApproximateValue;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgType;
import dev.firn.source.postgres.value.PostgresValues;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * How verify selects a column and takes its value. A document that the server renders is followed
 * by the column's own text, where that may hold more than the document does.
 */
final class InspectedColumn {

  private static final String IF_BOUNDED =
      "CASE WHEN strpos(%1$s::text, ']={') > 0 THEN %1$s::text END";

  private static final int DATE_LENGTH = "2024-02-29".length();
  private static final int OFFSET_LENGTH = "+00".length();
  private static final byte[] TRUE = "true".getBytes(US_ASCII);
  private static final byte[] FALSE = "false".getBytes(US_ASCII);

  private final PgType type;
  private final ServerEncoding encoding;
  private final String sql;

  InspectedColumn(PostgresSession session, PostgresTable.Column column) {
    this.type = column.type();
    this.encoding = session.encoding();
    String name = PostgresSql.name(column.name());
    this.sql =
        type.holdsGeometry()
            ? name
            : switch (type.form()) {
              case MONEY -> name + "::numeric";
              case HSTORE, ARRAY, COMPOSITE ->
                  "to_json(%s), %s"
                      .formatted(name, encoding.isUtf8() ? IF_BOUNDED.formatted(name) : name);
              default -> name;
            };
  }

  String sql() {
    return sql;
  }

  /** Takes its fields from the line, and returns the cell of an {@code InspectedRow}. */
  @Nullable Object read(InspectedLine line) {
    byte[] text = line.nextField();
    if (type.holdsGeometry()) {
      // The server would render GeoJSON, and PostGIS's functions may be out of the user's reach.
      return text == null ? null : PostgresValues.parse(type, text, encoding);
    }
    return switch (type.form()) {
      case HSTORE, ARRAY, COMPOSITE -> document(text, line.nextField());
      default -> text == null ? null : scalar(text);
    };
  }

  private @Nullable Object document(byte @Nullable [] document, byte @Nullable [] ownText) {
    if (document == null) {
      return null;
    } else if (ownText != null
        && PostgresValues.parse(type, ownText, encoding) instanceof ApproximateValue near) {
      return new ApproximateValue(encoding.text(document), near.exact());
    }
    return encoding.isUtf8() ? document : encoding.text(document);
  }

  private Object scalar(byte[] text) {
    return switch (type.form()) {
      case TEXT, JSON ->
          encoding.isUtf8() ? text : PostgresValues.parse(PgType.TEXT, text, encoding);
      case BOOLEAN -> text[0] == 't' ? TRUE : FALSE;
      case BYTEA ->
          Base64.getEncoder()
              .encode(HexFormat.of().parseHex(new String(text, US_ASCII), 2, text.length));
      case TIMESTAMP, TIMESTAMPTZ -> timestamp(text);
      default -> text;
    };
  }

  /** Infinity, and years before 1 or after 9999, stay as they are printed. */
  private static byte[] timestamp(byte[] text) {
    if (text.length <= DATE_LENGTH || text[DATE_LENGTH] != ' ' || text[text.length - 1] == 'C') {
      return text;
    }
    text[DATE_LENGTH] = 'T';
    int offset = text.length - OFFSET_LENGTH;
    if (text[offset] != '+' || text[offset + 1] != '0' || text[offset + 2] != '0') {
      return text;
    }
    text[offset] = 'Z';
    return Arrays.copyOf(text, offset + 1);
  }
}
