package dev.firn.warehouse.merge;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.firn.change.Op;
import dev.firn.change.TableSnapshot;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.LayoutEvolution;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import dev.firn.warehouse.layout.TypeConversion;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The statements that apply a window to a table. They belong in one transaction, in this order. */
public final class TableDml {

  private final ChangeLog log;
  private final TableLayout before;
  private final TableLayout layout;
  private final List<TransactionStep> statements = new ArrayList<>();
  private boolean empty;

  /** Whether the table has the rows of the snapshot with which the changes begin. */
  private boolean hasSnapshotRows;

  /** How many of the statements come before the first that takes changes from the log. */
  private int prepared;

  /**
   * A table's statements. {@link CascadeExpansion} belongs between the two parts.
   *
   * @param preparation after which the table has its rows as they were before the log's changes
   */
  public record Statements(List<TransactionStep> preparation, List<TransactionStep> changes) {
    public boolean isEmpty() {
      return preparation.isEmpty() && changes.isEmpty();
    }
  }

  private TableDml(ChangeLog log, LayoutEvolution evolution, boolean empty) {
    this.log = log;
    this.before = evolution.prepared();
    this.layout = evolution.merged();
    this.empty = empty;
  }

  public static Statements of(ChangeLog log, LayoutEvolution evolution, ApplyWindow window) {
    TableDml dml = new TableDml(log, evolution, window.intoEmpty() || window.staged() != null);
    if (evolution.merged().shard() != null && !evolution.replacements().isEmpty()) {
      dml.moveValues(evolution.replacements());
    }
    return dml.write(window);
  }

  private Statements write(ApplyWindow window) {
    TableSnapshot sweep = window.sweep();
    boolean rekeyed = !before.key().sameAs(layout.key());
    renameOverflows();
    TypeConversion.in(before)
        .forEach(conversion -> conversion.copy(layout.target()).ifPresent(this::add));
    prepared = statements.size();
    if (window.past() != null) {
      apply(layout.with(before.key()), window.past(), false, KeyStatistics.UNKNOWN);
    }
    boolean hadRows = !empty;
    String time =
        sweep == null
            ? "NULL"
            : rekeyed ? firstRead(window.changes(), sweep) : SnowflakeTypes.literal(sweep.time());
    if (rekeyed && hadRows && !layout.key().wholeRow()) {
      removeRowsThatShareAKey(time);
    } else if (hadRows
        && layout.mode() == TableMode.SOFT_DELETE
        && !before.key().carriesOverTo(layout.key())) {
      // A copy whose hash stayed the same would be overwritten, and pass for another's counterpart.
      add(
          "UPDATE %s %s WHERE %s"
              .formatted(layout.target().sql(), KeyChangeSweep.SET_ASIDE, layout.liveRow("")));
    }
    boolean startsWithSnapshot = sweep != null && sweep.startSeq() == window.changes().after();
    if (window.staged() != null) {
      insertStaged(window.changes(), window.staged());
      prepared = statements.size();
    }
    apply(layout, window.changes(), startsWithSnapshot, window.keys());
    if (sweep != null && hadRows && rekeyed && layout.mode() == TableMode.SOFT_DELETE) {
      new KeyChangeSweep(before, layout, sweep.startSeq())
          .statements(SnowflakeTypes.literal(sweep.time()))
          .forEach(this::add);
    } else if (sweep != null && hadRows) {
      long start = sweep.startSeq();
      add(BulkEffect.removal(layout, " AND " + BulkSql.untouchedSince(start), start, "'d'", time));
    }
    return new Statements(
        statements.subList(0, prepared), statements.subList(prepared, statements.size()));
  }

  private void insertStaged(ChangeLogRange range, StagedRows staged) {
    MergeSource changes = MergeSource.of(log, layout, range, range.after(), KeyStatistics.UNKNOWN);
    statements.addAll(StagedInsert.of(log, changes, range, staged));
    empty = false;
    hasSnapshotRows = true;
  }

  private void renameOverflows() {
    Map<Integer, TargetColumn> stored = new LinkedHashMap<>();
    before.slots().stream()
        .filter(slot -> slot.overflowKey() != null)
        .forEach(slot -> stored.put(slot.id(), slot));
    TypeConversion.in(before)
        .forEach(conversion -> stored.put(conversion.to().id(), conversion.from()));
    List<TargetColumn> slots =
        layout.slots().stream().filter(slot -> stored.containsKey(slot.id())).toList();
    if (slots.stream().allMatch(slot -> slot.equals(stored.get(slot.id())))) {
      return;
    }
    String overflows =
        TargetColumn.overflows(
            slots, slot -> slot.overflowFrom(requireNonNull(stored.get(slot.id()))));
    add(
        layout.update(
            Map.of(MetadataColumn.OVERFLOW.sql(), overflows), "_FIRN_OVERFLOW IS NOT NULL"));
  }

  /** What a rename is for a shard, whose columns other shards still use. */
  private void moveValues(Map<String, String> moves) {
    Map<String, String> values = new LinkedHashMap<>();
    moves.values().forEach(from -> values.put(Sql.name(from), "NULL"));
    moves.forEach((to, from) -> values.put(Sql.name(to), Sql.name(from)));
    values.put(MetadataColumn.APPLIED_AT.sql(), MergeStatement.NOW);
    add(layout.update(values, "TRUE"));
  }

  private void add(BulkEffect effect) {
    add(effect.sql(layout.target()));
  }

  private void add(String statement) {
    statements.add(new TransactionStep(statement, null));
  }

  private void apply(
      TableLayout keyed, ChangeLogRange range, boolean startsWithSnapshot, KeyStatistics keys) {
    if (range.records() == 0) {
      return;
    }
    long after = range.after();
    boolean fromZero = empty || (startsWithSnapshot && !hasSnapshotRows);
    for (BulkRecord cut : cuts(range)) {
      boolean truncates = cut.op() == Op.TRUNCATE;
      boolean clears = truncates && layout.mode() == TableMode.REPLICA;
      boolean mayHaveRows = after == range.after() || cut.seq() > after + 1;
      if (!clears && mayHaveRows) {
        merge(keyed, slice(range, after, cut.seq(), truncates, startsWithSnapshot, fromZero), keys);
      }
      new BulkSql(log.sqlName(), layout, cut).effect().ifPresent(this::add);
      empty = clears;
      fromZero = truncates;
      after = cut.seq();
    }
    merge(keyed, slice(range, after, range.through(), false, startsWithSnapshot, fromZero), keys);
    if (layout.mode() == TableMode.HISTORY && !range.bulkChanges().isEmpty()) {
      String uncommitted = BulkSql.isUncommittedVersion(range.in(log));
      add(new BulkEffect(layout.inShard("", uncommitted), null));
    }
  }

  /** In order. One that the table cannot follow gets here only if a snapshot comes after it. */
  private List<BulkRecord> cuts(ChangeLogRange range) {
    // A replica keeps nothing from before the last truncation.
    long first =
        layout.mode() == TableMode.REPLICA ? range.truncations().stream().reduce(0L, Math::max) : 0;
    return Stream.concat(
            range.truncations().stream().map(BulkRecord::truncation), range.bulkChanges().stream())
        .filter(cut -> cut.seq() >= first && cut.obstacle(layout) == null)
        .sorted(Comparator.comparingLong(BulkRecord::seq))
        .toList();
  }

  private static MergeSlice slice(
      ChangeLogRange range,
      long after,
      long through,
      boolean truncated,
      boolean atSnapshot,
      boolean fromZero) {
    boolean first = after == range.after();
    return new MergeSlice(
        range,
        after,
        through,
        truncated,
        first && atSnapshot,
        fromZero,
        atSnapshot && !first ? range.after() : 0);
  }

  private void merge(TableLayout keyed, MergeSlice slice, KeyStatistics keys) {
    String logged =
        slice.range().cascades().isEmpty()
            ? log.sqlName()
            : CascadeExpansion.asChanges(slice.range().in(log));
    MergeSource changes = new MergeSource(logged, keyed, slice, keys);
    boolean inserts = empty || keys.unmatched();
    empty = false;
    // Only a key that the source enforces is spelt alike whenever it is equal.
    if (inserts && keys.plainRows() > 0 && !changes.keyless() && !keyed.key().nullable()) {
      statements.add(PlainInsert.of(log, changes, slice.range(), keys.plainRows()));
      return;
    }
    MergeStatement merge =
        layout.mode() == TableMode.HISTORY
            ? new HistoryMerge(changes).merge()
            : new LatestRowMerge(changes).merge();
    add(inserts ? merge.asInsert() : merge.sql());
  }

  /** The others can stay: the snapshot finds them by their new key, or sweeps them. */
  private void removeRowsThatShareAKey(String time) {
    List<String> key = new ArrayList<>();
    for (int id : layout.key().ids()) {
      TargetColumn slot = layout.slot(id).orElseThrow();
      key.add("t." + slot.sql());
      if (SnowflakeTypes.overflowsAsKey(slot.type())) {
        // Keys that round or overflow alike are still different keys.
        key.add(slot.storedOverflow());
      }
    }
    List<Integer> parts = IntStream.range(0, key.size()).boxed().toList();
    add(
        """
        MERGE INTO %1$s t USING (
          SELECT %2$s, %3$s AS _FIRN_VALID_TO FROM %1$s t WHERE %6$s GROUP BY %4$s HAVING COUNT(*) > 1
        ) s ON %5$s AND %6$s
        WHEN MATCHED THEN %7$s"""
            .formatted(
                layout.target().sql(),
                Sql.list(parts, part -> key.get(part) + " AS K" + part),
                time,
                String.join(", ", key),
                parts.stream()
                    .map(part -> "(%s IS NOT DISTINCT FROM s.K%s)".formatted(key.get(part), part))
                    .collect(joining(" AND ")),
                layout.liveRow("t."),
                switch (layout.mode()) {
                  case HISTORY ->
                      "UPDATE "
                          + Sql.set(
                              MergeStatement.closed("t._FIRN_VALID_FROM", "s._FIRN_VALID_TO"));
                  case SOFT_DELETE -> "UPDATE " + KeyChangeSweep.SET_ASIDE;
                  case REPLICA, LOG -> "DELETE";
                }));
  }

  /** Versions under the old key end when those under the new one begin, so that none overlap. */
  private String firstRead(ChangeLogRange range, TableSnapshot snapshot) {
    return range.records() == 0
        ? SnowflakeTypes.literal(snapshot.time())
        : "(SELECT COALESCE(MIN(CHANGED_AT), %s) FROM %s)"
            .formatted(SnowflakeTypes.literal(snapshot.time()), range.in(log));
  }
}
