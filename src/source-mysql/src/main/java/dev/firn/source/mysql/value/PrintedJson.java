package dev.firn.source.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.LazyDecoder;
import dev.firn.change.TextBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One JSON value. It is printed as the event is read, since that can fail, and stays UTF-8. */
final class PrintedJson extends LazyDecoder {
  private final byte[] event;
  private final int start;
  private final int end;
  private final byte[] text;
  private boolean shared;

  /**
   * From its first writing to its second, since a document has a quote to escape every few bytes.
   */
  private byte @Nullable [] escaped;

  /** The document is at that place of the event. */
  PrintedJson(byte[] event, int start, int length, TextBuffer scratch) {
    this.event = event;
    this.start = start;
    this.end = start + length;
    BinaryJsonPrinter.print(Arrays.copyOfRange(event, start, end), scratch);
    this.text = scratch.take();
  }

  /** Whether it can also stand for the document at that place of its event. */
  boolean recursAt(int otherStart, int length) {
    boolean same = Arrays.equals(event, start, end, event, otherStart, otherStart + length);
    shared |= same;
    return same;
  }

  @Override
  public Object decode(byte[] log, int ignored) {
    return new String(text, UTF_8);
  }

  @Override
  public boolean tryWriteJson(byte[] log, int ignored, TextBuffer out) {
    byte[] known = escaped;
    escaped = null;
    if (known != null) {
      out.write(known);
      return true;
    }
    int before = out.size();
    boolean written = out.tryWriteJsonString(text, 0, text.length);
    if (written && shared) {
      escaped = Arrays.copyOfRange(out.array(), before, out.size());
    }
    return written;
  }
}
