package dev.firn.change;

import static java.nio.charset.StandardCharsets.UTF_8;

/** Reads the text from a place to the end of the log's bytes, and counts how often it made one. */
public final class TextAtDecoder extends LazyDecoder {
  public int decoded;

  @Override
  public Object decode(byte[] log, int start) {
    decoded++;
    return new String(log, start, log.length - start, UTF_8);
  }

  @Override
  public boolean tryWriteJson(byte[] log, int start, TextBuffer out) {
    return out.tryWriteJsonString(log, start, log.length - start);
  }
}
