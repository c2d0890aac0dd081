package dev.firn.config.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.Strings;

/** Text as people's editors and tools write it. */
public final class UserText {
  private static final String BYTE_ORDER_MARK = String.valueOf(ByteOrderMark.UTF_BOM);

  private UserText() {}

  /**
   * A file's text, without a byte order mark.
   *
   * @throws CharacterCodingException if it is not UTF-8
   */
  public static String read(Path file) throws IOException {
    return withoutByteOrderMark(Files.readString(file));
  }

  /** The same for all that a stream has. */
  public static String read(InputStream input) throws IOException {
    return withoutByteOrderMark(
        UTF_8.newDecoder().decode(ByteBuffer.wrap(input.readAllBytes())).toString());
  }

  public static String withoutByteOrderMark(String text) {
    return Strings.CS.removeStart(text, BYTE_ORDER_MARK);
  }

  /** Drops one pair of quotes, plain or typographic, from around the whole text. */
  public static String unquote(String text) {
    return text.matches("\"[^\"]*\"|'[^']*'|“[^”]*”|‘[^’]*’")
        ? text.substring(1, text.length() - 1)
        : text;
  }

  /** A line of a settings file. That drops a value's quotes, and Snowflake's names need theirs. */
  public static String settingLine(String key, String value) {
    String text = value.replaceAll("\\p{Cc}", " ").replace("\\", "\\\\");
    return key + " = " + (text.matches("\"[^\"']*\"") ? "'" + text + "'" : text);
  }

  /** A secret made from a file often ends with the file's line end. */
  public static String withoutLineEnd(String text) {
    return StringUtils.stripEnd(text, "\r\n");
  }
}
