package dev.firn.apply;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Checkpoint;
import dev.firn.snowflake.Append;
import dev.firn.snowflake.SnowflakeComponent;
import dev.firn.warehouse.changelog.ChangeLog;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.DefaultExchange;
import org.apache.camel.util.function.Suppliers;

/**
 * The apply stage on changes that were captured and landed beforehand, on a clock that the caller
 * moves. It lets a benchmark play hours in seconds. Each table has the columns ID and NAME.
 */
public final class ApplyReplay implements AutoCloseable {
  private final ApplyFixture fixture;
  private final List<FakeTable> tables;
  private final CamelContext camel = new DefaultCamelContext();
  private final Supplier<ProducerTemplate> streaming = Suppliers.memorize(this::startStreaming);
  private final List<Checkpoint> checkpoints = new ArrayList<>();

  /** The tables are called T0, T1 and so on, and have had their first load, of no rows. */
  public ApplyReplay(int tableCount, List<String> settings) {
    fixture = new ApplyFixture(settings.toArray(String[]::new));
    tables = IntStream.range(0, tableCount).mapToObj(i -> fixture.table("t" + i)).toList();
    fixture.applyAll();
    checkpoints.add(fixture.capture.commit());
    for (FakeTable table : tables) {
      fixture.sql(ChangeLog.of(fixture.name, table.id).createTable());
    }
  }

  public void insert(int table, long id, String name) {
    tables.get(table).insert(id, name);
  }

  public void update(int table, long id, String name) {
    tables.get(table).update(id, name);
  }

  public void delete(int table, long id) {
    tables.get(table).delete(id);
  }

  /** Ends the next checkpoint. The first one that this makes has the number 1. */
  public void commit() {
    checkpoints.add(fixture.capture.commit());
  }

  public void land() {
    fixture.loader.land();
  }

  public long seq(int checkpoint) {
    return checkpoints.get(checkpoint).seq();
  }

  public long records(int checkpoint, int table) {
    return requireNonNull(checkpoints.get(checkpoint).tables().get(tables.get(table).id)).records();
  }

  public String log(int table) {
    return fixture.log(tables.get(table));
  }

  /** Is shown each request of the stage before it is sent. */
  public void watch(Consumer<String> watcher) {
    fixture.process.watcher = watcher::accept;
  }

  public Instant now() {
    return fixture.now();
  }

  /** Returns one poll of the route that suspends the warehouse, on a clock that statements move. */
  public Runnable suspending(InstantSource statementClock) {
    fixture.statementClock = statementClock;
    return fixture.suspending(requireNonNull(fixture.account.warehouse()));
  }

  /** Lets time pass, after which capture is at the checkpoint and the stage is polled once. */
  public void play(Duration time, int checkpoint) {
    fixture.pass(time);
    fixture.capture.show(checkpoints.get(checkpoint));
    fixture.process.poll();
    assertThat(fixture.hasReached(checkpoints.get(checkpoint)))
        .as("%s", fixture.process.stage.problem())
        .isTrue();
  }

  /** The same for live views, whose steps are polled too. A round need not be due. */
  public void playLive(Duration time, int checkpoint) throws SQLException {
    fixture.pass(time);
    fixture.capture.show(checkpoints.get(checkpoint));
    LiveSteps steps = (LiveSteps) fixture.process.stage.beans().get("live-" + FakeCapture.SOURCE);
    Exchange exchange = new DefaultExchange(streaming.get().getCamelContext());
    if (steps.hasNews(exchange)) {
      streaming
          .get()
          .sendBody("snowflake:" + fixture.account.database(), exchange.getProperty(LiveSteps.ROW));
      exchange.getProperty(LiveSteps.ROW, Append.class).committed().toCompletableFuture().join();
    }
    fixture.process.poll();
    steps.checkViews();
    steps.refitViews();
  }

  private ProducerTemplate startStreaming() {
    TestAccount.standIn().faults().commitDelay(Duration.ZERO);
    SnowflakeComponent snowflake = new SnowflakeComponent();
    snowflake.setAccount(fixture.account);
    snowflake.getConfiguration().setFlushInterval(Duration.ofMillis(10));
    camel.addComponent("snowflake", snowflake);
    camel.start();
    return camel.createProducerTemplate();
  }

  public String liveSchema() {
    return fixture.schema + "_LIVE";
  }

  /** In the tables' schema. A row is its values with spaces between them. */
  public List<String> sql(String sql) {
    return fixture.sql(sql);
  }

  @Override
  public void close() throws SQLException {
    camel.stop();
    fixture.sql("DROP SCHEMA IF EXISTS " + liveSchema());
    fixture.close();
  }
}
