package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.HoldCause;
import dev.firn.buffer.state.Section;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.warehouse.Block;
import dev.firn.warehouse.Dml;
import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.HiddenValues;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Policies;
import dev.firn.warehouse.PolicyProbe;
import dev.firn.warehouse.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Erases the values of columns that were hidden after they had been copied. A table of its own
 * loses the columns as the round reshapes it, so this has the consent, the shards and the logs.
 */
final class HiddenColumnEraser {
  private static final Logger LOG = LoggerFactory.getLogger(HiddenColumnEraser.class);

  private final CaptureState capture;
  private final Board board;
  private final Session session;
  private final StateStore store;
  private final Destinations destinations;

  /** The tables whose change logs are to be erased from once their round has applied them. */
  private final Set<TableId> pending = new HashSet<>();

  /** The holds that a person has ended, in case their table is then held for something else. */
  private final Set<Map.Entry<TableId, HoldCause>> consents = new HashSet<>();

  HiddenColumnEraser(
      CaptureState capture,
      Board board,
      Session session,
      StateStore store,
      Destinations destinations) {
    this.capture = capture;
    this.board = board;
    this.session = session;
    this.store = store;
    this.destinations = destinations;
  }

  /** Before the table is planned, so that a shard's values go even if it then does not fit. */
  void begin(Round round, TableState table, long watermark) throws SQLException {
    TableId id = table.table();
    TableSchema schema = capture.schema(table);
    if (schema.erasure().names().isEmpty()) {
      return;
    }

    boolean merged = destinations.isMerged(id);
    Standing standing = merged ? store.watermarkOf(id) : Standing.NONE;
    Layout layout = standing.layout() != null ? standing.layout().boundTo(schema) : null;
    HiddenValues hidden = new HiddenValues(schema);
    List<String> columns = layout == null ? List.of() : hidden.columnsIn(layout);
    if (watermark >= schema.version()) {
      // The columns are dropped after the log is erased from, so a crash may have left both to do.
      if (!columns.isEmpty()) {
        pending.add(id);
      }
      return;
    }
    if (capture.lineage(table).stream()
        .anyMatch(version -> version.version() > watermark && version.erasure().needsConsent())) {
      if (!merged && watermark > 0 && !schema.erasure().ids().isEmpty()) {
        requireConsent(round, table, new TreeSet<>(schema.erasure().names()));
      } else if (layout != null && !columns.isEmpty() && !wereDropped(columns, layout, standing)) {
        requireConsent(round, table, columns);
      }
    }
    if (!erasedAt(watermark, table).containsAll(schema.erasure().ids())) {
      pending.add(id);
    }
    if (!columns.isEmpty()) {
      LOG.info(
          "Erasing the values that {} had in {}, which are now hidden",
          id,
          String.join(", ", columns));
    }
    if (layout != null && layout.shard() != null && !columns.isEmpty()) {
      Layout present = layout.keeping(ExistingColumn.names(layout.target().describe(session)));
      if (!hidden.columnsIn(present).isEmpty()) {
        executeGuarded(layout.target(), 0, hidden.eraseFromShard(present));
      }
      store.save(Map.of(id, standing.with(hidden.without(layout), standing.renames())));
    }
  }

  /** The end of another hold is no consent, since that one did not tell of the erasure. */
  private void requireConsent(Round round, TableState table, Collection<String> columns) {
    TableId id = table.table();
    String reason =
        "%s still has values of %s, which the rules or steps hide. An upgrade erases nothing unasked. To keep them, change the rule and restart. To erase them, run `firn resume %s`."
            .formatted(destinations.target(id), String.join(", ", columns), id);
    Hold hold = Hold.forConsent(Hold.Kind.ERASURE_CONSENT, table, columns, reason);
    AppliedTable shown = round.isResumed(id) ? board.get(Section.APPLIED_TABLES, id.key()) : null;
    if (shown != null && hold.cause().equals(shown.holdCause())) {
      consents.add(Map.entry(id, hold.cause()));
    }
    if (!consents.contains(Map.entry(id, hold.cause()))) {
      throw new TableHeldException(hold);
    }
  }

  /** By hand, which a stored layout learns only when its table is next reshaped. */
  private boolean wereDropped(List<String> columns, Layout layout, Standing standing)
      throws SQLException {
    List<String> existing = ExistingColumn.names(layout.target().describe(session));
    return !existing.isEmpty()
        && standing.renames().steps().isEmpty()
        && Collections.disjoint(existing, columns);
  }

  /** After the transaction, which may still have needed the hidden key of earlier changes. */
  Round finish(Round round) throws SQLException {
    TableAttempts attempts = new TableAttempts(round);
    for (TableState table : round.members()) {
      if (pending.contains(table.table())) {
        attempts.run(table, () -> eraseTraces(table, round.plans().get(table.table())));
      }
    }
    return attempts.round();
  }

  private void eraseTraces(TableState table, @Nullable Plan plan) throws SQLException {
    HiddenValues hidden = new HiddenValues(capture.schema(table));
    Optional<String> fromLog =
        hidden.eraseFromLog(destinations.log(table.table()), capture.lineage(table));
    if (fromLog.isPresent()) {
      executeGuarded(destinations.logTable(table.table()), table.lastColumnId(), fromLog.get());
    }
    Snapshot reread = table.baseline();
    if (plan != null && reread != null) {
      Optional<String> hashes = hidden.eraseRowHashes(plan.evolution().finished(), reread);
      if (hashes.isPresent()) {
        executeGuarded(plan.target(), 0, hashes.get());
      }
    }
    pending.remove(table.table());
  }

  /**
   * In a transaction of its own, which proves that no policy hid a row or a value from it.
   *
   * @param read the one table or change log that it reads
   * @param cells for a change log, the highest id of its source's columns; otherwise 0
   */
  private void executeGuarded(Target read, int cells, String statement) throws SQLException {
    Policies policies = Policies.onTable(read, session);
    List<Dml> guarded = new ArrayList<>(List.of(new Dml(statement, null)));
    if (policies.exist()) {
      guarded.add(0, PolicyProbe.allRowsShow(read));
      guarded.addAll(PolicyProbe.valuesShow(read, read.describe(session), cells));
    }
    if (policies.listed() != null) {
      guarded.add(Policies.unchanged(List.of(policies)));
    }
    Block.Stop stop = session.transact(guarded).orElse(null);
    if (stop != null) {
      String obstacle =
          PolicyProbe.obstacle(read, cells, session)
              .orElse("The policies on " + read + " have changed");
      throw Objects.requireNonNullElse(stop.failure(), new SQLException(obstacle));
    }
  }

  private Set<Integer> erasedAt(long watermark, TableState table) {
    return capture.lineage(table).stream()
        .filter(version -> version.version() <= watermark)
        .reduce((older, newer) -> newer)
        .map(version -> version.erasure().ids())
        .orElse(Set.of());
  }
}
