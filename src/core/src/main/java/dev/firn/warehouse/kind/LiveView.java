package dev.firn.warehouse.kind;

import dev.firn.change.Digests;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.merge.LiveQuery;
import java.util.List;
import java.util.Optional;

/**
 * A table's live view. It only names the columns of an inner view in Firn's own schema, which can
 * so be replaced after each round without touching the readers' grants, tags and policies.
 *
 * @param inner for a shard, the table itself
 */
public record LiveView(QualifiedName name, QualifiedName inner, QualifiedName table) {
  private static final String MARK = "Firn's live view, query ";
  private static final String OF = ", of ";

  public static QualifiedName innerOf(ChangeLog log, String database) {
    return log.beside("LIVE_", database);
  }

  public static boolean mayReplace(String comment) {
    return comment.startsWith(MARK);
  }

  /** The table for which a view was made, by its {@link #comment}. */
  public static Optional<QualifiedName> tableOf(String comment) {
    int start = comment.indexOf(OF);
    return start < 0
        ? Optional.empty()
        : Optional.of(QualifiedName.parse(comment.substring(start + OF.length()), List.of()));
  }

  /** Differs whenever the view must be made again. */
  public String comment(List<String> columns) {
    return MARK + Digests.hex(LiveQuery.of(inner, columns)).substring(0, 16) + OF + table.sql();
  }

  /**
   * Makes or replaces the view.
   *
   * @param exists only then are grants copied, since that keeps the schema's future grants off it
   */
  public String create(List<String> columns, boolean exists) {
    return "CREATE OR REPLACE VIEW %s%s COMMENT = %s AS\n%s"
        .formatted(
            name.sql(),
            exists ? " COPY GRANTS" : "",
            Sql.text(comment(columns)),
            LiveQuery.of(inner, columns));
  }

  public static String createInner(QualifiedName inner, String query) {
    return "CREATE OR REPLACE VIEW %s AS\n%s".formatted(inner.sql(), query);
  }

  public static String drop(QualifiedName view) {
    return "DROP VIEW IF EXISTS " + view.sql();
  }
}
