package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement.Action;
import dev.firn.standin.translate.DmlPlan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The rows of one or more {@link DmlPlan}s, in a temporary table.
 *
 * @param rows how many it has, which may be more than it changes
 * @param hasValues false if it only deletes, and so lacks the table's columns
 */
record StagedChange(
    CatalogObject table, String name, boolean hasValues, long rows, Map<Action, Long> counts) {
  static final int INSERT = DmlPlan.code(Action.INSERT);
  static final int UPDATE = DmlPlan.code(Action.UPDATE);
  static final int DELETE = DmlPlan.code(Action.DELETE);

  /** Runs the plan. If that fails, there is no table. */
  static StagedChange of(DuckDbConnection duckDb, DmlPlan change, String name) {
    boolean hasValues = change.shape() != DmlPlan.Shape.DELETES;
    duckDb.executeCancelable(
        "CREATE TEMPORARY TABLE %s AS SELECT %s FROM (%s)"
            .formatted(name, hasValues ? "*" : "action, replaced", OpenTransaction.typed(change)));
    try {
      List<Long> n =
          duckDb.numbers(
              switch (change.shape()) {
                    case INSERTS -> "SELECT count(*), count(*), 0, 0, 0";
                    case DELETES -> "SELECT count(*), 0, 0, count(*), count(*)";
                    case MIXED ->
                        """
                        SELECT count(*), count(*) FILTER (action = %s), count(*) FILTER (action = %s),
                          count(DISTINCT replaced) FILTER (action = %s), count(DISTINCT replaced)"""
                            .formatted(INSERT, UPDATE, DELETE);
                  }
                  + " FROM "
                  + name);
      if (n.get(2) + n.get(3) > n.get(4)) {
        throw new SqlError(100090, "42P18", "Duplicate row detected during DML action");
      }
      Map<Action, Long> counts =
          Map.of(Action.INSERT, n.get(1), Action.UPDATE, n.get(2), Action.DELETE, n.get(3));
      return new StagedChange(change.table(), name, hasValues, n.get(0), counts);
    } catch (RuntimeException e) {
      duckDb.execute("DROP TABLE " + name);
      throw e;
    }
  }

  long count(Action action) {
    return counts.getOrDefault(action, 0L);
  }

  /** Whether it updates or deletes any row. */
  boolean replaces() {
    return rows > count(Action.INSERT);
  }

  /** Moves another's rows behind its own. */
  StagedChange absorb(DuckDbConnection duckDb, StagedChange other) {
    duckDb.execute("INSERT INTO " + name + " FROM " + other.name);
    other.drop(duckDb);
    Map<Action, Long> sums = new HashMap<>(counts);
    other.counts.forEach((action, count) -> sums.merge(action, count, Long::sum));
    return new StagedChange(table, name, hasValues, rows + other.rows, sums);
  }

  void drop(DuckDbConnection duckDb) {
    duckDb.execute("DROP TABLE " + name);
  }
}
