package dev.firn.standin.translate;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.SqlStatement.Action;

/**
 * What a DML statement does to a table, as a query that itself changes nothing. Each row has the
 * code of its action, the id of the row that it updates or deletes, and the new row's values.
 */
public record DmlPlan(CatalogObject table, String sql, Shape shape) {
  /** What is known of the rows beforehand, and so need not be stored or counted. */
  public enum Shape {
    INSERTS,
    /** Each of another row. */
    DELETES,
    MIXED
  }

  public DmlPlan(CatalogObject table, String sql) {
    this(table, sql, Shape.MIXED);
  }

  public static int code(Action action) {
    return switch (action) {
      case INSERT -> 1;
      case UPDATE -> 2;
      case DELETE -> 3;
    };
  }
}
