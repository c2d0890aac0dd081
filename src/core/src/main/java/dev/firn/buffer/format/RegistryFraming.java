package dev.firn.buffer.format;

import java.nio.ByteBuffer;

/** Confluent's wire format: a zero, the id of the schema that wrote the datum, and the datum. */
public final class RegistryFraming {
  public static final int HEADER_BYTES = 5;

  private RegistryFraming() {}

  /** Whether the bytes start as the wire format does, which no JSON or text in UTF-8 does. */
  public static boolean isFramed(byte[] bytes) {
    return bytes.length >= HEADER_BYTES && bytes[0] == 0;
  }

  public static int schemaId(byte[] bytes) {
    int id = isFramed(bytes) ? ByteBuffer.wrap(bytes).getInt(1) : -1;
    if (id < 0) {
      throw new UnreadableException("it is not in Confluent's wire format");
    }
    return id;
  }
}
