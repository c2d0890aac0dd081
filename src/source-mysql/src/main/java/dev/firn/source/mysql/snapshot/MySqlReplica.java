package dev.firn.source.mysql.snapshot;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.CheckupFinding;
import dev.firn.source.ReadReplica;
import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.admin.MySqlPrerequisites;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlGrants;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.connection.ReplicaStatus;
import dev.firn.source.mysql.connection.ServerDialect;
import dev.firn.source.mysql.log.BinlogDialect;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A direct replica, whose applied position is compared with the end of the primary's binlog. */
public final class MySqlReplica extends ReadReplica {
  /** A replica can commit a transaction a moment before its source does. */
  private static final Duration COMMIT_WAIT = Duration.ofSeconds(1);

  private final MySqlSession primary;
  private final MySqlSession replica;
  private final ServerDialect server;
  private final BinlogDialect binlog;
  private volatile String primaryId = "";
  private volatile @Nullable BinlogPosition replayed;

  public MySqlReplica(MySqlSession primary, MySqlSession replica) {
    super(replica.settings(), primary, replica);
    this.primary = primary;
    this.replica = replica;
    this.server = primary.dialect().server();
    this.binlog = primary.dialect().binlog();
  }

  @Override
  public boolean canHave(SourceTable table) {
    return table.feed() != SourceTable.RowImage.NONE;
  }

  @Override
  public Fence fence(List<SourceTable> tables) {
    primaryId = server.identity(primary);
    ReplicaStatus status = status(replica);
    BinlogPosition end = primary.binlogEnd();
    if (!end.hasReached(status.applied())) {
      throw refusal(
          "has diverged from the source: it is past the end of the source's binlog. Rebuild it.");
    }

    requireNoErrantGtids();
    for (SourceTable table : tables) {
      if (!status.replicates(MySqlTableName.of(table.id()))) {
        throw refusal(
            "has a replication filter that leaves out %s. Name a replica that has all selected tables."
                .formatted(table.id()));
      }
    }
    return () -> {
      if (!status(replica).applied().hasReached(end)) {
        return false;
      }
      requireNoErrantGtids();
      replayed = end;
      return true;
    };
  }

  private ReplicaStatus status(MySqlSession session) {
    ReplicaStatus status =
        ReplicaStatus.ofChannels(session).stream()
            .filter(channel -> channel.sourceId().equals(primaryId))
            .findFirst()
            .orElseThrow(
                () ->
                    refusal(
                        "does not replicate from the source: it is the primary, has been promoted, or follows another server. Name a direct replica, or remove the setting."));
    if (status.isStopped() && !ReplicaStatus.isReadOnly(session)) {
      throw refusal(
          "takes writes and has stopped replicating, as after a promotion. If it is still a true copy, set read_only = ON there, and START REPLICA.");
    }
    return status;
  }

  private void requireNoErrantGtids() {
    String executed = server.executedGtids(replica);
    // A replica may give GTIDs to the transactions of a source that has none.
    if (executed.isEmpty()
        || binlog.notExecuted(executed, primary).isEmpty()
        || server.executedGtids(primary).isEmpty()) {
      return;
    }
    TableReader.pause(COMMIT_WAIT);
    String errant = binlog.notExecuted(executed, primary);
    if (!errant.isEmpty()) {
      throw refusal(
          "has diverged from the source, which lacks its transactions %s. Rebuild it; or, if they changed no rows, commit empty transactions with those GTIDs on the primary."
              .formatted(errant));
    }
  }

  /** Before each read on the session. */
  ReplicaStatus requireReplayed(MySqlSession session) {
    ReplicaStatus status = status(session);
    if (!status.applied().hasReached(requireNonNull(replayed))) {
      throw wentBack();
    }
    return status;
  }

  /**
   * Which of a table's changes a snapshot has, while the locker keeps appliers off that table.
   *
   * @param hasTransactions whether the table's engine has
   */
  Predicate<ChangeOrigin> changesIn(
      MySqlSession snapshot, MySqlSession locker, boolean hasTransactions) {
    if (!server.identity(snapshot).equals(server.identity(locker))) {
      throw wentBack();
    }
    ReplicaStatus status = requireReplayed(snapshot);
    BinlogDialect.Gtids executed = binlog.gtids(server.executedGtids(snapshot));
    Optional<Predicate<ChangeOrigin>> exact =
        hasTransactions ? server.appliedIn(snapshot, status) : Optional.empty();
    BinlogPosition applied = status.applied();
    BinlogPosition received = status.received();
    return change -> {
      String transaction = requireNonNull(change.transaction());
      BinlogPosition start = BinlogPosition.parse(requireNonNull(change.position()));
      if (!start.hasReached(applied)) {
        return true;
      } else if (binlog.hasGtidSets() && binlog.isGtid(transaction)) {
        return executed.contains(transaction);
      } else if (start.hasReached(received)) {
        return false;
      } else if (exact.isPresent()) {
        return exact.get().test(change);
      }
      throw new SourceException(
          SourceException.Kind.GAVE_WAY,
          "The replica cannot tell whether a read has a change that it was applying. If that keeps happening, give the table a primary key, or run `firn doctor`.");
    };
  }

  @Override
  protected String whyBehind() {
    return status(replica).whyBehind();
  }

  @Override
  protected List<CheckupFinding> checkSettings(List<SourceTable> tables) {
    List<CheckupFinding> findings = new ArrayList<>();
    new MySqlPrerequisites(replica).grants().ifPresent(findings::add);
    if (!ReplicaStatus.isReadOnly(replica)) {
      findings.add(
          CheckupFinding.warning(
              "The replica takes writes, which snapshots would copy. On the replica, run:",
              server.persist("read_only", "ON")));
    }
    ReplicaStatus status = status(replica);
    if (!(binlog.hasGtidSets() && binlog.findsGtids(primary))
        && tables.stream().anyMatch(table -> table.key().isEmpty())
        && server.appliedIn(replica, status).isEmpty()) {
      findings.add(
          new CheckupFinding(
              false,
              "The snapshot of a busy table that has no key may keep starting over, unless the replica preserves the order of commits and shows how far it is. On the primary, run:",
              MySqlGrants.onApplierPositions(server, MySqlGrants.account(replica))));
    }
    return findings;
  }

  @Override
  public TableReader reader() {
    return new MySqlTableReader(replica.settings(), this);
  }

  @Override
  public SourceInspector inspector() {
    return new MySqlInspector(replica.settings(), this);
  }
}
