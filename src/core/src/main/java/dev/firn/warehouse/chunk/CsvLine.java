package dev.firn.warehouse.chunk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.scalar.ByteSearch;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One row of CSV in the making. Only a field that needs quotes gets them. */
final class CsvLine {
  /**
   * The first byte of U+FEFF, which at the start of a file would be taken for a byte order mark.
   */
  private static final byte MARK = (byte) 0xEF;

  private byte[] bytes = new byte[1024];
  private int length;

  void addNull() {
    reserve(0);
    bytes[length++] = ',';
  }

  void add(@Nullable String text) {
    if (text == null) {
      addNull();
    } else {
      byte[] utf8 = text.getBytes(UTF_8);
      add(utf8, 0, utf8.length);
    }
  }

  void add(byte[] utf8, int from, int to) {
    int plain = firstSpecial(utf8, from, to);
    if (plain == to && from < to && utf8[from] != MARK) {
      addPlain(utf8, from, to);
      return;
    }
    reserve(2 * (to - from));
    byte[] line = bytes;
    int end = length;
    line[end++] = '"';
    System.arraycopy(utf8, from, line, end, plain - from);
    end += plain - from;
    for (int i = plain; i < to; i++) {
      line[end] = utf8[i];
      line[end + 1] = '"';
      end += utf8[i] == '"' ? 2 : 1;
    }
    line[end++] = '"';
    line[end++] = ',';
    length = end;
  }

  /** For a text that is known to need no quotes. */
  void addPlain(byte[] utf8, int from, int to) {
    reserve(to - from);
    System.arraycopy(utf8, from, bytes, length, to - from);
    length += to - from;
    bytes[length++] = ',';
  }

  void end() {
    bytes[length - 1] = '\n';
  }

  byte[] bytes() {
    return bytes;
  }

  int length() {
    return length;
  }

  void clear() {
    length = 0;
  }

  /** The end, if there is none. */
  private static int firstSpecial(byte[] utf8, int from, int to) {
    for (int at = from; at < to; at += Long.BYTES) {
      long word = ByteSearch.word(utf8, at);
      long marks =
          ByteSearch.equalTo(word, ',')
              | ByteSearch.equalTo(word, '"')
              | ByteSearch.equalTo(word, '\n')
              | ByteSearch.equalTo(word, '\r');
      if (marks != 0) {
        return Math.min(to, at + ByteSearch.first(marks));
      }
    }
    return to;
  }

  /** With room for two quotes and a comma. */
  private void reserve(int more) {
    if (length + more + 3 > bytes.length) {
      bytes = Arrays.copyOf(bytes, 2 * (length + more + 3));
    }
  }
}
