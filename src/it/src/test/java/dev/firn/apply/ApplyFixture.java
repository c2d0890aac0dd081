package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.InMemoryControlTopic;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.change.Checkpoint;
import dev.firn.config.Settings;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.sql.Sql;
import dev.firn.status.cost.WarehouseMeter;
import dev.firn.status.cost.WarehouseSuspender;
import dev.firn.testing.Accounts;
import dev.firn.warehouse.changelog.ChangeLog;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;

/**
 * An apply stage between a fake capture and the {@link TestAccount}, in schemas of its own, on its
 * own clock.
 */
public final class ApplyFixture implements AutoCloseable {

  private static final int MOST_POLLS = 200;

  public final String name = "firn_test_" + UUID.randomUUID().toString().substring(0, 8);

  /** The schema of the warehouse tables, in which {@link #sql} runs. */
  public final String schema = name.toUpperCase(Locale.ROOT) + "_OUT";

  public final FakeCapture capture = new FakeCapture();
  public final InMemoryControlTopic controlTopic = new InMemoryControlTopic();
  public final List<DeadLetter> deadLetters = new ArrayList<>();
  public final FakeLoader loader = new FakeLoader(this);
  public final SnowflakeAccount account;
  public ApplyProcess process;

  /** The time as statements take it. By default they take none. */
  InstantSource statementClock = this::now;

  final WarehouseMeter meter = new WarehouseMeter(() -> statementClock.instant(), Optional.empty());

  private final Map<String, String> settings = new HashMap<>(TestAccount.settings());
  private final Connection reader;
  private Instant now = Instant.parse("2025-01-01T00:00:00Z");

  /**
   * @param lines settings, each as {@code key=value}
   */
  public ApplyFixture(String... lines) {
    settings.put("name", name);
    settings.put("source.shop.url", "postgresql://firn@localhost/shop");
    settings.put("snowflake.table-name", schema + ".{table}");
    settings.put("table.all.match", "shop.*");
    Settings first = settings(lines);
    account = Accounts.of(settings);
    try {
      reader = account.connect("apply-test-reader");
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    sql("CREATE SCHEMA " + schema);
    sql("USE SCHEMA " + schema);
    process = new ApplyProcess(this, first);
  }

  Settings settings(String... lines) {
    for (String line : lines) {
      String[] parts = line.split("=", 2);
      settings.put(parts[0], parts[1]);
    }
    return Settings.of(settings);
  }

  public void restart(String... lines) {
    process.close();
    process = new ApplyProcess(this, settings(lines));
  }

  /** Returns one poll of {@code routes/suspend.yaml}. */
  Runnable suspending(String warehouse) {
    WarehouseSuspender suspender =
        new WarehouseSuspender(
            meter,
            () -> account.connect("suspend-test"),
            warehouse,
            List.of(() -> process.stage.nextRound()),
            () -> statementClock.instant());
    return () -> {
      if (suspender.isUnneeded()) {
        suspender.suspend();
      }
    };
  }

  public Instant now() {
    return now;
  }

  void pass(Duration time) {
    now = now.plus(time);
  }

  /** A table of ID, its key, and NAME, whose first load has been captured. */
  public FakeTable table(String table, List<?>... rows) {
    return capture
        .table(table)
        .add("id", FakeTable.INTEGER)
        .add("name", FakeTable.TEXT)
        .key("id")
        .define()
        .snapshot(rows);
  }

  /** A second of all stages' work. */
  public void tick() {
    loader.land();
    process.poll();
    pass(Duration.ofSeconds(1));
  }

  /** Does what {@code verify --wait} does. */
  public void apply() {
    await(capture.urge());
  }

  public void await(Checkpoint checkpoint) {
    for (int polls = 0; !hasReached(checkpoint); polls++) {
      assertThat(polls)
          .as("polls; the stage's problem is: %s", process.stage.problem())
          .isLessThan(MOST_POLLS);
      tick();
    }
  }

  public boolean hasReached(Checkpoint checkpoint) {
    AppliedCheckpoint applied = controlTopic.read(ControlEntry.APPLIED).get(AppliedCheckpoint.KEY);
    return applied != null && applied.seq() == checkpoint.seq();
  }

  /** Applies, and insists that no table is held. */
  public void applyAll() {
    apply();
    assertThat(controlTopic.read(ControlEntry.APPLIED_TABLES).values())
        .extracting(AppliedTable::held)
        .containsOnlyNulls();
  }

  public AppliedTable applied(FakeTable table) {
    return Objects.requireNonNull(
        controlTopic.read(ControlEntry.APPLIED_TABLES).get(table.id.key()));
  }

  public void resume(FakeTable table) {
    controlTopic.post(ControlEntry.RESUMES, table.id.key(), new IssuedCommand("a test", now));
  }

  public String log(FakeTable table) {
    return ChangeLog.of(name, table.id).sqlName();
  }

  /** A query's rows, each as its values with spaces between them. */
  public List<String> sql(String sql) {
    return rows(sql).stream().map(row -> String.join(" ", row)).toList();
  }

  List<List<String>> rows(String sql) {
    List<List<String>> rows = new ArrayList<>();
    try (Statement statement = reader.createStatement()) {
      if (statement.execute(sql)) {
        ResultSet found = statement.getResultSet();
        while (found.next()) {
          List<String> row = new ArrayList<>();
          for (int i = 1; i <= found.getMetaData().getColumnCount(); i++) {
            row.add(String.valueOf(found.getString(i)));
          }
          rows.add(row);
        }
      }
    } catch (SQLException e) {
      throw new IllegalStateException(sql, e);
    }
    return rows;
  }

  /** The names of a table's columns, without Firn's own. */
  public List<String> columns(String table) {
    return rows("DESCRIBE TABLE " + table).stream()
        .map(row -> row.get(0))
        .filter(column -> !column.startsWith("_FIRN_") || column.startsWith("_FIRN_NEW"))
        .toList();
  }

  @Override
  public void close() throws SQLException {
    if (!TestAccount.isLive()) {
      TestAccount.standIn().faults().reset();
    }
    process.close();
    loader.close();
    try (reader) {
      for (String made : List.of(name, schema)) {
        sql("DROP SCHEMA IF EXISTS " + Sql.name(account.database()) + "." + made);
      }
    }
  }
}
