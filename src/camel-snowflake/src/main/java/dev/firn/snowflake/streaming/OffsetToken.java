package dev.firn.snowflake.streaming;

import dev.firn.snowflake.IngestException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A place in a stream, kept by Snowflake as {@code <format version>:<stream>:<offset>}. */
record OffsetToken(String stream, long offset) {
  private static final String VERSION = "1";
  private static final Pattern FORM = Pattern.compile("(\\d+):(.+):(\\d{1,19})", Pattern.DOTALL);

  /** Null for no token, and for one that some other program wrote. */
  static @Nullable OffsetToken parse(@Nullable String text) {
    Matcher parts = FORM.matcher(text == null ? "" : text);
    if (!parts.matches()) {
      return null;
    }
    if (!parts.group(1).equals(VERSION)) {
      // Taking it for another stream would land rows twice.
      throw IngestException.permanent(
          "The channel's offset token has format %s, which this release cannot read. Run the newer release that wrote it.",
          parts.group(1));
    }
    return new OffsetToken(parts.group(2), Long.parseLong(parts.group(3)));
  }

  String text() {
    return VERSION + ":" + stream + ":" + offset;
  }
}
