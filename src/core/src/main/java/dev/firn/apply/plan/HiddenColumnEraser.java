package dev.firn.apply.plan;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableAttempts;
import dev.firn.apply.round.TableHeldException;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.HoldCause;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.layout.HiddenValues;
import dev.firn.warehouse.layout.TableLayout;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Erases the values of columns that were hidden after they had been copied. A table of its own
 * loses the columns as the round migrates it, so this has the consent, the shards and the logs.
 */
public final class HiddenColumnEraser {
  private static final Logger LOG = LoggerFactory.getLogger(HiddenColumnEraser.class);

  private final CaptureState capture;
  private final ControlTopic controlTopic;
  private final ApplySession session;
  private final ApplyStateStore store;
  private final TargetResolver resolver;

  /** The tables whose change logs are to be erased from once their round has applied them. */
  private final Set<TableId> pending = new HashSet<>();

  /** The holds that a person has ended, in case their table is then held for something else. */
  private final Set<Map.Entry<TableId, HoldCause>> consents = new HashSet<>();

  public HiddenColumnEraser(
      CaptureState capture,
      ControlTopic controlTopic,
      ApplySession session,
      ApplyStateStore store,
      TargetResolver resolver) {
    this.capture = capture;
    this.controlTopic = controlTopic;
    this.session = session;
    this.store = store;
    this.resolver = resolver;
  }

  /** Before the table is planned, so that a shard's values go even if it then does not fit. */
  void begin(Round round, TableState table, long watermark) throws SQLException {
    TableId id = table.table();
    TableSchema schema = capture.schema(table);
    if (schema.erasure().names().isEmpty()) {
      return;
    }

    boolean merged = resolver.isMerged(id);
    TableWatermark stored = merged ? store.watermarkOf(id) : TableWatermark.NONE;
    TableLayout layout = stored.layout() != null ? stored.layout().boundTo(schema) : null;
    HiddenValues hidden = new HiddenValues(schema);
    List<String> columns = layout == null ? List.of() : hidden.columnsIn(layout);
    if (watermark >= schema.version()) {
      // The columns are dropped after the log is erased from, so a crash may have left both to do.
      if (!columns.isEmpty()) {
        pending.add(id);
      }
      return;
    }
    if (needsConsent(capture.lineage(table), watermark)) {
      if (!merged && watermark > 0 && !schema.erasure().ids().isEmpty()) {
        requireConsent(round, table, new TreeSet<>(schema.erasure().names()));
      } else if (layout != null && !columns.isEmpty() && !wereDropped(columns, layout, stored)) {
        requireConsent(round, table, columns);
      }
    }
    if (isDue(capture.lineage(table), watermark)) {
      pending.add(id);
    }
    if (!columns.isEmpty()) {
      LOG.info(
          "Erasing the values that {} had in {}, which are now hidden",
          id,
          String.join(", ", columns));
    }
    if (layout != null && layout.shard() != null && !columns.isEmpty()) {
      TableLayout present = layout.keeping(TableColumn.names(layout.target().describe(session)));
      if (!hidden.columnsIn(present).isEmpty()) {
        session.executeGuarded(layout.target(), 0, List.of(hidden.eraseFromShard(present)));
      }
      store.save(Map.of(id, stored.with(hidden.without(layout), stored.renames())));
    }
  }

  /** The end of another hold is no consent, since that one did not tell of the erasure. */
  private void requireConsent(Round round, TableState table, Collection<String> columns) {
    TableId id = table.table();
    String reason =
        "%s still has values of %s, which the rules or steps hide. An upgrade erases nothing unasked. To keep them, change the rule and restart. To erase them, run `firn resume %s`."
            .formatted(resolver.target(id), String.join(", ", columns), ShellQuoting.quote(id));
    TableHold hold = TableHold.forConsent(TableHold.Kind.ERASURE_CONSENT, table, columns, reason);
    AppliedTable shown =
        round.isResumed(id) ? controlTopic.get(ControlEntry.APPLIED_TABLES, id.key()) : null;
    if (shown != null && hold.cause().equals(shown.holdCause())) {
      consents.add(Map.entry(id, hold.cause()));
    }
    if (!consents.contains(Map.entry(id, hold.cause()))) {
      throw new TableHeldException(hold);
    }
  }

  /** By hand, which a stored layout learns only when its table is next migrated. */
  private boolean wereDropped(List<String> columns, TableLayout layout, TableWatermark stored)
      throws SQLException {
    List<String> existing = TableColumn.names(layout.target().describe(session));
    return !existing.isEmpty()
        && stored.renames().steps().isEmpty()
        && Collections.disjoint(existing, columns);
  }

  /** After the transaction, which may still have needed the hidden key of earlier changes. */
  public Round finish(Round round) throws SQLException {
    TableAttempts attempts = new TableAttempts(round);
    for (TableState table : round.members()) {
      if (pending.contains(table.table())) {
        attempts.run(table, () -> eraseTraces(table, round.plans().get(table.table())));
      }
    }
    return attempts.round();
  }

  private void eraseTraces(TableState table, @Nullable MergePlan plan) throws SQLException {
    HiddenValues hidden = new HiddenValues(capture.schema(table));
    Optional<String> fromLog =
        hidden.eraseFromLog(resolver.log(table.table()), capture.lineage(table));
    if (fromLog.isPresent()) {
      session.executeGuarded(
          resolver.logTable(table.table()), table.lastColumnId(), List.of(fromLog.get()));
    }
    TableSnapshot reread = table.baseline();
    if (plan != null && reread != null) {
      Optional<String> hashes = hidden.eraseRowHashes(plan.evolution().finished(), reread);
      if (hashes.isPresent()) {
        session.executeGuarded(plan.target(), 0, List.of(hashes.get()));
      }
    }
    pending.remove(table.table());
  }

  /** Whether an erasure after the watermark is one that an upgrade has found. */
  public static boolean needsConsent(List<TableSchema> lineage, long watermark) {
    return lineage.stream()
        .anyMatch(version -> version.version() > watermark && version.erasure().needsConsent());
  }

  /** Whether the last of the schemas hides values that were not hidden at the watermark. */
  public static boolean isDue(List<TableSchema> lineage, long watermark) {
    return !lineage.stream()
        .filter(version -> version.version() <= watermark)
        .reduce((older, newer) -> newer)
        .map(version -> version.erasure().ids())
        .orElse(Set.of())
        .containsAll(lineage.get(lineage.size() - 1).erasure().ids());
  }
}
