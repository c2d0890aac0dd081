package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.VerifyVerdict;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.source.ReplicaInspector;
import dev.firn.source.Source;
import dev.firn.source.SourceTable;
import dev.firn.transform.TransformHooks;
import dev.firn.verify.TableFinding.Result;
import dev.firn.warehouse.kind.TargetKind;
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
  private final ReplicaInspector source;
  private final TransformedSourceInspector inspector;
  private final SourceBuffer buffer;
  private final SnowflakeSession session;
  private final CaptureRequests requests;
  private boolean live;
  private @Nullable String where;

  public Verifier(
      Settings settings, Source source, SourceBuffer buffer, SnowflakeSession.Connector connector) {
    this.settings = settings;
    this.source = new ReplicaInspector(source);
    this.inspector = new TransformedSourceInspector(this.source, buffer, settings.tables());
    this.buffer = buffer;
    this.session = new SnowflakeSession(connector);
    this.requests = new CaptureRequests(buffer, "firn verify");
  }

  /** Lets it compare hashed columns too, whose secrets only the user's routes have. */
  public void useRoutes(TransformHooks hooks) {
    inspector.useRoutes(hooks);
  }

  /** Has it wait for the tables' live views, and compare those. */
  public void useLiveViews() {
    live = true;
  }

  /**
   * Has it compare only the rows that a condition in the source's SQL selects, and post nothing.
   */
  public void useCondition(@Nullable String condition) {
    where = condition;
  }

  /** Waits until first loads have ended and all that is committed now has been applied. */
  public ApplyWaiter.Result awaitApplied(Predicate<TableId> wanted, Duration limit)
      throws InterruptedException {
    List<TableId> all = inspector.tables().stream().map(SourceTable::id).toList();
    List<TableId> some = all.stream().filter(wanted).toList();
    if (live) {
      List<TableId> viewed = some.stream().filter(this::hasLiveView).toList();
      return viewed.isEmpty()
          ? ApplyWaiter.Result.NONE
          : new LiveViewWaiter(buffer, viewed).await(limit);
    }
    return some.isEmpty()
        ? ApplyWaiter.Result.NONE
        : ApplyWaiter.await(buffer, some.equals(all) ? List.of() : some, wanted, limit);
  }

  /** Also posts what it finds, for {@code status}. */
  public List<TableFinding> verify(
      Predicate<TableId> wanted, VerifyLevel level, boolean repair, ApplyWaiter.Result waited)
      throws SQLException, IOException, InterruptedException {
    List<TableFinding> findings = new ArrayList<>();
    for (SourceTable table : inspector.tables()) {
      if (wanted.test(table.id())) {
        TableVerification.SharedContext context =
            new TableVerification.SharedContext(
                source,
                inspector,
                session,
                buffer,
                requests,
                level,
                live,
                where,
                readers(table.id()),
                waited.tableTimeout());
        TableVerification check =
            new TableVerification(context, table, settings.tables().ruleFor(table.id()));
        String skipped = reasonToSkip(table.id());
        VerifyOutcome outcome =
            skipped == null ? check.run() : VerifyOutcome.of(table.id(), Result.SKIPPED, skipped);
        TableFinding finding =
            repair && outcome.differs()
                ? repair(check, outcome, waited.tableTimeout())
                : outcome.finding();
        if (!live && where == null) {
          post(finding, level);
        }
        findings.add(finding);
      }
    }
    return findings;
  }

  private @Nullable String reasonToSkip(TableId table) {
    if (!hasPresentRows(table)) {
      return "A log has no present rows to compare.";
    }
    return live && !hasLiveView(table) ? "It has no live view." : null;
  }

  private boolean hasLiveView(TableId table) {
    return settings.tables().ruleFor(table).live();
  }

  /** As many as a snapshot has, where there are cores to hash their rows. */
  private int readers(TableId table) {
    return Math.min(
        settings.source(table.source()).snapshots().readers(),
        Runtime.getRuntime().availableProcessors());
  }

  private TableFinding repair(TableVerification check, VerifyOutcome outcome, Duration timeout)
      throws SQLException, IOException, InterruptedException {
    TableId table = outcome.finding().id();
    if (outcome.keys().isEmpty()) {
      requests.snapshot(List.of(table));
    } else {
      requests.reread(table, outcome.keys());
    }
    if (!requests.isCaptureUp()) {
      return outcome
          .noting("The repair has been asked for, and begins when capture is running.")
          .finding();
    }
    LOG.info("Repairing {}", table);
    Optional<Checkpoint> reached = requests.catchUp(List.of(table), requests::isCaptureUp);
    Instant deadline = Instant.now().plus(timeout.multipliedBy(10));
    if (reached.isEmpty()
        || !requests.awaitApplied(reached.get(), () -> Instant.now().isBefore(deadline))) {
      return outcome.noting("The repair has been asked for, and is not applied yet.").finding();
    }
    TableFinding after = check.run().finding();
    long repaired = Math.max(0, outcome.finding().differences() - after.differences());
    return after.with(repaired, after.note(), after.notCompared());
  }

  /** Only comparing every cell can clear a table. */
  private void post(TableFinding finding, VerifyLevel level) {
    String key = finding.id().key();
    boolean differs =
        finding.result() == Result.DIFFERENT
            && buffer.controlTopic().read(ControlEntry.APPLIED_TABLES).containsKey(key);
    if (differs || (level == VerifyLevel.CELLS && finding.result() == Result.EQUAL)) {
      long differences = differs ? Math.max(1, finding.differences()) : 0;
      VerifyVerdict verdict = new VerifyVerdict(Instant.now(), finding.rows(), differences);
      buffer.controlTopic().post(ControlEntry.VERDICTS, key, verdict);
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
    CaptureRequests asked = new CaptureRequests(buffer, "firn snapshot");
    SourceTable input = inspector.inputOf(table);
    if (inspector.hasOneWayKey(id)) {
      // Only so that a wrong condition is refused.
      inspector.scanKeys(table, input.key(), "(" + condition + "\n) AND FALSE", key -> {});
      asked.snapshot(List.of(id));
      return "all of it will be resynced, since steps hash or cast its key, or unroll its rows.";
    }
    ComparedTable whole =
        ComparisonBaseline.read(table, settings.tables().ruleFor(id), buffer, inspector).compared();
    if (whole == null || !whole.hasPlainKey() || !hasPresentRows(id)) {
      throw new SettingsException(
          "%s cannot be read in part: it has no key to find rows by, is a log, or is not in the warehouse yet. Leave --where out."
              .formatted(id));
    }
    ComparedTable compared = whole.keysOnly();
    Map<Object, Map<String, @Nullable Object>> keys = new LinkedHashMap<>();
    Consumer<Map<String, @Nullable Object>> collect =
        key -> {
          if (keys.size() <= CaptureRequests.MAX_KEYS) {
            keys.putIfAbsent(compared.identityOf(key), key);
          }
        };
    List<String> sourceKey =
        inspector.hasSteps(id)
            ? input.key()
            : compared.columns().stream().map(ComparedTable.ComparedColumn::name).toList();
    inspector.scanKeys(table, sourceKey, condition, collect);
    String caveat =
        new TargetTableReader(session, compared)
                .tryWhere(condition, row -> collect.accept(compared.keyOf(row)))
            ? ""
            : " Snowflake does not take the condition, so rows that only the warehouse has will stay; `firn verify --repair` removes them.";
    asked.reread(id, List.copyOf(keys.values()));
    return keys.size() > CaptureRequests.MAX_KEYS
        ? "so many rows match that all of it will be resynced."
        : "rows to be resynced: " + keys.size() + "." + caveat;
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
