package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.Erasure;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Policies;
import dev.firn.warehouse.TargetKind;
import dev.firn.warehouse.TextDecimals;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps targets that are a query of their change log, so that Firn writes only their DDL. */
abstract class DerivedTargetWriter implements TargetWriter {
  final Destinations destinations;
  final Mirror mirror;
  private final TargetKind kind;
  private final CaptureState capture;
  private final Lanes lanes;

  DerivedTargetWriter(
      TargetKind kind,
      CaptureState capture,
      Lanes lanes,
      Destinations destinations,
      Mirror mirror) {
    this.kind = kind;
    this.capture = capture;
    this.lanes = lanes;
    this.destinations = destinations;
    this.mirror = mirror;
  }

  /** Returns how the table now stands, or null if it has not moved. Runs on any thread. */
  abstract @Nullable AppliedTable update(Session session, Round round, TableState table)
      throws SQLException;

  @Override
  public Round write(Round round) throws SQLException {
    TableAttempts attempts = new TableAttempts(round);
    List<TableState> tables =
        round.members().stream().filter(table -> destinations.kind(table.table()) == kind).toList();
    Map<TableId, AppliedTable> moved =
        attempts.runAll(
            lanes, tables, destinations::target, (session, table) -> update(session, round, table));
    return attempts.round().withDerived(moved);
  }

  static AppliedTable reached(Checkpoint checkpoint, TableState table, Layout layout) {
    return AppliedTable.unjudged(
        table.table(),
        layout.target().parts(),
        layout.columns(),
        checkpoint.seq(),
        table.records(),
        checkpoint.timeOf(table),
        0);
  }

  /** Replacing a target takes its policies off, which only a person may choose. */
  static void requireConsentToDrop(
      Policies policies, Session session, Round round, TableState table) throws SQLException {
    if (!policies.exist() || policies.areInherited(session)) {
      return;
    }
    TableId id = table.table();
    List<String> lost = List.of(policies.describe(session));
    Hold shown = round.isResumed(id) ? round.earlierHold(id) : null;
    if (shown == null
        || shown.kind() != Hold.Kind.POLICY_CONSENT
        || !shown.consentTo().equals(lost)) {
      String reason =
          "%s must be replaced, and would lose %s. Put policies on a view of your own. `firn resume %s` replaces it as it is."
              .formatted(policies.table(), lost.get(0), id);
      throw new TableHeldException(Hold.forConsent(Hold.Kind.POLICY_CONSENT, table, lost, reason));
    }
  }

  /** The schemas that give the columns, oldest first, with the types that the target must keep. */
  List<TableSchema> lineage(Session session, TableState table) throws SQLException {
    List<TableSchema> lineage = withoutDeclinedErasures(capture.lineage(table));
    TableId id = table.table();
    return TextDecimals.mayBeInView(lineage)
        ? TextDecimals.keepInView(
            lineage, destinations.target(id).describe(session), destinations.rule(id))
        : lineage;
  }

  /** Where a person answered an upgrade's hold by changing the rule, the log has the values. */
  private static List<TableSchema> withoutDeclinedErasures(List<TableSchema> lineage) {
    Set<Integer> declined = new HashSet<>();
    lineage.stream()
        .map(TableSchema::erasure)
        .filter(Erasure::needsConsent)
        .forEach(erasure -> declined.addAll(erasure.ids()));
    declined.removeAll(lineage.get(lineage.size() - 1).erasure().ids());
    return declined.isEmpty()
        ? lineage
        : lineage.stream().map(schema -> schema.with(schema.erasure().without(declined))).toList();
  }
}
