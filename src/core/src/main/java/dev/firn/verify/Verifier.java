package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.Format;
import dev.firn.buffer.state.Section;
import dev.firn.buffer.state.Verdict;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.snowflake.SnowflakeSession;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.Source;
import dev.firn.source.SourceTable;
import dev.firn.transform.Places;
import dev.firn.warehouse.TargetKind;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Verifies and repairs one source's tables. For one thread. */
public final class Verifier implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(Verifier.class);

  private final Settings settings;
  private final Source source;
  private final SteppedInspector inspector;
  private final SourceBuffer buffer;
  private final SnowflakeSession session;
  private final CaptureOrders orders;

  public Verifier(
      Settings settings, Source source, SourceBuffer buffer, SnowflakeSession.Connector connector) {
    this.settings = settings;
    this.source = source;
    this.inspector = new SteppedInspector(source.inspector(), buffer, settings.tables());
    this.buffer = buffer;
    this.session = new SnowflakeSession(connector);
    this.orders = new CaptureOrders(buffer, "firn verify");
  }

  /** Lets it compare hashed columns too, whose secrets only the user's routes have. */
  public void use(Places places) {
    inspector.use(places);
  }

  /** Waits until first loads have ended and all that is committed now has been applied. */
  public ApplyWait.Result awaitApplied(Predicate<TableId> wanted, Duration limit)
      throws InterruptedException {
    List<TableId> all = inspector.tables().stream().map(SourceTable::id).toList();
    List<TableId> some = all.stream().filter(wanted).toList();
    return some.isEmpty()
        ? ApplyWait.Result.NONE
        : ApplyWait.await(buffer, some.equals(all) ? List.of() : some, wanted, limit);
  }

  /** Also posts what it finds, for {@code status}. */
  public List<Finding> verify(
      Predicate<TableId> wanted, Level level, boolean repair, ApplyWait.Result waited)
      throws SQLException, IOException, InterruptedException {
    TableCheck.Means means =
        new TableCheck.Means(
            source, inspector, session, buffer, orders, level, waited.tableTimeout());
    List<Finding> findings = new ArrayList<>();
    for (SourceTable table : inspector.tables()) {
      if (wanted.test(table.id())) {
        TableCheck check = new TableCheck(means, table, settings.tables().ruleFor(table.id()));
        Outcome outcome =
            hasPresentRows(table.id())
                ? check.run()
                : Outcome.of(
                    table.id(), Finding.Result.SKIPPED, "A log has no present rows to compare.");
        Finding finding =
            repair && outcome.differs()
                ? repair(check, outcome, waited.tableTimeout())
                : outcome.finding();
        post(finding, level);
        findings.add(finding);
      }
    }
    return findings;
  }

  private Finding repair(TableCheck check, Outcome outcome, Duration patience)
      throws SQLException, IOException, InterruptedException {
    TableId table = outcome.finding().id();
    if (outcome.keys().isEmpty()) {
      orders.snapshot(List.of(table));
    } else {
      orders.reread(table, outcome.keys());
    }
    if (!orders.isCaptureUp()) {
      return outcome
          .noting("The repair has been asked for, and begins when capture is running.")
          .finding();
    }
    LOG.info("Repairing {}", table);
    Optional<Checkpoint> reached = orders.catchUp(List.of(table), orders::isCaptureUp);
    Instant deadline = Instant.now().plus(patience.multipliedBy(10));
    if (reached.isEmpty()
        || !orders.awaitApplied(reached.get(), () -> Instant.now().isBefore(deadline))) {
      return outcome.noting("The repair has been asked for, and is not applied yet.").finding();
    }
    Finding after = check.run().finding();
    long repaired = Math.max(0, outcome.finding().differences() - after.differences());
    return after.with(repaired, after.note(), after.notCompared());
  }

  /** Only comparing every cell can clear a table. */
  private void post(Finding finding, Level level) {
    String key = finding.id().key();
    boolean differs =
        finding.result() == Finding.Result.DIFFERENT
            && buffer.board().read(Section.APPLIED_TABLES).containsKey(key);
    if (differs || (level == Level.CELLS && finding.result() == Finding.Result.EQUAL)) {
      long differences = differs ? Math.max(1, finding.differences()) : 0;
      Verdict verdict = new Verdict(Instant.now(), finding.rows(), differences);
      buffer.board().post(Section.VERDICTS, key, verdict);
    }
  }

  /**
   * Has the rows read again for which a condition holds at either end, so that those which the
   * source no longer has are deleted. Returns what will happen, in words.
   */
  public String readAgain(TableId id, String condition) throws SQLException {
    SourceTable table =
        inspector
            .table(id)
            .orElseThrow(() -> new SettingsException("The source no longer has " + id + "."));
    Copy whole = Standing.read(table, settings.tables().ruleFor(id), buffer, inspector).copy();
    if (whole == null || !whole.hasPlainKey() || !hasPresentRows(id)) {
      throw new SettingsException(
          "%s cannot be read in part: it has no key to find rows by, is a log, or is not in the warehouse yet. Leave --where out."
              .formatted(id));
    } else if (inspector.hasSteps(id)) {
      throw new SettingsException(
          id
              + " has steps before Kafka, so one condition cannot serve both ends. Leave --where out.");
    }
    Copy copy = whole.keysOnly();
    Map<String, Map<String, @Nullable Object>> keys = new LinkedHashMap<>();
    Consumer<List<@Nullable Object>> collect =
        row -> {
          if (keys.size() <= CaptureOrders.MOST_KEYS) {
            keys.putIfAbsent(Format.JSON.valueToTree(row).toString(), copy.keyOf(row));
          }
        };
    LockWaiterWatch.retrying(
        () -> {
          inspector.scan(copy.source(), condition, collect);
          return keys;
        });
    String caveat = "";
    try {
      new Warehouse(session, copy).where(condition, collect);
    } catch (SQLException e) {
      if (!SnowflakeSession.isStatementError(e)) {
        throw e;
      }
      caveat =
          " Snowflake does not take the condition, so rows that only the warehouse has will stay; `firn verify --repair` removes them.";
    }
    new CaptureOrders(buffer, "firn snapshot").reread(id, List.copyOf(keys.values()));
    return keys.size() > CaptureOrders.MOST_KEYS
        ? "so many rows match that all of it will be read again."
        : "rows to be read again: " + keys.size() + "." + caveat;
  }

  private boolean hasPresentRows(TableId table) {
    return TargetKind.of(settings, table).storesRows();
  }

  @Override
  public void close() {
    try (session) {
      inspector.close();
    }
  }
}
