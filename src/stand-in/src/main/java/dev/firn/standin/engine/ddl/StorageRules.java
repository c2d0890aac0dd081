package dev.firn.standin.engine.ddl;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.DdlStatement;
import dev.firn.standin.sql.SqlError;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What Snowflake demands of transient tables, retention and clustering keys. */
final class StorageRules {
  private static final int MAX_RETENTION_DAYS = 90;

  private StorageRules() {}

  static CatalogObject checked(CatalogObject table) {
    if (table.retentionDays() > (table.flag(DdlStatement.TRANSIENT) ? 1 : MAX_RETENTION_DAYS)) {
      throw SqlError.compilation(
          1008,
          "22023",
          "invalid value [%s] for parameter '%s'"
              .formatted(table.retentionDays(), DdlStatement.RETENTION));
    }
    List<CatalogColumn> key = table.clusteringColumns();
    if (key.isEmpty() && table.flag(DdlStatement.RECLUSTERS)) {
      throw SqlError.invalid("Table '" + table.name() + "' is not clustered");
    }
    // A semi-structured column may only be read through a path and a cast.
    if (!table.property(DdlStatement.CLUSTER_BY).contains("::")
        && key.stream().anyMatch(column -> column.type().semiStructured())) {
      throw SqlError.invalid("Unsupported type 'VARIANT' for clustering keys");
    } else if (key.stream().anyMatch(column -> column.type().standsAlone())) {
      throw SqlError.invalid("Unsupported type for clustering keys");
    }
    return table;
  }

  /** A clone has the original's parameters and key, and its reclustering is suspended. */
  static CatalogObject cloned(CatalogObject clone, CatalogObject original, DdlStatement.Body body) {
    if (original.flag(DdlStatement.TRANSIENT)
        && !body.properties().containsKey(DdlStatement.TRANSIENT)) {
      throw SqlError.compilation(
          2120, "0A000", "Transient object cannot be cloned to a permanent object.");
    }
    Map<String, String> properties = new HashMap<>(original.properties());
    properties.remove(DdlStatement.RECLUSTERS);
    properties.putAll(body.properties());
    return checked(clone.withProperties(properties));
  }

  static void requireOutsideKey(CatalogObject table, CatalogColumn column, String verb) {
    if (table.clusteringColumns().contains(column)) {
      throw SqlError.invalid(
          "Cannot %s column '%s' which belongs to a clustering key".formatted(verb, column.name()));
    }
  }
}
