package dev.firn.source.postgres.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgType;
import dev.firn.source.postgres.value.PostgresValues;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/**
 * Gets values through Debezium's decoder, which takes them for UTF-8. In a database of another
 * encoding, each of their bytes goes through it as one character.
 */
record TupleText(ServerEncoding encoding) {

  private static final int TYPE_AND_OID = 5;

  /** An insert, update or delete, as the decoder must get it. */
  ByteBuffer forDecoder(ByteBuffer message) {
    if (encoding.isUtf8()) {
      return message;
    }
    ByteBuffer out = ByteBuffer.allocate(2 * message.remaining());
    out.put(take(message, TYPE_AND_OID));
    while (message.hasRemaining()) {
      out.put(message.get());
      short columns = message.getShort();
      out.putShort(columns);
      for (int i = 0; i < columns; i++) {
        byte kind = message.get();
        out.put(kind);
        if (kind == 't') {
          byte[] widened = new String(take(message, message.getInt()), ISO_8859_1).getBytes(UTF_8);
          out.putInt(widened.length).put(widened);
        }
      }
    }
    return out.flip();
  }

  Object value(PgType type, String logged) {
    return encoding.isUtf8()
        ? PostgresValues.parse(type, logged)
        : PostgresValues.parse(type, logged.getBytes(ISO_8859_1), encoding);
  }

  /** An expression of type text. */
  String sql(String logged) {
    return encoding.isUtf8()
        ? PostgresSql.literal(logged)
        : ServerEncoding.textOfHex(HexFormat.of().formatHex(logged.getBytes(ISO_8859_1)));
  }

  private static byte[] take(ByteBuffer message, int length) {
    byte[] bytes = new byte[length];
    message.get(bytes);
    return bytes;
  }
}
