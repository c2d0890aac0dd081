package dev.firn.config.properties;

import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A password or token that is read from its file or vault at each use, so that it can rotate. */
public final class Secret implements Supplier<String> {
  private static final Logger LOG = LoggerFactory.getLogger(Secret.class);

  /** A vault's client may wait for ever. An answer that comes later still counts. */
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private static final Duration PAUSE_AFTER_SILENCE = Duration.ofMinutes(1);

  private final String setting;
  private final Supplier<String> reader;
  private volatile String last;
  private volatile boolean failing;
  private volatile Instant nextRead = Instant.MIN;

  /**
   * @param reader throws a {@link SettingsException} if there is no usable value
   */
  Secret(String setting, String first, Supplier<String> reader) {
    this.setting = setting;
    this.last = first;
    this.reader = reader;
  }

  /** One that never changes. */
  public static Secret of(String text) {
    return new Secret("", text, () -> text);
  }

  /** The present value, or the last one while its place cannot be read. */
  @Override
  public String get() {
    if (Instant.now().isBefore(nextRead)) {
      return last;
    }
    FutureTask<String> reading = new FutureTask<>(() -> last = reader.get());
    Thread thread = new Thread(reading, "read " + setting);
    thread.setDaemon(true);
    thread.start();
    try {
      reading.get(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
      failing = false;
    } catch (ExecutionException e) {
      // Another's message may quote the value.
      warn(e.getCause() instanceof SettingsException known ? known.getMessage() : null);
    } catch (TimeoutException e) {
      nextRead = Instant.now().plus(PAUSE_AFTER_SILENCE);
      warn(null);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return last;
  }

  private void warn(@Nullable String cause) {
    if (!failing) {
      LOG.warn(
          "Firn goes on with the value that it read last: {}",
          Objects.toString(cause, "the store of " + setting + " gives no answer."));
    }
    failing = true;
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
