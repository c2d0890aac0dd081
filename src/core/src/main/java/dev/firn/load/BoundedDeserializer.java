package dev.firn.load;

import java.nio.ByteBuffer;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Gives a poll's values as bytes, until they are too many. Kafka bounds a fetch only by its
 * compressed size, so that one of large rows can hold hundreds of megabytes.
 */
final class BoundedDeserializer implements Deserializer<Object> {
  private static final Object LEFT_OUT = new Object();

  private final long limit;
  private long taken;
  private boolean leftAnyOut;

  BoundedDeserializer(long limit) {
    this.limit = limit;
  }

  void beginPoll() {
    taken = 0;
    leftAnyOut = false;
  }

  boolean leftAnyOut() {
    return leftAnyOut;
  }

  static boolean isLeftOut(@Nullable Object value) {
    return LEFT_OUT.equals(value);
  }

  @Override
  public Object deserialize(String topic, byte[] data) {
    return admits(data.length) ? data : LEFT_OUT;
  }

  @Override
  public Object deserialize(String topic, Headers headers, ByteBuffer data) {
    if (!admits(data.remaining())) {
      return LEFT_OUT;
    }
    byte[] value = new byte[data.remaining()];
    data.get(data.position(), value);
    return value;
  }

  private boolean admits(int bytes) {
    leftAnyOut = taken >= limit;
    taken += bytes;
    return !leftAnyOut;
  }
}
