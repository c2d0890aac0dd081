package dev.firn.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.change.scalar.ByteSearch;
import dev.firn.change.scalar.Utf8Text;
import java.io.OutputStream;
import java.util.Arrays;

/** Builds UTF-8 text, and JSON above all, without making strings. Not safe for several threads. */
public final class TextBuffer extends OutputStream {
  private static final String SHORT_ESCAPED = "\b\f\n\r\t";

  /** Room for a number's digits, or for an escape and a word. */
  private static final int SLACK = 24;

  /** One large row is no reason to keep more. */
  private static final int LARGEST_KEPT = 4 * 1024 * 1024;

  private byte[] bytes = new byte[64];
  private int size;

  public int size() {
    return size;
  }

  /** The text in place: valid up to {@link #size}, and until the next write. */
  public byte[] array() {
    return bytes;
  }

  /** Drops what follows so many bytes. */
  public void truncate(int kept) {
    size = kept;
  }

  /** Returns the text, and starts anew. */
  public byte[] take() {
    byte[] text = Arrays.copyOf(bytes, size);
    size = 0;
    if (bytes.length > LARGEST_KEPT) {
      bytes = new byte[SLACK];
    }
    return text;
  }

  @Override
  public void write(int character) {
    reserve(1);
    bytes[size++] = (byte) character;
  }

  @Override
  public void write(byte[] text) {
    write(text, 0, text.length);
  }

  @Override
  public void write(byte[] text, int start, int length) {
    reserve(length);
    System.arraycopy(text, start, bytes, size, length);
    size += length;
  }

  public void writeAscii(String text) {
    reserve(text.length());
    for (int i = 0; i < text.length(); i++) {
      bytes[size++] = (byte) text.charAt(i);
    }
  }

  public void writeNumber(long number) {
    reserve(SLACK);
    size = NumberOutput.outputLong(number, bytes, size);
  }

  /** Writes a number that is not negative, with zeros before it up to so many digits. */
  public void writePadded(int number, int digits) {
    reserve(SLACK);
    int rest = number;
    for (int at = size + digits - 1; at >= size; at--) {
      bytes[at] = (byte) ('0' + rest % 10);
      rest /= 10;
    }
    if (rest == 0) {
      size += digits;
    } else {
      writeNumber(number);
    }
  }

  /** Writes a point and a second's fraction without the zeros at its end; nothing for none. */
  public void writeFraction(int micros) {
    if (micros > 0) {
      write('.');
      writePadded(micros, 6);
      while (bytes[size - 1] == '0') {
        size--;
      }
    }
  }

  /**
   * Writes UTF-8 as a JSON string, letter for letter as Jackson does, since a key's bytes choose
   * its partition.
   *
   * @return false, having written nothing, if it is malformed or has a character beyond U+FFFF or a
   *     control character without a short escape
   */
  public boolean tryWriteJsonString(byte[] text, int start, int length) {
    int before = size;
    int end = start + length;
    reserve(length + SLACK);
    bytes[size++] = '"';
    for (int at = copyPlain(text, start, end); at < end; at = copyPlain(text, at, end)) {
      reserve(end - at + SLACK);
      int read = text[at] < 0 ? copyCharacter(text, at, end) : escape(text[at]);
      if (read == 0) {
        size = before;
        return false;
      }
      at += read;
    }
    bytes[size++] = '"';
    return true;
  }

  /** Copies the ASCII that needs no escape, eight bytes at a time, and returns where it ends. */
  private int copyPlain(byte[] text, int start, int end) {
    byte[] out = bytes;
    int shift = size - start;
    int at = start;
    for (; at < end; at += Long.BYTES) {
      long word = ByteSearch.word(text, at);
      ByteSearch.putWord(out, at + shift, word);
      long marks = ByteSearch.specialInJson(word);
      if (marks != 0) {
        at += ByteSearch.first(marks);
        break;
      }
    }
    at = Math.min(at, end);
    size = at + shift;
    return at;
  }

  private int escape(byte character) {
    int letter = character;
    if (character < ' ') {
      int index = SHORT_ESCAPED.indexOf(character);
      if (index < 0) {
        return 0;
      }
      letter = "bfnrt".charAt(index);
    }
    bytes[size++] = '\\';
    bytes[size++] = (byte) letter;
    return 1;
  }

  /** Copies a well-formed character of two or three bytes, and returns its length or else 0. */
  private int copyCharacter(byte[] text, int at, int end) {
    int length = Utf8Text.characterLength(text, at, end);
    if (length > 3) {
      return 0;
    }
    for (int i = 0; i < length; i++) {
      bytes[size++] = text[at + i];
    }
    return length;
  }

  private void reserve(int more) {
    if (more > bytes.length - size) {
      grow(Math.addExact(size, more));
    }
  }

  private void grow(int needed) {
    bytes = Arrays.copyOf(bytes, Math.max(needed, needed + needed / 4));
  }

  @Override
  public String toString() {
    return new String(bytes, 0, size, UTF_8);
  }
}
