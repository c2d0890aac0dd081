package dev.firn.apply.state;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.NewerFormat;
import dev.firn.change.TableId;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.ApplyStateTable.Row;
import dev.firn.warehouse.ScriptingBlock;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.policy.PolicyProbe;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.commons.lang3.function.Failable;
import org.jspecify.annotations.Nullable;

/**
 * One source's rows of the {@link ApplyStateTable}. They are read once and then kept in memory,
 * which is safe because every write checks that no one else has written its rows since.
 */
public final class ApplyStateStore {
  private static final int CHARACTERS_PER_STATEMENT = 200_000;

  /**
   * A table's row. Part of a stored format.
   *
   * @param standing its watermark, under the name that the format has for it
   * @param group the name of its {@link ApplyGroup}
   */
  public record TableRow(
      TableId table, TableWatermark standing, TableFreshness freshness, @Nullable String group) {}

  /** A group's own row. Part of a stored format. */
  record GroupRow(@Nullable Instant sourceTime) {}

  /** No table is to blame, and what was stored is in doubt. */
  public static final class StateWriteException extends SQLException {
    private static final long serialVersionUID = 1L;

    StateWriteException(SQLException cause) {
      super(cause);
    }
  }

  /**
   * What one transaction is to store.
   *
   * @param groupKeys those of its groups' rows
   * @param isDue a condition that holds as long as no one has written since this process read
   */
  public record StateCommit(
      List<TableRow> changed,
      List<String> groupKeys,
      GroupRow reached,
      String isDue,
      List<TransactionStep> writes) {}

  private record StoredRow(String key, int format, long revision, String detail) {}

  private final ApplySession session;
  private final ApplyStateTable table;

  private final QualifiedName fullName;
  private final Map<TableId, TableRow> entries = new HashMap<>();
  private final Map<String, GroupRow> groups = new HashMap<>();
  private final Map<String, Long> revisions = new HashMap<>();
  private boolean loaded;

  public ApplyStateStore(
      ApplySession session, String database, String pipelineName, String source) {
    this.session = session;
    this.table = new ApplyStateTable(ChangeLog.schemaOf(pipelineName), source);

    this.fullName = new QualifiedName(database, table.schema(), ApplyStateTable.NAME);
  }

  public QualifiedName name() {
    return fullName;
  }

  public boolean isLoaded() {
    return loaded;
  }

  /** Needs a warehouse. */
  public void load() throws SQLException {
    invalidate();
    StateTables.create(session, fullName.database(), table);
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
      throw new TargetMismatchException(obstacle.get() + " No table is applied until then");
    }
  }

  private List<StoredRow> select(String sql) throws SQLException {
    return session.query(
        sql,
        found ->
            new StoredRow(
                found.getString(1), found.getInt(2), found.getLong(3), found.getString(4)));
  }

  private void read() throws SQLException {
    for (StoredRow row : select(table.select())) {
      if (row.format > ApplyStateTable.FORMAT) {
        throw new SettingsException(
            NewerFormat.refusal(
                table.schema() + "." + ApplyStateTable.NAME, row.format, ApplyStateTable.FORMAT));
      }

      revisions.put(row.key, row.revision);
      if (ApplyStateTable.isOfGroup(row.key)) {
        groups.put(row.key, RecordFormat.read(row.detail, GroupRow.class));
      } else {
        TableRow entry = RecordFormat.read(row.detail, TableRow.class);
        entries.put(entry.table, entry);
      }
    }
    loaded = true;
  }

  /** After any doubt about what was committed. */
  public void invalidate() {
    loaded = false;
    entries.clear();
    groups.clear();
    revisions.clear();
  }

  public TableWatermark watermarkOf(TableId id) {
    return entry(id).standing;
  }

  /** The rows of every source's shards, as they are now. */
  public List<TableRow> readAllShards() throws SQLException {
    return session.query(
        table.selectShards(), found -> RecordFormat.read(found.getString(1), TableRow.class));
  }

  public Set<TableId> tables() {
    return Set.copyOf(entries.keySet());
  }

  /**
   * Stores watermarks in a transaction of their own, changed or not, unless a rival has written.
   */
  public void save(Map<TableId, TableWatermark> watermarks) throws SQLException {
    if (watermarks.isEmpty()) {
      return;
    }
    List<TableRow> given = new ArrayList<>();
    watermarks.forEach(
        (id, next) -> given.add(new TableRow(id, next, entry(id).freshness, entry(id).group)));
    String key = ApplyStateTable.groupKey(null);
    StateCommit commit = commit(given, List.of(key), groups.getOrDefault(key, new GroupRow(null)));
    try {
      ScriptingBlock.Stop stop = session.transact(commit.writes).orElse(null);
      if (stop != null) {
        throw ConcurrentApplyException.unlessFailed(stop);
      }
    } catch (SQLException e) {
      throw new StateWriteException(e);
    }
    committed(commit);
  }

  /** Leaves out the entries that are stored as they are, so that quiet tables cost nothing. */
  public StateCommit prepare(List<TableRow> given, List<ApplyGroup> moved, Instant sourceTime) {
    return commit(
        given.stream().filter(entry -> !entry.equals(entries.get(entry.table))).toList(),
        moved.stream().map(group -> ApplyStateTable.groupKey(group.name())).toList(),
        new GroupRow(sourceTime));
  }

  public void committed(StateCommit commit) {
    for (String key : commit.groupKeys) {
      revisions.merge(key, 1L, Long::sum);
      groups.put(key, commit.reached);
    }
    for (TableRow entry : commit.changed) {
      revisions.merge(entry.table.key(), 1L, Long::sum);
      entries.put(entry.table, entry);
    }
  }

  /** Whether a task has committed it yet. */
  public boolean isCommitted(StateCommit commit) throws SQLException {
    String first = commit.groupKeys.get(0);
    if (session.queryOne(table.selectRevision(first), row -> row.getLong(1)) == revision(first)) {
      return false;
    }
    Map<String, String> details = new HashMap<>();
    commit.groupKeys.forEach(key -> details.put(key, json(commit.reached)));
    commit.changed.forEach(entry -> details.put(entry.table.key(), json(entry)));
    List<StoredRow> rows = select(table.select(details.keySet()));
    Predicate<StoredRow> isOurs =
        row -> row.revision == revision(row.key) + 1 && row.detail.equals(details.get(row.key));
    if (rows.size() != details.size() || !rows.stream().allMatch(isOurs)) {
      throw new ConcurrentApplyException();
    }
    committed(commit);
    return true;
  }

  /** Whether another process has applied changes to the table since this one did. */
  public boolean isWrittenByAnother(TableId id) throws SQLException {
    return session.queryOne(table.selectRevision(id.key()), row -> row.getLong(1))
        != revision(id.key());
  }

  private StateCommit commit(List<TableRow> changed, List<String> groupKeys, GroupRow reached) {
    List<Row> rows = new ArrayList<>();
    for (String key : groupKeys) {
      rows.add(
          new Row(
              key,
              revision(key),
              null,
              null,
              null,
              null,
              false,
              reached.sourceTime,
              json(reached)));
    }
    changed.forEach(entry -> rows.add(row(entry)));
    String first = groupKeys.get(0);
    String isDue = "(" + table.selectRevision(first) + ") = " + revision(first);
    return new StateCommit(changed, groupKeys, reached, isDue, writes(rows));
  }

  /** In parts, since Snowflake advises against statements of more than 1 MB. */
  private List<TransactionStep> writes(List<Row> rows) {
    List<TransactionStep> writes = new ArrayList<>();
    int start = 0;
    while (start < rows.size()) {
      int end = start;
      for (int length = 0; end < rows.size() && length < CHARACTERS_PER_STATEMENT; end++) {
        length += rows.get(end).detail().length();
      }
      writes.add(table.write(rows.subList(start, end)));
      start = end;
    }
    return writes;
  }

  private long revision(String key) {
    return revisions.getOrDefault(key, 0L);
  }

  private TableRow entry(TableId id) {
    TableRow entry = entries.get(id);
    return entry != null
        ? entry
        : new TableRow(id, TableWatermark.NONE, TableFreshness.LOADING, null);
  }

  private Row row(TableRow entry) {
    TableFreshness shown = entry.freshness;
    return new Row(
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
    return Failable.get(() -> RecordFormat.JSON.writeValueAsString(value));
  }
}
