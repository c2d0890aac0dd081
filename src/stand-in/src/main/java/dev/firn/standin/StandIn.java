package dev.firn.standin;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.firn.standin.api.ApiExchange;
import dev.firn.standin.api.HttpError;
import dev.firn.standin.api.JdbcHandler;
import dev.firn.standin.api.LoginHandler;
import dev.firn.standin.api.LoopbackServers;
import dev.firn.standin.api.OpenChannels;
import dev.firn.standin.api.ScopedTokenIssuer;
import dev.firn.standin.api.ServerContext;
import dev.firn.standin.api.SnowpipeHandler;
import dev.firn.standin.api.StreamingHandler;
import dev.firn.standin.api.TokenVerifier;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.engine.AccountStore;
import dev.firn.standin.engine.MicroPartitions;
import dev.firn.standin.engine.PipeQueues;
import dev.firn.standin.engine.StreamedRowWriter;
import dev.firn.standin.engine.TaskScheduler;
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
  private static final long FAST_TICK_MILLIS = 50;
  private static final long SLOW_TICK_MILLIS = 200;

  private static final ThreadFactory DAEMONS =
      BasicThreadFactory.builder().namingPattern("stand-in").daemon().build();

  private final Path dir;
  private final HttpServer server;
  private final AccountStore store;
  private final ExecutorService workers = Executors.newCachedThreadPool(DAEMONS);
  private final ScheduledExecutorService timers = Executors.newScheduledThreadPool(4, DAEMONS);
  private final AtomicBoolean closed = new AtomicBoolean();
  private final Meter meter;
  private final Faults faults;
  private final LoginHandler logins;
  private final OpenChannels channels;
  private final JdbcHandler sql;
  private final StreamingHandler streaming;
  private final PipeQueues pipes;
  private final TaskScheduler scheduler;
  private final SnowpipeHandler snowpipe;

  private StandIn(Path dir, HttpServer server, StandInAccount account, Timing timing)
      throws IOException {
    this.dir = dir;
    this.server = server;
    Path results = Files.createDirectories(dir.resolve("results"));
    PathUtils.cleanDirectory(results);
    meter = new Meter(timing.clock());
    store =
        AccountStore.open(
            dir.resolve("warehouse.duckdb"), StandInAccount.DATABASE, account.publicKey(), meter);
    TokenVerifier verifier = new TokenVerifier(store, timing, LoopbackServers.url(server));
    ScopedTokenIssuer tokens = new ScopedTokenIssuer(verifier, timing);
    logins = new LoginHandler(store, verifier, timing, workers);
    channels = new OpenChannels(new StreamedRowWriter(store));
    faults =
        new Faults(
            () -> {
              tokens.expireAll();
              logins.endAll();
            },
            channels::invalidateAll,
            store::failNextFile);
    ServerContext context =
        new ServerContext(store, LoopbackServers.url(server), timing, meter, faults);
    sql = new JdbcHandler(context, logins, results);
    streaming = new StreamingHandler(context, channels, tokens);
    pipes = new PipeQueues(store);
    scheduler = new TaskScheduler(store, workers, meter::bill);
    snowpipe = new SnowpipeHandler(context, pipes, tokens);
  }

  /** The first start in a directory picks a free port and makes a key; later ones reuse both. */
  public static StandIn start(Path dir) throws IOException {
    return start(dir, Timing.REAL);
  }

  static StandIn start(Path dir, Timing timing) throws IOException {
    Path home = Files.createDirectories(dir).toAbsolutePath();
    StandInAccount known = StandInAccount.existsIn(home) ? StandInAccount.read(home) : null;
    HttpServer server =
        LoopbackServers.bind(known == null ? 0 : known.port(), "the sandbox in " + home);
    try {
      StandInAccount account =
          known == null ? StandInAccount.create(home, server.getAddress().getPort()) : known;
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
            "snowflake.url", LoopbackServers.url(server),
            "snowflake.user", SessionContext.USER,
            "snowflake.private-key", StandInAccount.privateKeyFile(dir).toString(),
            "snowflake.role", SessionContext.ROLE,
            "snowflake.warehouse", SessionContext.WAREHOUSE,
            "snowflake.database", StandInAccount.DATABASE));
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

  /** The meter of storage: how many partitions DML has rewritten. */
  public MicroPartitions partitions() {
    return store.partitions();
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
    every(FAST_TICK_MILLIS, () -> channels.commitOlderThan(faults.currentCommitDelay()));
    every(SLOW_TICK_MILLIS, logins::enforceTimeouts);
    every(FAST_TICK_MILLIS, () -> scheduler.tick(false));
    every(SLOW_TICK_MILLIS, () -> pipes.loadOlderThan(faults.currentPipeDelay()));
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
      ApiExchange exchange = new ApiExchange(http);
      try {
        meter.requested();
        faults.intercept();
        if (StreamingHandler.serves(exchange)) {
          streaming.handle(exchange);
        } else if (SnowpipeHandler.serves(exchange)) {
          snowpipe.handle(exchange);
        } else {
          sql.handle(exchange);
        }
      } catch (HttpError httpError) {
        exchange.reply(httpError.status(), httpError.body());
      } catch (RuntimeException e) {
        if (!closed.get()) {
          LOG.error("The stand-in failed on {}", exchange.route(), e);
        }
        exchange.reply(
            500, new HttpError(500, "ERR_GENERAL_EXCEPTION_RETRY_REQUEST", e.toString()).body());
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
