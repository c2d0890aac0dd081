package dev.firn.source.postgres.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.LazyDecoder;
import dev.firn.change.TextBuffer;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgType;
import dev.firn.source.postgres.value.PostgresJson;
import dev.firn.source.postgres.value.PostgresValues;
import java.util.Arrays;

/** Reads a column's values in pgoutput's tuples, where each is a text that follows its length. */
final class TupleValueDecoder extends LazyDecoder {
  private final PgType type;
  private final ServerEncoding encoding;
  private final boolean lazy;

  TupleValueDecoder(PgType type, ServerEncoding encoding) {
    this.type = type;
    this.encoding = encoding;
    this.lazy = encoding.isUtf8() && PostgresJson.covers(type.form()) && type.labels().isEmpty();
  }

  /**
   * Others are best decoded by the thread that reads the log, which must also see enums' labels.
   */
  boolean isLazy() {
    return lazy;
  }

  static int length(byte[] log, int start) {
    return log[start - 4] << 24
        | (log[start - 3] & 0xFF) << 16
        | (log[start - 2] & 0xFF) << 8
        | (log[start - 1] & 0xFF);
  }

  static byte[] bytes(byte[] log, int start) {
    return Arrays.copyOfRange(log, start, start + length(log, start));
  }

  @Override
  public Object decode(byte[] log, int start) {
    return encoding.isUtf8()
        ? PostgresValues.parse(type, new String(log, start, length(log, start), UTF_8))
        : PostgresValues.parse(type, bytes(log, start), encoding);
  }

  @Override
  public boolean tryWriteJson(byte[] log, int start, TextBuffer out) {
    return PostgresJson.tryWrite(type.form(), log, start, length(log, start), out);
  }
}
