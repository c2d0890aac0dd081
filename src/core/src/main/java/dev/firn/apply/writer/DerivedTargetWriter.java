package dev.firn.apply.writer;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableAttempts;
import dev.firn.apply.round.TableHeldException;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Checkpoint;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.FormerDates;
import dev.firn.warehouse.layout.LongColumns;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.VarcharDecimals;
import dev.firn.warehouse.policy.TablePolicies;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps targets that are a query of their change log, so that Firn writes only their DDL. */
abstract class DerivedTargetWriter implements TargetWriter {
  final TargetResolver resolver;
  final AppliedStateCache appliedState;
  private final TargetKind kind;
  private final CaptureState capture;
  private final ApplySessionPool sessions;

  DerivedTargetWriter(
      TargetKind kind,
      CaptureState capture,
      ApplySessionPool sessions,
      TargetResolver resolver,
      AppliedStateCache appliedState) {
    this.kind = kind;
    this.capture = capture;
    this.sessions = sessions;
    this.resolver = resolver;
    this.appliedState = appliedState;
  }

  /** Returns how the table now stands, or null if it has not moved. Runs on any thread. */
  abstract @Nullable AppliedTable update(ApplySession session, Round round, TableState table)
      throws SQLException;

  @Override
  public Round write(Round round) throws SQLException {
    TableAttempts attempts = new TableAttempts(round);
    List<TableState> tables =
        round.members().stream().filter(table -> resolver.kind(table.table()) == kind).toList();
    Map<TableId, AppliedTable> moved =
        attempts.runAll(
            sessions, tables, resolver::target, (session, table) -> update(session, round, table));
    return attempts.round().withDerived(moved);
  }

  static AppliedTable reached(Checkpoint checkpoint, TableState table, TableLayout layout) {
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
      TablePolicies policies, ApplySession session, Round round, TableState table)
      throws SQLException {
    if (!policies.exist() || policies.areInherited(session)) {
      return;
    }
    TableId id = table.table();
    List<String> lost = List.of(policies.describe(session));
    TableHold shown = round.isResumed(id) ? round.earlierHold(id) : null;
    if (shown == null
        || shown.kind() != TableHold.Kind.POLICY_CONSENT
        || !shown.consentTo().equals(lost)) {
      String reason =
          "%s must be replaced, and would lose %s. Put policies on a view of your own. `firn resume %s` replaces it as it is."
              .formatted(policies.table(), lost.get(0), ShellQuoting.quote(id));
      throw new TableHeldException(
          TableHold.forConsent(TableHold.Kind.POLICY_CONSENT, table, lost, reason));
    }
  }

  /** The schemas that give the columns, oldest first, with the types that the target must keep. */
  List<TableSchema> lineage(ApplySession session, TableState table) throws SQLException {
    List<TableSchema> lineage = withoutDeclinedErasures(capture.lineage(table));
    TableId id = table.table();
    List<TableSchema> typed =
        FormerDates.mark(
            VarcharDecimals.mayBeInView(lineage)
                ? VarcharDecimals.keepInView(
                    lineage, resolver.target(id).describe(session), resolver.rule(id))
                : lineage);
    return LongColumns.mark(typed, appliedState.longColumns(id, typed.get(0).lineage()), null);
  }

  /** Where a person answered an upgrade's hold by changing the rule, the log has the values. */
  private static List<TableSchema> withoutDeclinedErasures(List<TableSchema> lineage) {
    Set<Integer> declined = new HashSet<>();
    lineage.stream()
        .map(TableSchema::erasure)
        .filter(ColumnErasure::needsConsent)
        .forEach(erasure -> declined.addAll(erasure.ids()));
    declined.removeAll(lineage.get(lineage.size() - 1).erasure().ids());
    return declined.isEmpty()
        ? lineage
        : lineage.stream().map(schema -> schema.with(schema.erasure().without(declined))).toList();
  }
}
