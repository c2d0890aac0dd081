package dev.firn.warehouse.storage;

import dev.firn.change.Digests;
import dev.firn.snowflake.sql.DdlStatements;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.layout.TableDdl;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The statements that change how a table is stored. They change nothing if it is so already. */
public record StorageDdl(QualifiedName table, ListedTable listed) {

  public List<String> setRetention(int days) {
    return listed.retentionDays() == days
        ? List.of()
        : alter("SET DATA_RETENTION_TIME_IN_DAYS = " + days);
  }

  public List<String> unsetRetention() {
    return alter("UNSET DATA_RETENTION_TIME_IN_DAYS");
  }

  /**
   * No ALTER does that, so the table is swapped with its clone, which copies no rows and keeps the
   * grants, policies and tags. CREATE OR REPLACE would not do: it can outlast a killed process, and
   * then undo the next one's MERGE.
   */
  public List<String> makeTransient() {
    List<String> statements = new ArrayList<>(dropClone());
    if (listed.isTransient()) {
      return statements;
    }
    statements.addAll(setRetention(Math.min(1, listed.retentionDays())));
    statements.add(TableDdl.clone(table, cloneName(), true));
    if (listed.reclusters()) {
      // A clone's reclustering starts suspended.
      statements.add(DdlStatements.alterTable(cloneName().sql(), "RESUME RECLUSTER"));
    }
    statements.addAll(alter("SWAP WITH " + cloneName().sql()));
    statements.addAll(dropClone());
    return statements;
  }

  /** What {@link #makeTransient} leaves if it is cut short. */
  public List<String> dropClone() {
    return List.of("DROP TABLE IF EXISTS " + cloneName().sql());
  }

  /** In the table's schema, whose tags may protect it. */
  private QualifiedName cloneName() {
    String name = "_FIRN_CLONE_" + Digests.hex(table.name()).toUpperCase(Locale.ROOT);
    return new QualifiedName(table.database(), table.schema(), name);
  }

  /** No columns drop the key. */
  public List<String> clusterBy(List<String> columns) {
    if (columns.isEmpty()) {
      return listed.clusterBy().isEmpty() ? List.of() : alter("DROP CLUSTERING KEY");
    } else if (listed.isClusteredBy(columns)) {
      return listed.reclusters() ? List.of() : alter("RESUME RECLUSTER");
    }
    return alter("CLUSTER BY (" + Sql.list(columns, Sql::name) + ")");
  }

  private List<String> alter(String action) {
    return List.of(DdlStatements.alterTable(table.sql(), action));
  }
}
