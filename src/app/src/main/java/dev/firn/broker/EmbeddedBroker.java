package dev.firn.broker;

import dev.firn.config.properties.SettingsException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.camel.util.concurrent.CamelThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A real Kafka broker on loopback, for as long as anyone has its directory open.
 *
 * <p>The first to open a directory runs the broker in its process. The others use that one and
 * stand by: when it closes or dies, one of them starts the broker again at the same address, which
 * to clients is a short outage. So a command works whether or not {@code run} is up, and neither
 * has to wait for the other to end.
 */
public final class EmbeddedBroker implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(EmbeddedBroker.class);
  private static final long POLL_MILLIS = 200;
  private static final Duration START_LIMIT = Duration.ofMinutes(5);

  private final Path dir;
  private final Map<String, String> overrides;
  private final String address;
  private final @Nullable SaslPlainLogin login;
  private final ScheduledExecutorService standby =
      Executors.newSingleThreadScheduledExecutor(
          new CamelThreadFactory("#name#", "embedded-broker-standby", true));
  private @Nullable BrokerNode node;
  private boolean closed;
  private boolean warned;

  private EmbeddedBroker(Path dir, boolean needsLogin, Map<String, String> overrides)
      throws IOException {
    this.dir = Files.createDirectories(dir).toRealPath();
    this.overrides = overrides;
    this.address = startOrAwait(needsLogin).address();
    this.login = needsLogin ? loginIn(this.dir) : null;
    takeOver();
  }

  /**
   * A broker that only the directory's owner can use. Returns once it accepts clients, in this
   * process or another.
   */
  public static EmbeddedBroker startPrivate(Path dir) throws IOException {
    OwnerOnlyFiles.parentUnlessShared(dir);
    if (!OwnerOnlyFiles.directory(dir)) {
      throw new SettingsException(
          "data.dir: other users could read the rows in %s, and Firn cannot change its mode. As its owner, run chmod 700 on it; or move it to a file system that keeps modes, and set data.dir."
              .formatted(dir));
    }
    // The default data.dir is relative, and so often in a checkout.
    Files.writeString(dir.resolve(".gitignore"), "*\n");
    return new EmbeddedBroker(dir, true, Map.of());
  }

  /** A broker that asks for no login, for trials. */
  public static EmbeddedBroker start(Path dir) throws IOException {
    return start(dir, Map.of());
  }

  /** With settings of Kafka's broker that replace Firn's. Listeners are added to Firn's. */
  public static EmbeddedBroker start(Path dir, Map<String, String> overrides) throws IOException {
    return new EmbeddedBroker(dir, false, overrides);
  }

  private BrokerPorts startOrAwait(boolean needsLogin) throws IOException {
    long deadline = System.nanoTime() + START_LIMIT.toNanos();
    while (System.nanoTime() - deadline < 0) {
      node = BrokerNode.tryStart(dir, needsLogin, overrides).orElse(null);
      Optional<BrokerPorts> ports = BrokerPorts.read(dir);
      if (node != null || ports.filter(BrokerPorts::listen).isPresent()) {
        return ports.orElseThrow();
      }
      pause();
    }
    throw new IOException(
        "Another process holds the embedded broker in " + dir + " but does not serve it. Stop it.");
  }

  private static SaslPlainLogin loginIn(Path dir) throws IOException {
    String refusal =
        "The embedded broker in %s runs without a login, as a sandbox's or an earlier release's does. Stop that process first."
            .formatted(dir);
    return SaslPlainLogin.read(dir).orElseThrow(() -> new IOException(refusal));
  }

  /** What a client needs to log in, under Kafka's own names. It holds the password. */
  public Map<String, String> clientSettings() {
    return login == null ? Map.of() : login.clientSettings();
  }

  /** The value for a client's {@code bootstrap.servers}. */
  public String address() {
    return address;
  }

  private synchronized void takeOver() {
    if (closed || node != null) {
      return;
    }
    try {
      node = BrokerNode.tryStart(dir, login != null, overrides).orElse(null);
    } catch (IOException | RuntimeException e) {
      if (!warned) {
        LOG.warn("Cannot take over the embedded broker, and will keep trying: {}", e.getMessage());
        warned = true;
      }
    }
    if (node == null) {
      var unused = standby.schedule(this::takeOver, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    standby.shutdownNow();
    if (node != null) {
      try {
        node.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      } finally {
        node = null;
      }
    }
  }

  private static void pause() throws InterruptedIOException {
    try {
      Thread.sleep(POLL_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while waiting for the embedded broker");
    }
  }
}
