package dev.firn.config.properties;

import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A password or token that is read from its file or vault at each use, so that it can rotate. */
public final class Secret implements Supplier<String> {
  private static final Logger LOG = LoggerFactory.getLogger(Secret.class);

  private final Supplier<String> reader;
  private volatile String last;
  private volatile boolean failing;
  private volatile Instant nextRead = Instant.MIN;

  /**
   * @param reader throws a {@link SettingsException} if there is no usable value
   */
  public Secret(String first, Supplier<String> reader) {
    this.last = first;
    this.reader = reader;
  }

  /** One that never changes. */
  public static Secret of(String text) {
    return new Secret(text, () -> text);
  }

  /** The present value, or the last one while its place cannot be read. */
  @Override
  public String get() {
    Instant start = Instant.now();
    if (start.isBefore(nextRead)) {
      return last;
    }
    try {
      String text = reader.get();
      last = text;
      failing = false;
      return text;
    } catch (SettingsException e) {
      if (!failing) {
        LOG.warn("Firn goes on with the value that it read last: {}", e.getMessage());
      }
      failing = true;
      // A vault that hangs must not delay every connection.
      Instant end = Instant.now();
      nextRead = end.plusSeconds(4 * Duration.between(start, end).toSeconds());
      return last;
    }
  }

  /** Without reading it again. */
  public String last() {
    return last;
  }

  @Override
  public String toString() {
    return "a secret";
  }
}
