package dev.firn.source.postgres.snapshot;

import dev.firn.change.ApproximateValue;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgType;
import dev.firn.source.postgres.value.PostgresValues;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * How verify selects a column and takes its value. A document that the server renders is followed
 * by the column's own text, where that may hold more than the document does.
 *
 * @param rendering has the server convert the value
 */
record InspectedColumn(PostgresTable.Column column, String rendering, ServerEncoding encoding) {

  /** Unlike a cast to text, format prints a value as COPY does. */
  private static final String AS_BYTES =
      "CASE WHEN num_nulls(%1$s) = 0 THEN convert_to(format('%%s', %1$s), 'SQL_ASCII') END";

  private static final String IF_BOUNDED =
      "CASE WHEN strpos(%1$s::text, ']={') > 0 THEN %1$s::text END";

  String sql() {
    String value = comesAsBytes() ? AS_BYTES.formatted(rendering) : rendering;
    String ownText = encoding.isUtf8() ? IF_BOUNDED : AS_BYTES;
    return isDocument() ? value + ", " + ownText.formatted(PostgresSql.name(column.name())) : value;
  }

  /** How many of the result's columns it takes. */
  int width() {
    return isDocument() ? 2 : 1;
  }

  @Nullable Object value(ResultSet result, int place) throws SQLException {
    if (result.getString(place) == null) {
      return null;
    }
    if (isDocument()) {
      String document = encoding.text(result.getBytes(place));
      byte[] ownText = result.getBytes(place + 1);
      return ownText != null
              && PostgresValues.parse(column.type(), ownText, encoding)
                  instanceof ApproximateValue near
          ? new ApproximateValue(document, near.exact())
          : document;
    }
    if (comesAsBytes()) {
      return PostgresValues.parse(PgType.TEXT, result.getBytes(place), encoding);
    }
    return switch (column.type().form()) {
      case INTEGER -> result.getLong(place);
      case FLOAT -> result.getDouble(place);
      case BOOLEAN -> result.getBoolean(place);
      case BYTEA -> Base64.getEncoder().encodeToString(result.getBytes(place));
      default -> result.getString(place);
    };
  }

  private boolean isDocument() {
    PgType.Form form = column.type().form();
    return form == PgType.Form.ARRAY || form == PgType.Form.COMPOSITE || form == PgType.Form.HSTORE;
  }

  private boolean comesAsBytes() {
    PgType.Form form = column.type().form();
    return !encoding.isUtf8()
        && (isDocument() || form == PgType.Form.TEXT || form == PgType.Form.JSON);
  }
}
