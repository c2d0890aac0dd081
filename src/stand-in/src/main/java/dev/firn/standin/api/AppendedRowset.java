package dev.firn.standin.api;

import dev.firn.standin.value.ByteWords;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The body of one append. It stays compressed until it commits.
 *
 * @param size of the text
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
record AppendedRowset(
    byte[] body,
    String encoding,
    int size,
    int rows,
    @Nullable String offsetToken,
    Instant arrival) {
  private static final int MAX_BODY_BYTES = 4 << 20;
  private static final int MAX_TEXT_BYTES = 256 << 20;

  static AppendedRowset of(ApiExchange exchange) {
    byte[] body = exchange.rawBody();
    if (body.length > MAX_BODY_BYTES) {
      throw new HttpError(
          413, "ERR_PAYLOAD_TOO_LARGE", "An append may have 4 MB at most, after compression");
    }
    String encoding = exchange.header("Content-Encoding");
    String end = exchange.parameter("endOffsetToken");
    String token = end == null ? exchange.parameter("offsetToken") : end;
    return measured(body, encoding, token);
  }

  private static AppendedRowset measured(byte[] body, String encoding, @Nullable String token) {
    byte[] buffer = new byte[1 << 16];
    int size = 0;
    int rows = 0;
    byte last = 0;
    try (InputStream in = ApiExchange.decoded(body, encoding)) {
      for (int read; (read = in.readNBytes(buffer, 0, buffer.length)) > 0; size += read) {
        last = buffer[read - 1];
        for (int end = -1; (end = ByteWords.indexOf(buffer, '\n', end + 1, read)) >= 0; ) {
          rows++;
        }
        if (size > MAX_TEXT_BYTES) {
          throw new HttpError(
              413, "ERR_PAYLOAD_TOO_LARGE", "The stand-in takes 256 MB of text in one append");
        }
      }
    } catch (IOException e) {
      throw HttpError.badRequest("The body is not valid " + encoding);
    }
    if (last != '\n') {
      throw HttpError.badRequest("The body must be rows of JSON, each ending in a newline");
    }
    return new AppendedRowset(body, encoding, size, rows, token, Instant.now());
  }

  byte[] lines() {
    byte[] lines = new byte[size];
    try (InputStream in = ApiExchange.decoded(body, encoding)) {
      in.readNBytes(lines, 0, size);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return lines;
  }
}
