package dev.firn.buffer.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.scalar.Utf8Text;
import org.jspecify.annotations.Nullable;

/** Reads text strictly: a {@code String} would replace the bytes that are not UTF-8. */
public final class StrictUtf8 {
  private StrictUtf8() {}

  /** Null where the bytes are not UTF-8. */
  public static @Nullable String decode(byte[] bytes) {
    return Utf8Text.isWellFormed(bytes, 0, bytes.length) ? new String(bytes, UTF_8) : null;
  }
}
