package dev.firn.warehouse.storage;

import dev.firn.snowflake.sql.DdlStatements;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import java.util.ArrayList;
import java.util.List;

/** The statements that change how a table is stored. Each list is empty if it is so already. */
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
   * No ALTER does that, so the table is replaced by its clone, which copies no rows and keeps the
   * grants, policies and tags. A clone's reclustering starts suspended.
   */
  public List<String> makeTransient() {
    if (listed.isTransient()) {
      return List.of();
    }
    List<String> statements = new ArrayList<>(setRetention(Math.min(1, listed.retentionDays())));
    statements.add(
        "CREATE OR REPLACE TRANSIENT TABLE %1$s CLONE %1$s COPY GRANTS".formatted(table.sql()));
    if (listed.reclusters()) {
      statements.addAll(alter("RESUME RECLUSTER"));
    }
    return statements;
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
