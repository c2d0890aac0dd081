package dev.firn.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Builds UTF-8 text, and JSON above all, without making strings. Not safe for several threads. */
public final class TextBuffer extends OutputStream {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private static final long EACH_BYTE = 0x0101010101010101L;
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
    int plain = Long.BYTES;
    while (plain == Long.BYTES && at < end && at <= text.length - Long.BYTES) {
      long word = (long) WORDS.get(text, at);
      WORDS.set(out, at + shift, word);
      // A subtraction that borrows sets a byte's top bit, and can mislead only about later bytes.
      long special =
          word
              | (word - ' ' * EACH_BYTE)
              | ((word ^ ('"' * EACH_BYTE)) - EACH_BYTE)
              | ((word ^ ('\\' * EACH_BYTE)) - EACH_BYTE);
      special &= EACH_BYTE << 7;
      if (special == 0) {
        at += Long.BYTES;
      } else {
        plain = Long.numberOfTrailingZeros(special) / Byte.SIZE;
        at += plain;
      }
    }
    while (at < end && text[at] >= ' ' && text[at] != '"' && text[at] != '\\') {
      out[at + shift] = text[at];
      at++;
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
    int lead = text[at] & 0xFF;
    int length = lead < 0xE0 ? 2 : 3;
    if (lead < 0xC2 || lead > 0xEF || length > end - at) {
      return 0;
    }
    int second = text[at + 1] & 0xFF;
    // The narrower ranges leave out needlessly long forms, and surrogates.
    if (second < (lead == 0xE0 ? 0xA0 : 0x80)
        || second > (lead == 0xED ? 0x9F : 0xBF)
        || (text[at + length - 1] & 0xC0) != 0x80) {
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
