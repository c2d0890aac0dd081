package dev.firn.source.postgres.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.firn.change.ApproximateValue;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Base64;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The one conversion from PostgreSQL's text to Firn's values, for the log and for snapshots. */
public final class PostgresValues {

  /** Starts the text of a bytea, and the exact text of a value that is kept as its bytes. */
  private static final String HEX = "\\x";

  private PostgresValues() {}

  public static Object parse(PgType type, String text) {
    return switch (type.form()) {
      case INTEGER -> Long.valueOf(text);
      case FLOAT -> NumberInput.parseDouble(text, true);
      case BOOLEAN -> text.equals("t");
      case MONEY -> money(text, type.modifier());
      case BYTEA ->
          Base64.getEncoder()
              .encodeToString(HexFormat.of().parseHex(text, HEX.length(), text.length()));
      case TIMESTAMP, TIMESTAMPTZ -> timestamp(type.form(), text);
      case HSTORE, GEOMETRY, ARRAY, COMPOSITE -> StructuredValueJson.of(type, text);
      case NUMERIC, DATE, TIME, JSON, VECTOR, TEXT -> text;
    };
  }

  /** If some bytes are no characters, all of them are kept beside the value. */
  public static Object parse(PgType type, byte[] bytes, ServerEncoding encoding) {
    ServerEncoding.Decoded decoded = encoding.decode(bytes);
    if (decoded.valid()) {
      return parse(type, decoded.text());
    }
    // The server's locale can have a currency symbol in another encoding.
    return type.form() == PgType.Form.MONEY
        ? parse(type, new String(bytes, UTF_8))
        : new ApproximateValue(
            parse(type, decoded.text()).toString(), HEX + HexFormat.of().formatHex(bytes));
  }

  /** A condition that finds a value again. */
  public static String equalTo(
      String column, PgType type, String sourceType, @Nullable Object value) {
    String name = PostgresSql.name(column);
    if (value == null) {
      return name + " IS NULL";
    }
    if (value instanceof ApproximateValue near) {
      String exact = near.exact();
      String text =
          exact.startsWith(HEX)
              ? ServerEncoding.textOfHex(exact.substring(HEX.length()))
              : PostgresSql.literal(exact);
      return "%s = %s::%s".formatted(name, text, sourceType);
    }
    String literal = PostgresSql.literal(value.toString());
    return switch (type.form()) {
      case BYTEA -> "%s = decode(%s, 'base64')".formatted(name, literal);
      case MONEY -> "%s = %s::numeric::money".formatted(name, literal);
      // An extension's operators are not on the search path. A geometry's SRID is in its header.
      case GEOMETRY ->
          "%s::text ILIKE '%%' || substr(%s::jsonb ->> 'wkb', 11)".formatted(name, literal);
      case VECTOR -> "%s::text = %s".formatted(name, literal);
      case HSTORE, ARRAY, COMPOSITE -> "to_jsonb(%s) = %s".formatted(name, literal);
      case JSON -> "%s::jsonb = %s".formatted(name, literal);
      default -> name + " = " + literal;
    };
  }

  private static String timestamp(PgType.Form form, String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return new String(bytes, 0, PostgresTimestamps.toIso(form, bytes, 0, bytes.length), UTF_8);
  }

  /** Symbols and separators depend on the server's locale; the digits and the sign do not. */
  private static String money(String text, int scale) {
    BigDecimal amount = new BigDecimal(new BigInteger(text.replaceAll("[^0-9]", "")), scale);
    return (text.contains("-") || text.contains("(") ? amount.negate() : amount).toPlainString();
  }
}
