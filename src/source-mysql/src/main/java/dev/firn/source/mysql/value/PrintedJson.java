package dev.firn.source.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.LazyDecoder;
import dev.firn.change.TextBuffer;
import java.util.Arrays;

/** One JSON value. It is printed as the event is read, since that can fail, and stays UTF-8. */
final class PrintedJson extends LazyDecoder {
  private final byte[] event;
  private final int start;
  private final int end;
  private final byte[] text;

  /** The document is at that place of the event. */
  PrintedJson(byte[] event, int start, int length, TextBuffer scratch) {
    this.event = event;
    this.start = start;
    this.end = start + length;
    BinaryJsonPrinter.print(Arrays.copyOfRange(event, start, end), scratch);
    this.text = scratch.take();
  }

  /** Whether its event has the same document at that place. */
  boolean recursAt(int otherStart, int length) {
    return Arrays.equals(event, start, end, event, otherStart, otherStart + length);
  }

  @Override
  public Object decode(byte[] log, int ignored) {
    return new String(text, UTF_8);
  }

  @Override
  public boolean tryWriteJson(byte[] log, int ignored, TextBuffer out) {
    return out.tryWriteJsonString(text, 0, text.length);
  }
}
