package dev.firn.source.mysql.log;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventHeaderV4Deserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import dev.firn.source.mysql.value.BinlogBytes;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import org.apache.commons.io.function.Uncheck;

/**
 * An event whose body is still bytes, so that it weighs what it seems to and can be passed over.
 */
final class BinlogEvent implements EventData {

  private static final long serialVersionUID = 1;
  private static final int HEADER_BYTES = 19;
  private static final int OVERHEAD = 256;
  private static final int COMPRESSION_FIELD = 2;
  private static final int ZSTD = 0;

  private final EventHeaderV4 header;
  private final byte[] body;

  private BinlogEvent(EventHeaderV4 header, byte[] body) {
    this.header = header;
    this.body = body;
  }

  static BinlogEvent read(ByteArrayInputStream in, int checksumLength) throws IOException {
    EventHeaderV4 header =
        new EventHeaderV4Deserializer()
            // In one read, since TLS takes a lock for each.
            .deserialize(new ByteArrayInputStream(in.read(HEADER_BYTES)));
    // A file's description says itself whether there are checksums, and always has room for one.
    int trailer =
        header.getEventType() == EventType.FORMAT_DESCRIPTION ? Integer.BYTES : checksumLength;
    byte[] body = in.read((int) header.getDataLength() - trailer);
    in.read(trailer);
    return new BinlogEvent(header, body);
  }

  EventType type() {
    return Objects.requireNonNullElse(header.getEventType(), EventType.UNKNOWN);
  }

  EventHeaderV4 header() {
    return header;
  }

  BinlogBytes body() {
    return new BinlogBytes(body);
  }

  /** For a FORMAT_DESCRIPTION: the length of the checksums in its file. */
  int checksumLength() {
    return body[body.length - 1] == 0 ? 0 : Integer.BYTES;
  }

  <T extends EventData> T parse(EventDataDeserializer<T> deserializer) {
    return Uncheck.get(() -> deserializer.deserialize(new ByteArrayInputStream(body)));
  }

  /** For a TRANSACTION_PAYLOAD: its events, decompressed as they are read. */
  ByteArrayInputStream payload() throws IOException {
    BinlogBytes in = body();
    long compression = ZSTD;
    for (long field = in.readPackedInteger(); field != 0; field = in.readPackedInteger()) {
      BinlogBytes value = new BinlogBytes(in.readBytes((int) in.readPackedInteger()));
      compression = field == COMPRESSION_FIELD ? value.readPackedInteger() : compression;
    }
    InputStream rest = new java.io.ByteArrayInputStream(body, in.position(), in.remaining());
    return new ByteArrayInputStream(
        compression == ZSTD ? new BufferedInputStream(new ZstdInputStreamNoFinalizer(rest)) : rest);
  }

  /** About the memory that it takes. */
  long weight() {
    return OVERHEAD + (long) body.length;
  }
}
