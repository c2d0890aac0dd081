package dev.firn.warehouse.storage;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;

/**
 * A row of SHOW TABLES.
 *
 * @param clusterBy such as {@code LINEAR(A, B)}, or empty
 */
public record ListedTable(
    String name,
    boolean isTransient,
    int retentionDays,
    String clusterBy,
    boolean reclusters,
    long rows,
    long bytes) {

  public static ListedTable of(ResultSet row) throws SQLException {
    return new ListedTable(
        row.getString("name"),
        "TRANSIENT".equals(row.getString("kind")),
        row.getInt("retention_time"),
        Objects.toString(row.getString("cluster_by"), ""),
        "ON".equals(row.getString("automatic_clustering")),
        row.getLong("rows"),
        row.getLong("bytes"));
  }

  boolean isClusteredBy(List<String> columns) {
    return bare(clusterBy).equals(bare("LINEAR(" + String.join(",", columns) + ")"));
  }

  /** May also hold for a column whose name is a part of another's. */
  public boolean hasInClusteringKey(String column) {
    return bare(clusterBy).contains(bare(column));
  }

  /** Snowflake does not document how it spells a key. */
  private static String bare(String key) {
    return key.replaceAll("[\"\\s]", "");
  }
}
