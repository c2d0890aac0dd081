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
import java.time.Instant;
import java.util.Objects;
import org.apache.commons.io.function.Uncheck;

/**
 * An event whose body is still bytes, so that it weighs what it seems to and can be passed over.
 */
public final class BinlogEvent implements EventData {

  private static final long serialVersionUID = 1;
  private static final int HEADER_BYTES = 19;
  private static final int TYPE_OFFSET = 4;
  private static final int OVERHEAD = 256;
  private static final int COMPRESSION_FIELD = 2;
  private static final int ZSTD = 0;

  private final EventHeaderV4 header;
  private final int code;
  private final byte[] body;

  private BinlogEvent(EventHeaderV4 header, int code, byte[] body) {
    this.code = code;
    this.header = header;
    this.body = body;
  }

  static BinlogEvent read(ByteArrayInputStream in, int checksumLength) throws IOException {
    // In one read, since TLS takes a lock for each.
    byte[] head = in.read(HEADER_BYTES);
    EventHeaderV4 header =
        new EventHeaderV4Deserializer().deserialize(new ByteArrayInputStream(head));
    // A file's description says itself whether there are checksums, and always has room for one.
    int trailer =
        header.getEventType() == EventType.FORMAT_DESCRIPTION ? Integer.BYTES : checksumLength;
    byte[] body = in.read((int) header.getDataLength() - trailer);
    in.read(trailer);
    return new BinlogEvent(header, head[TYPE_OFFSET] & 0xFF, body);
  }

  /** Turns this into another event at the same place in the binlog. */
  public BinlogEvent as(EventType other, byte[] otherBody) {
    header.setEventType(other);
    return new BinlogEvent(header, code, otherBody);
  }

  /** The type as the server logged it, known here or not. */
  public int code() {
    return code;
  }

  EventType type() {
    return Objects.requireNonNullElse(header.getEventType(), EventType.UNKNOWN);
  }

  public long serverId() {
    return header.getServerId();
  }

  /** To the second. */
  public Instant time() {
    return Instant.ofEpochMilli(header.getTimestamp());
  }

  EventHeaderV4 header() {
    return header;
  }

  public BinlogBytes body() {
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
