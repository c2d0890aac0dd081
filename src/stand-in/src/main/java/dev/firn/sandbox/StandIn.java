package dev.firn.sandbox;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.engine.Landing;
import dev.firn.sandbox.engine.Pipes;
import dev.firn.sandbox.engine.Scheduler;
import dev.firn.sandbox.engine.Store;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A Snowflake account on a loopback port, kept in one directory. */
public final class StandIn implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(StandIn.class);
  private static final long COMMIT_TICK_MILLIS = 50;
  private static final long PATROL_TICK_MILLIS = 200;

  private static final ThreadFactory DAEMONS =
      BasicThreadFactory.builder().namingPattern("stand-in").daemon().build();

  private final Path dir;
  private final HttpServer server;
  private final Store store;
  private final ExecutorService workers = Executors.newCachedThreadPool(DAEMONS);
  private final ScheduledExecutorService timers = Executors.newScheduledThreadPool(4, DAEMONS);
  private final AtomicBoolean closed = new AtomicBoolean();
  private final Meter meter;
  private final Faults faults;
  private final Logins logins;
  private final Channels channels;
  private final SqlApi sql;
  private final StreamingApi streaming;
  private final Pipes pipes;
  private final Scheduler scheduler;
  private final SnowpipeApi snowpipe;

  private StandIn(Path dir, HttpServer server, Account account, Timing timing) throws IOException {
    this.dir = dir;
    this.server = server;
    Path results = Files.createDirectories(dir.resolve("results"));
    PathUtils.cleanDirectory(results);
    store = Store.open(dir.resolve("warehouse.duckdb"), Account.DATABASE, account.publicKey());
    JwtCheck jwts = new JwtCheck(store);
    ScopedTokens tokens = new ScopedTokens(jwts, timing);
    meter = new Meter(timing.clock());
    logins = new Logins(store, jwts, timing, workers);
    channels = new Channels(new Landing(store));
    faults =
        new Faults(
            () -> {
              tokens.expireAll();
              logins.endAll();
            },
            channels::invalidateAll);
    sql = new SqlApi(logins, results, Loopback.url(server), timing, meter, faults);
    streaming = new StreamingApi(store, channels, tokens, meter, faults, Loopback.url(server));
    pipes = new Pipes(store);
    scheduler = new Scheduler(store, workers, meter::bill);
    snowpipe = new SnowpipeApi(store, pipes, tokens, faults);
  }

  /** The first start in a directory picks a free port and makes a key; later ones reuse both. */
  public static StandIn start(Path dir) throws IOException {
    return start(dir, Timing.REAL);
  }

  static StandIn start(Path dir, Timing timing) throws IOException {
    Path home = Files.createDirectories(dir).toAbsolutePath();
    Account known = Account.existsIn(home) ? Account.read(home) : null;
    HttpServer server = Loopback.bind(known == null ? 0 : known.port(), "the sandbox in " + home);
    try {
      Account account = known == null ? Account.create(home, server.getAddress().getPort()) : known;
      StandIn standIn = new StandIn(home, server, account, timing);
      standIn.serve();
      return standIn;
    } catch (IOException | RuntimeException e) {
      server.stop(0);
      throw e;
    }
  }

  /** The {@code snowflake.*} settings that reach this stand-in. */
  public Map<String, String> settings() {
    return new TreeMap<>(
        Map.of(
            "snowflake.url", Loopback.url(server),
            "snowflake.user", Context.USER,
            "snowflake.private-key", Account.privateKeyFile(dir).toString(),
            "snowflake.role", Context.ROLE,
            "snowflake.warehouse", Context.WAREHOUSE,
            "snowflake.database", Account.DATABASE));
  }

  public Faults faults() {
    return faults;
  }

  /**
   * Runs every started task and dynamic table once, as if its wait were over, and waits for them.
   */
  public void runScheduled() {
    scheduler.runNow();
  }

  public Meter meter() {
    return meter;
  }

  /** Open transactions and rows that have not committed are lost, as they would be in a crash. */
  @Override
  public void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    server.stop(0);
    logins.close();
    timers.shutdown();
    scheduler.close();
    channels.close();
    pipes.close();
    workers.shutdownNow();
    store.close();
  }

  private void serve() {
    every(COMMIT_TICK_MILLIS, () -> channels.commitOlderThan(faults.currentCommitDelay()));
    every(PATROL_TICK_MILLIS, logins::patrol);
    every(COMMIT_TICK_MILLIS, () -> scheduler.tick(false));
    every(PATROL_TICK_MILLIS, () -> pipes.loadOlderThan(faults.currentPipeDelay()));
    server.createContext("/", this::handle);
    server.setExecutor(workers);
    server.start();
  }

  private void every(long millis, Runnable task) {
    Runnable surviving =
        () -> {
          try {
            task.run();
          } catch (RuntimeException e) {
            if (!closed.get()) {
              LOG.error("The stand-in failed in the background", e);
            }
          }
        };
    Future<?> unused =
        timers.scheduleWithFixedDelay(surviving, millis, millis, TimeUnit.MILLISECONDS);
  }

  /** An exchange that is closed without an answer takes its connection with it. */
  private void handle(HttpExchange http) throws IOException {
    try (http) {
      Exchange exchange = new Exchange(http);
      try {
        meter.requested();
        faults.intercept();
        if (StreamingApi.serves(exchange)) {
          streaming.handle(exchange);
        } else if (SnowpipeApi.serves(exchange)) {
          snowpipe.handle(exchange);
        } else {
          sql.handle(exchange);
        }
      } catch (Refusal refusal) {
        exchange.reply(refusal.status(), refusal.body());
      } catch (RuntimeException e) {
        if (!closed.get()) {
          LOG.error("The stand-in failed on {}", exchange.route(), e);
        }
        exchange.reply(
            500, new Refusal(500, "ERR_GENERAL_EXCEPTION_RETRY_REQUEST", e.toString()).body());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
