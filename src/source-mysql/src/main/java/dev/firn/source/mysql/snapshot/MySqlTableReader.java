package dev.firn.source.mysql.snapshot;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.ListPartitions;
import dev.firn.change.RowSink;
import dev.firn.config.SourceSettings;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.TableReader.RowRange;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Reads tables beside the stream. */
public final class MySqlTableReader implements TableReader {

  private static final Duration READ_TIMEOUT = Duration.ofMinutes(2);
  private static final int KEYS_PER_QUERY = 500;

  private final MySqlReadSession session;
  private final CommitVisibility commits;

  private final List<MySqlReadSession> consistentReadSessions = new CopyOnWriteArrayList<>();

  private @Nullable KeyRangeReader ranges;
  private volatile boolean closed;

  public MySqlTableReader(SourceSettings settings) {
    this(settings, null);
  }

  MySqlTableReader(SourceSettings settings, @Nullable MySqlReplica replica) {
    this.session = new MySqlReadSession(settings, READ_TIMEOUT, replica);
    this.commits = new CommitVisibility(session);
  }

  @Override
  public long estimateRows(SourceTable table) {
    List<String> partitions = PartitionSelection.names(session, table);
    if (partitions.size() == 1) {
      return session.number(
          "SELECT SUM(TABLE_ROWS) FROM information_schema.PARTITIONS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND PARTITION_NAME = ?",
          table.id().schema(),
          table.id().table(),
          partitions.get(0));
    }
    return session
        .queryFirst(
            "SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ?",
            row -> row.getLong(1),
            table.id().schema(),
            table.id().table())
        .orElse(0L);
  }

  @Override
  public boolean hasRows(SourceTable table, int least) {
    String count =
        "SELECT COUNT(*) FROM (SELECT 1 FROM %s LIMIT %s) r"
            .formatted(PartitionSelection.from(session, table), least);
    return LockWaiterWatch.retrying(
        () ->
            session.read(table.id(), count, result -> result.next() && result.getLong(1) >= least));
  }

  /** A transaction reaches the binlog only as it commits, so an open one is still to come. */
  @Override
  public boolean awaitWriters(SourceTable table) {
    return commits.await(MySqlTableName.of(table.id()));
  }

  @Override
  public void awaitVisible(SourceTable table, Collection<ChangeOrigin> changes) {
    commits.awaitVisible(MySqlTableName.of(table.id()), changes);
  }

  @Override
  public RowRange read(SourceTable table, @Nullable String cursor, int maxBytes) {
    return RowMapSink.collect(table, sink -> read(table, cursor, maxBytes, sink));
  }

  @Override
  public RangeEnd read(SourceTable table, @Nullable String cursor, int maxBytes, RowSink sink) {
    return LockWaiterWatch.retrying(
        () -> {
          sink.clear();
          List<String> partitions = PartitionSelection.names(session, table);
          if (ranges == null || !ranges.isCurrentFor(table)) {
            ranges = new KeyRangeReader(session, table);
          }
          RangeEnd end = ranges.read(cursor, maxBytes, sink);
          if (!partitions.equals(PartitionSelection.names(session, table))) {
            // The partition's rows may have moved to others before they were read.
            throw SnapshotProjection.changed(MySqlTableName.of(table.id()));
          }
          return end;
        });
  }

  @Override
  public List<String> split(SourceTable table, int parts, int leastBytes) {
    if (table.part() != null) {
      return List.of();
    }
    return LockWaiterWatch.retrying(
        () -> new KeyRangeSplitter(session, table).split(parts, leastBytes));
  }

  @Override
  public ConsistentRead openConsistentRead(SourceTable table) {
    return openConsistentRead(table, 1, 0).get(0);
  }

  @Override
  public List<ConsistentRead> openConsistentRead(SourceTable table, int parts, int leastBytes) {
    consistentReadSessions.clear();
    try {
      TablePartitions partitions = new TablePartitions(session, table, parts);
      connect(partitions.worthwhileParts(leastBytes));
      List<String> clauses = partitions.clauses(consistentReadSessions.size());
      List<MySqlConsistentRead.Part> each = new ArrayList<>();
      for (String clause : clauses) {
        MySqlReadSession own = consistentReadSessions.get(each.size());
        each.add(new MySqlConsistentRead.Part(own, new SnapshotProjection(own, table), clause));
      }
      return MySqlConsistentRead.open(session, table, each, partitions::requireUnchanged);
    } catch (RuntimeException e) {
      consistentReadSessions.forEach(MySqlReadSession::close);
      throw e;
    }
  }

  /** Before the lock is taken. A server may allow fewer connections, and then those will do. */
  private void connect(int sessions) {
    for (int i = 0; i < sessions; i++) {
      MySqlReadSession own =
          new MySqlReadSession(session.settings(), READ_TIMEOUT, session.replica);
      consistentReadSessions.add(own);
      if (closed) {
        own.close();
      }
      try {
        if (sessions == 1) {
          own.connection();
        } else {
          own.connectBoth();
        }
      } catch (SourceException e) {
        if (i == 0) {
          throw e;
        }
        LoggerFactory.getLogger(MySqlTableReader.class).debug("No further reader", e);
        consistentReadSessions.remove(own);
        own.close();
        return;
      }
    }
  }

  @Override
  public List<Map<String, @Nullable Object>> readByKey(
      SourceTable table, List<Map<String, @Nullable Object>> keys) {
    return keys.isEmpty() ? List.of() : LockWaiterWatch.retrying(() -> lookUp(table, keys));
  }

  private List<Map<String, @Nullable Object>> lookUp(
      SourceTable table, List<Map<String, @Nullable Object>> keys) {
    List<String> names = List.copyOf(keys.get(0).keySet());
    SnapshotProjection projection = new SnapshotProjection(session, table);
    KeysetPagination order = new KeysetPagination(session, names, projection);
    List<Map<String, @Nullable Object>> distinct = keys.stream().distinct().toList();
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    for (List<Map<String, @Nullable Object>> some : ListPartitions.of(distinct, KEYS_PER_QUERY)) {
      Set<List<String>> wanted =
          some.stream().map(key -> keyText(key, names)).collect(Collectors.toSet());
      // To the server 'a' may be 'A' or 'a ', but downstream they are other keys.
      RowMapSink found = new RowMapSink(table);
      session
          .readRows(
              table.id(),
              order.lookup(some),
              result -> {
                while (result.next()) {
                  projection.copy(result.row(), found);
                }
                return found.rows();
              })
          .stream()
          .filter(row -> !row.keySet().containsAll(names) || wanted.contains(keyText(row, names)))
          .forEach(rows::add);
    }
    return rows;
  }

  private static List<String> keyText(Map<String, @Nullable Object> row, List<String> names) {
    return names.stream().map(name -> String.valueOf(row.get(name))).toList();
  }

  @Override
  public void close() {
    closed = true;
    session.close();
    consistentReadSessions.forEach(MySqlReadSession::close);
  }
}
