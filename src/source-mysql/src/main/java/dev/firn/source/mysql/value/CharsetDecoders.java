package dev.firn.source.mysql.value;

import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the binlog's text. Java's tables for the older character sets differ from MySQL's or are
 * missing, so the server is asked once what each such character means.
 */
public final class CharsetDecoders {

  /** Reads so many bytes as text. */
  public interface Decoder {
    String read(BinlogBytes in, int length);
  }

  public record Collation(String charset, int bytesPerCharacter) {}

  private static final Map<String, Charset> UNICODE =
      Map.of(
          "utf8mb4", StandardCharsets.UTF_8,
          "binary", StandardCharsets.UTF_8,
          "utf16", StandardCharsets.UTF_16BE,
          "utf16le", StandardCharsets.UTF_16LE);

  private final MySqlSession session;
  private final Map<String, Decoder> decoders = new HashMap<>();
  private final Map<Integer, Collation> collations = new HashMap<>();

  public CharsetDecoders(MySqlSession session) {
    this.session = session;
  }

  public Collation collation(int id) {
    return collations.computeIfAbsent(
        id,
        first ->
            session
                .queryFirst(
                    "SELECT CHARACTER_SET_NAME, MAXLEN FROM information_schema.COLLATIONS JOIN information_schema.CHARACTER_SETS USING (CHARACTER_SET_NAME) WHERE ID = ?",
                    row ->
                        new Collation(
                            InformationSchemaReader.charset(row.getString(1)), row.getInt(2)),
                    id)
                .orElse(new Collation("utf8mb4", 4)));
  }

  /** Whether it is UTF-8, and its decoder differs from Java's only for malformed text. */
  static boolean isUtf8(String name) {
    String charset = InformationSchemaReader.charset(name);
    return charset.equals("utf8mb3") || StandardCharsets.UTF_8.equals(UNICODE.get(charset));
  }

  public Decoder of(String name) {
    return decoders.computeIfAbsent(
        InformationSchemaReader.charset(name),
        charset -> {
          Charset unicode = UNICODE.get(charset);
          if (unicode != null) {
            return (in, length) -> in.text(length, unicode);
          }
          return switch (charset) {
            case "utf8mb3" -> CharsetDecoders::utf8mb3;
            case "ucs2" -> (in, length) -> codePoints(in, length, 2);
            case "utf32" -> (in, length) -> codePoints(in, length, 4);
            default -> new ServerBackedDecoder(charset);
          };
        });
  }

  /** A read shows a surrogate, which only a conversion can have put there, as three {@code ?}. */
  private static String utf8mb3(BinlogBytes in, int length) {
    String text = in.text(length, StandardCharsets.UTF_8);
    if (text.indexOf(0xFFFD) < 0) {
      return text;
    }
    in.skip(-length);
    String bytes = in.text(length, StandardCharsets.ISO_8859_1);
    return new String(
        bytes
            .replaceAll("\\xED[\\xA0-\\xBF][\\x80-\\xBF]", "???")
            .getBytes(StandardCharsets.ISO_8859_1),
        StandardCharsets.UTF_8);
  }

  /**
   * Java's own decoders would drop a leading U+FEFF, and pair surrogates or swallow what follows
   * one. A read shows each as U+FFFD.
   */
  private static String codePoints(BinlogBytes in, int length, int width) {
    StringBuilder text = new StringBuilder();
    for (int read = 0; read < length; read += width) {
      int point = (int) in.readBigEndian(width);
      boolean valid =
          Character.isValidCodePoint(point)
              && (point < Character.MIN_SURROGATE || point > Character.MAX_SURROGATE);
      text.appendCodePoint(valid ? point : 0xFFFD);
    }
    return text.toString();
  }

  private final class ServerBackedDecoder implements Decoder {

    private final String charset;
    private final @Nullable String[] singles = new String[256];
    private final Map<Long, String> longer = new HashMap<>();

    ServerBackedDecoder(String charset) {
      this.charset = charset;
    }

    @Override
    public String read(BinlogBytes in, int length) {
      StringBuilder text = new StringBuilder(length);
      int end = in.position() + length;
      while (in.position() < end) {
        int lead = in.readByte();
        int more = lead < 0x80 ? 0 : Math.min(bytesAfter(lead, in, end), end - in.position());
        if (more == 0) {
          if (singles[lead] == null) {
            singles[lead] = convertOnServer(lead);
          }
          text.append(singles[lead]);
        } else {
          text.append(
              longer.computeIfAbsent(
                  ((long) lead << (8 * more)) | in.readBigEndian(more), this::convertOnServer));
        }
      }
      return text.toString();
    }

    private int bytesAfter(int lead, BinlogBytes in, int end) {
      return switch (charset) {
        case "big5", "euckr", "gb2312", "gbk" -> 1;
        case "sjis", "cp932" -> lead >= 0xA1 && lead <= 0xDF ? 0 : 1;
        case "ujis", "eucjpms" -> lead == 0x8F ? 2 : 1;
        // The second of four bytes is a digit, and the second of two is 0x40 or more.
        case "gb18030" ->
            in.position() < end && !in.bit(in.position(), 6) && !in.bit(in.position(), 7) ? 3 : 1;
        default -> 0;
      };
    }

    private String convertOnServer(long character) {
      return session.text(
          "SELECT CONVERT(CONVERT(UNHEX(?) USING "
              + MySqlTableName.quote(charset)
              + ") USING utf8mb4)",
          Long.toHexString(character));
    }
  }
}
