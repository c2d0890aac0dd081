package dev.firn.source.postgres.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.firn.change.TableId;
import dev.firn.source.JdbcSession;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.postgresql.PGConnection;

/**
 * A database's encoding. The server fails a whole query or stream on one byte that it cannot turn
 * into UTF-8, so from any other encoding text is fetched as bytes, and converted here.
 */
public final class ServerEncoding {

  /** Goes before the two digits of a byte that is no character. */
  private static final char REPLACEMENT = '\uFFFD';

  /** The same in a name, which has to be spelt in SQL and so in the database's encoding. */
  private static final char REPLACEMENT_IN_NAME = '%';

  private static final Pattern REPLACED_IN_NAME = Pattern.compile("%[89A-F][0-9A-F]");
  private static final Pattern SELECTED_TEXT = Pattern.compile("\\{([^{}]+)}");
  private static final HexFormat HEX = HexFormat.of();
  private static final HexFormat UPPER_HEX = HEX.withUpperCase();
  private static final int EUC_SHIFT_2 = 0x8e;
  private static final int EUC_SHIFT_3 = 0x8f;

  /** Java's tables for these encodings differ from the server's in places, or are missing. */
  private static final String LIST_CHARACTERS =
      """
      DO $$ DECLARE code text; encoding name := getdatabaseencoding(); pairs text[]; BEGIN
        FOR code IN
          SELECT to_hex(n) FROM generate_series(128, 255) n WHERE encoding NOT LIKE 'EUC%'
          UNION ALL SELECT '8e' || to_hex(n) FROM generate_series(161, 254) n WHERE encoding LIKE 'EUC_J%'
          UNION ALL SELECT shift || to_hex(a) || to_hex(b) FROM generate_series(161, 254) a, generate_series(161, 254) b,
            (SELECT '' UNION SELECT '8f' WHERE encoding LIKE 'EUC_J%'
              UNION SELECT '8ea' || plane FROM generate_series(1, 7) plane WHERE encoding = 'EUC_TW') s (shift)
            WHERE encoding LIKE 'EUC%'
        LOOP BEGIN
          pairs := array_append(pairs, code || '=' || encode(convert(decode(code, 'hex'), encoding, 'UTF8'), 'hex'));
        EXCEPTION WHEN data_exception THEN NULL; END; END LOOP;
        PERFORM set_config('firn.characters', pairs::text, false);
      END $$""";

  private static final Map<String, ServerEncoding> KNOWN = new ConcurrentHashMap<>();

  public record Decoded(String text, boolean valid) {}

  private final String name;
  private final boolean utf8;

  /** By its bytes as a number, each character beyond ASCII. None where the bytes mean UTF-8. */
  private final Map<Long, String> characters;

  private ServerEncoding(String name, Map<Long, String> characters) {
    this.name = name;
    this.utf8 = name.equals("UTF8");
    this.characters = characters;
  }

  static ServerEncoding of(JdbcSession session) {
    String name =
        session.call(open -> open.unwrap(PGConnection.class).getParameterStatus("server_encoding"));
    ServerEncoding known = KNOWN.get(name);
    if (known == null) {
      boolean meansUtf8 = name.equals("UTF8") || name.equals("SQL_ASCII");
      known = new ServerEncoding(name, meansUtf8 ? Map.of() : characters(session));
      KNOWN.put(name, known);
    }
    return known;
  }

  private static Map<Long, String> characters(JdbcSession session) {
    session.execute(LIST_CHARACTERS);
    return session
        .query(
            "SELECT unnest(current_setting('firn.characters')::text[])",
            row -> row.getString(1).split("=", 2))
        .stream()
        .collect(
            toMap(
                pair -> HexFormat.fromHexDigitsToLong(pair[0]),
                pair -> new String(HEX.parseHex(pair[1]), UTF_8)));
  }

  public boolean isUtf8() {
    return utf8;
  }

  /** The query, with each expression in braces selected as {@link #text} and {@link #name} need. */
  public String selecting(String query) {
    return SELECTED_TEXT
        .matcher(query)
        .replaceAll(isUtf8() ? "($1)::text" : "encode(convert_to(($1)::text, 'SQL_ASCII'), 'hex')");
  }

  public String text(String selected) {
    return isUtf8() ? selected : text(HEX.parseHex(selected));
  }

  public String text(byte[] bytes) {
    return decode(bytes).text();
  }

  public String name(String selected) {
    return isUtf8() ? selected : name(HEX.parseHex(selected));
  }

  public String name(ResultSet row, String column) throws SQLException {
    return name(row.getString(column));
  }

  public String name(byte[] bytes) {
    return decode(bytes, REPLACEMENT_IN_NAME).text();
  }

  /** From a row's nspname and relname. */
  public TableId tableId(String source, ResultSet row) throws SQLException {
    return new TableId(source, name(row, "nspname"), name(row, "relname"));
  }

  public List<String> names(ResultSet row, String column) throws SQLException {
    return PostgresSql.texts(row, column).stream().map(this::name).toList();
  }

  /** Whether SQL can name it, which takes a name that is all characters. */
  public boolean isSpellable(String selected) {
    return isUtf8() || decode(HEX.parseHex(selected)).valid();
  }

  /** Whether {@link #name} may have replaced a byte of it. */
  public static boolean looksReplaced(String name) {
    return REPLACED_IN_NAME.matcher(name).find();
  }

  /** If some bytes are no characters, the text is not valid, and shows them by their digits. */
  public Decoded decode(byte[] bytes) {
    return decode(bytes, REPLACEMENT);
  }

  /** An expression of type text that has just these bytes. */
  public static String textOfHex(String hex) {
    return "convert_from(decode(%s, 'hex'), 'SQL_ASCII')".formatted(PostgresSql.literal(hex));
  }

  private Decoded decode(byte[] bytes, char replacement) {
    if (utf8) {
      return new Decoded(new String(bytes, UTF_8), true);
    }
    return characters.isEmpty() ? decodeUtf8(bytes, replacement) : lookUp(bytes, replacement);
  }

  private static Decoded decodeUtf8(byte[] bytes, char replacement) {
    String lenient = new String(bytes, UTF_8);
    if (lenient.indexOf(REPLACEMENT) < 0) {
      return new Decoded(lenient, true);
    }
    CharsetDecoder decoder = UTF_8.newDecoder();
    ByteBuffer in = ByteBuffer.wrap(bytes);
    CharBuffer out = CharBuffer.allocate(3 * bytes.length);
    boolean valid = true;
    while (decoder.decode(in, out, true).isError()) {
      out.put(replacement).put(UPPER_HEX.toHexDigits(in.get()));
      valid = false;
    }
    return new Decoded(out.flip().toString(), valid);
  }

  private Decoded lookUp(byte[] bytes, char replacement) {
    StringBuilder text = new StringBuilder(bytes.length);
    boolean valid = true;
    int at = 0;
    while (at < bytes.length) {
      if (bytes[at] >= 0) {
        text.append((char) bytes[at++]);
        continue;
      }
      int end = Math.min(bytes.length, at + characterLength(Byte.toUnsignedInt(bytes[at])));
      long code = 0;
      for (int i = at; i < end; i++) {
        code = code << Byte.SIZE | Byte.toUnsignedLong(bytes[i]);
      }
      String character = characters.get(code);
      valid &= character != null;
      text.append(
          character != null
              ? character
              : UPPER_HEX.withPrefix(String.valueOf(replacement)).formatHex(bytes, at, end));
      at = end;
    }
    return new Decoded(text.toString(), valid);
  }

  private int characterLength(int firstByte) {
    if (!name.startsWith("EUC")) {
      return 1;
    }
    if (firstByte == EUC_SHIFT_2 && name.equals("EUC_TW")) {
      return 4;
    }
    return firstByte == EUC_SHIFT_3 ? 3 : 2;
  }
}
