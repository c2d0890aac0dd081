package dev.firn.source.mysql.snapshot;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.ListPartitions;
import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.TableReader.RowRange;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads tables beside the stream. */
public final class MySqlTableReader implements TableReader {

  private static final Duration READ_TIMEOUT = Duration.ofMinutes(2);
  private static final int FIRST_LIMIT = 64;
  private static final int MAX_GROWTH = 16;
  private static final int KEYS_PER_QUERY = 500;

  private final MySqlReadSession session;
  private final CommitVisibility commits;

  /** The weight of each table's rows so far, and how many to ask for at most. */
  private final Map<TableId, ChunkSizing> chunkSizings = new HashMap<>();

  private volatile @Nullable MySqlReadSession consistentReadSession;
  private volatile boolean closed;

  private record ChunkSizing(long rowBytes, long maxRows) {}

  public MySqlTableReader(SourceSettings settings) {
    this.session = new MySqlReadSession(settings, READ_TIMEOUT);
    this.commits = new CommitVisibility(session);
  }

  @Override
  public long estimateRows(SourceTable table) {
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
            .formatted(MySqlTableName.of(table.id()).sql(), least);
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
    return LockWaiterWatch.retrying(() -> readOnce(table, cursor, maxBytes));
  }

  private RowRange readOnce(SourceTable table, @Nullable String cursor, int maxBytes) {
    SnapshotProjection projection = new SnapshotProjection(session, table);
    KeysetPagination order = new KeysetPagination(session, table.key(), projection);
    ChunkSizing sizing = chunkSizings.getOrDefault(table.id(), new ChunkSizing(1, FIRST_LIMIT));
    int limit = (int) Math.max(1, Math.min(sizing.maxRows(), maxBytes / sizing.rowBytes()));
    Instant time = session.now();
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    Optional<String> next =
        session.read(
            table.id(),
            order.range(cursor, limit),
            result -> {
              while (result.next()) {
                rows.add(projection.read(result));
                if (rows.size() == limit || projection.bytesRead() >= maxBytes + maxBytes / 4L) {
                  return Optional.of(order.cursorAt(result));
                }
              }
              return Optional.empty();
            });
    if (!rows.isEmpty()) {
      chunkSizings.put(
          table.id(),
          new ChunkSizing(
              Math.max(1, projection.bytesRead() / rows.size()), (long) rows.size() * MAX_GROWTH));
    }
    return new RowRange(rows, next.orElse(null), time);
  }

  @Override
  public ConsistentRead openConsistentRead(SourceTable table) {
    MySqlReadSession own = new MySqlReadSession(session.settings(), READ_TIMEOUT);
    consistentReadSession = own;
    if (closed) {
      own.close();
    }
    try {
      return MySqlConsistentRead.open(session, own, table);
    } catch (RuntimeException e) {
      own.close();
      throw e;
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
      session.read(table.id(), order.lookup(some), projection::readAll).stream()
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
    MySqlReadSession own = consistentReadSession;
    if (own != null) {
      own.close();
    }
  }
}
