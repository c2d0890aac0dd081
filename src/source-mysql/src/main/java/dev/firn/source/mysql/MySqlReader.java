package dev.firn.source.mysql;

import dev.firn.change.Batches;
import dev.firn.change.Origin;
import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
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
final class MySqlReader implements TableReader {

  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final int FIRST_LIMIT = 64;
  private static final int MOST_GROWTH = 16;
  private static final int KEYS_PER_QUERY = 500;

  private final ReadSession session;
  private final Commits commits;

  /** The weight of each table's rows so far, and how many to ask for at most. */
  private final Map<TableId, Pace> paces = new HashMap<>();

  private volatile @Nullable ReadSession frozen;
  private volatile boolean closed;

  private record Pace(long rowBytes, long mostRows) {}

  MySqlReader(SourceSettings settings) {
    this.session = new ReadSession(settings, PATIENCE);
    this.commits = new Commits(session);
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

  /** A transaction reaches the binlog only as it commits, so an open one is still to come. */
  @Override
  public boolean awaitWriters(SourceTable table) {
    return commits.await(TableName.of(table.id()));
  }

  @Override
  public void awaitVisible(SourceTable table, Collection<Origin> changes) {
    commits.awaitVisible(TableName.of(table.id()), changes);
  }

  @Override
  public Range read(SourceTable table, @Nullable String cursor, int maxBytes) {
    return LockWaiterWatch.retrying(() -> readOnce(table, cursor, maxBytes));
  }

  private Range readOnce(SourceTable table, @Nullable String cursor, int maxBytes) {
    Projection projection = new Projection(session, table);
    KeyOrder order = new KeyOrder(session, TableName.of(table.id()), table.key(), projection);
    Pace pace = paces.getOrDefault(table.id(), new Pace(1, FIRST_LIMIT));
    int limit = (int) Math.max(1, Math.min(pace.mostRows(), maxBytes / pace.rowBytes()));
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
      paces.put(
          table.id(),
          new Pace(
              Math.max(1, projection.bytesRead() / rows.size()), (long) rows.size() * MOST_GROWTH));
    }
    return new Range(rows, next.orElse(null), time);
  }

  @Override
  public FrozenTable freeze(SourceTable table) {
    ReadSession own = new ReadSession(session.settings(), PATIENCE);
    frozen = own;
    if (closed) {
      own.close();
    }
    try {
      return FrozenRead.open(session, own, table);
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
    Projection projection = new Projection(session, table);
    KeyOrder order = new KeyOrder(session, TableName.of(table.id()), names, projection);
    List<Map<String, @Nullable Object>> distinct = keys.stream().distinct().toList();
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    for (List<Map<String, @Nullable Object>> some : Batches.of(distinct, KEYS_PER_QUERY)) {
      Set<List<String>> wanted =
          some.stream().map(key -> spelling(key, names)).collect(Collectors.toSet());
      // To the server 'a' may be 'A' or 'a ', but downstream they are other keys.
      session.read(table.id(), order.lookup(some), projection::readAll).stream()
          .filter(row -> !row.keySet().containsAll(names) || wanted.contains(spelling(row, names)))
          .forEach(rows::add);
    }
    return rows;
  }

  private static List<String> spelling(Map<String, @Nullable Object> row, List<String> names) {
    return names.stream().map(name -> String.valueOf(row.get(name))).toList();
  }

  @Override
  public void close() {
    closed = true;
    session.close();
    ReadSession own = frozen;
    if (own != null) {
      own.close();
    }
  }
}
