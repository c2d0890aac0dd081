package dev.firn.apply;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.firn.buffer.format.Format;
import dev.firn.change.NewerFormat;
import dev.firn.change.TableId;
import dev.firn.config.SettingsException;
import dev.firn.warehouse.Block;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Dml;
import dev.firn.warehouse.PolicyProbe;
import dev.firn.warehouse.StateTable;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.UnfitException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One source's rows of the {@link StateTable}. They are read once and then kept in memory, which is
 * safe because every write checks that no one else has written its rows since.
 */
final class StateStore {
  private static final int CHARACTERS_PER_STATEMENT = 200_000;

  /**
   * A table's row. Part of a stored format.
   *
   * @param group the name of its {@link Group}
   */
  record Entry(TableId table, Standing standing, Freshness freshness, @Nullable String group) {}

  /** A group's own row. Part of a stored format. */
  record Reached(@Nullable Instant sourceTime) {}

  /** No table is to blame, and what was stored is in doubt. */
  static final class WriteFailure extends SQLException {
    private static final long serialVersionUID = 1L;

    WriteFailure(SQLException cause) {
      super(cause);
    }
  }

  /**
   * What one transaction is to store.
   *
   * @param groupKey that of the group's row
   * @param isDue a condition that holds as long as no one has written since this process read
   */
  record Commit(
      List<Entry> changed, String groupKey, Reached reached, String isDue, List<Dml> writes) {}

  private record Stored(String key, int format, long revision, String detail) {}

  private final Session session;
  private final StateTable table;
  private final String source;
  private final Target fullName;
  private final Map<TableId, Entry> entries = new HashMap<>();
  private final Map<String, Reached> groups = new HashMap<>();
  private final Map<String, Long> revisions = new HashMap<>();
  private boolean loaded;

  StateStore(Session session, String database, String pipelineName, String source) {
    this.session = session;
    this.table = new StateTable(ChangeLog.schemaOf(pipelineName));
    this.source = source;
    this.fullName = new Target(database, table.schema(), StateTable.NAME);
  }

  boolean isLoaded() {
    return loaded;
  }

  /** Needs a warehouse. */
  void load() throws SQLException {
    forget();
    session.execute(table.create());
    try {
      read();
    } catch (RuntimeException unreadable) {
      // Where a policy is to blame, its error is the one to show.
      requireVisible();
      throw unreadable;
    }
    requireVisible();
  }

  /** Writing needs no such guard, since a hidden row fails the check of its revision. */
  private void requireVisible() throws SQLException {
    Optional<String> obstacle = PolicyProbe.obstacle(fullName, 0, session);
    if (obstacle.isPresent()) {
      throw new UnfitException(obstacle.get() + " No table is applied until then");
    }
  }

  private List<Stored> select(String sql) throws SQLException {
    return session.query(
        sql,
        found ->
            new Stored(found.getString(1), found.getInt(2), found.getLong(3), found.getString(4)));
  }

  private void read() throws SQLException {
    for (Stored row : select(table.select(source))) {
      if (row.format > StateTable.FORMAT) {
        throw new SettingsException(
            NewerFormat.refusal(
                table.schema() + "." + StateTable.NAME, row.format, StateTable.FORMAT));
      }

      revisions.put(row.key, row.revision);
      if (StateTable.isOfGroup(row.key)) {
        groups.put(row.key, Format.read(row.detail, Reached.class));
      } else {
        Entry entry = Format.read(row.detail, Entry.class);
        entries.put(entry.table, entry);
      }
    }
    loaded = true;
  }

  /** After any doubt about what was committed. */
  void forget() {
    loaded = false;
    entries.clear();
    groups.clear();
    revisions.clear();
  }

  Standing watermarkOf(TableId id) {
    return entry(id).standing;
  }

  Set<TableId> tables() {
    return Set.copyOf(entries.keySet());
  }

  /**
   * Stores watermarks in a transaction of their own, changed or not, unless a rival has written.
   */
  void save(Map<TableId, Standing> watermarks) throws SQLException {
    if (watermarks.isEmpty()) {
      return;
    }
    List<Entry> given = new ArrayList<>();
    watermarks.forEach(
        (id, standing) -> given.add(new Entry(id, standing, entry(id).freshness, entry(id).group)));
    String key = StateTable.groupKey(null);
    Commit commit = commit(given, key, groups.getOrDefault(key, new Reached(null)));
    try {
      Block.Stop stop = session.transact(commit.writes).orElse(null);
      if (stop != null) {
        throw OvertakenException.unlessFailed(stop);
      }
    } catch (SQLException e) {
      throw new WriteFailure(e);
    }
    committed(commit);
  }

  /** Leaves out the entries that are stored as they are, so that quiet tables cost nothing. */
  Commit prepare(List<Entry> given, Group group, Instant sourceTime) {
    return commit(
        given.stream().filter(entry -> !entry.equals(entries.get(entry.table))).toList(),
        StateTable.groupKey(group.name()),
        new Reached(sourceTime));
  }

  void committed(Commit commit) {
    revisions.merge(commit.groupKey, 1L, Long::sum);
    groups.put(commit.groupKey, commit.reached);
    for (Entry entry : commit.changed) {
      revisions.merge(entry.table.key(), 1L, Long::sum);
      entries.put(entry.table, entry);
    }
  }

  /** Whether a task has committed it yet. */
  boolean finds(Commit commit) throws SQLException {
    long before = revision(commit.groupKey);
    if (session.queryOne(table.selectRevision(source, commit.groupKey), row -> row.getLong(1))
        == before) {
      return false;
    }
    Map<String, String> details = new HashMap<>(Map.of(commit.groupKey, json(commit.reached)));
    commit.changed.forEach(entry -> details.put(entry.table.key(), json(entry)));
    List<Stored> rows = select(table.select(source, details.keySet()));
    if (rows.size() != details.size()
        || !rows.stream()
            .allMatch(
                row ->
                    row.revision == revision(row.key) + 1
                        && row.detail.equals(details.get(row.key)))) {
      throw new OvertakenException();
    }
    committed(commit);
    return true;
  }

  private Commit commit(List<Entry> changed, String groupKey, Reached reached) {
    List<StateTable.Row> rows = new ArrayList<>();
    rows.add(
        new StateTable.Row(
            groupKey,
            revision(groupKey),
            null,
            null,
            null,
            null,
            false,
            reached.sourceTime,
            json(reached)));
    changed.forEach(entry -> rows.add(row(entry)));
    String isDue = "(" + table.selectRevision(source, groupKey) + ") = " + revision(groupKey);
    return new Commit(changed, groupKey, reached, isDue, writes(rows));
  }

  /** In parts, since Snowflake advises against statements of more than 1 MB. */
  private List<Dml> writes(List<StateTable.Row> rows) {
    List<Dml> writes = new ArrayList<>();
    int start = 0;
    while (start < rows.size()) {
      int end = start;
      for (int length = 0; end < rows.size() && length < CHARACTERS_PER_STATEMENT; end++) {
        length += rows.get(end).detail().length();
      }
      writes.add(table.write(source, rows.subList(start, end)));
      start = end;
    }
    return writes;
  }

  private long revision(String key) {
    return revisions.getOrDefault(key, 0L);
  }

  private Entry entry(TableId id) {
    Entry entry = entries.get(id);
    return entry != null ? entry : new Entry(id, Standing.NONE, Freshness.LOADING, null);
  }

  private StateTable.Row row(Entry entry) {
    Freshness shown = entry.freshness;
    return new StateTable.Row(
        entry.table.key(),
        revision(entry.table.key()),
        entry.table.toString(),
        shown.target(),
        shown.state(),
        shown.note(),
        shown.moves(),
        shown.sourceTime(),
        json(entry));
  }

  private static String json(Object value) {
    try {
      return Format.JSON.writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
