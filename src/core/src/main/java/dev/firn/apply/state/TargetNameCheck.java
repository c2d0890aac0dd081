package dev.firn.apply.state;

import dev.firn.change.TableId;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableOwner;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Refuses a target's name that something else has. It wakes no warehouse. */
public record TargetNameCheck(ApplySession session, TargetResolver resolver) {
  /** Snowflake's Kafka connector and raw topics give each of their tables this column. */
  private static final String RAW_METADATA = "RECORD_METADATA";

  /**
   * For a table that Firn merges into.
   *
   * @param columns of what has the name now
   */
  public void requireFreeForTable(
      TableId id, Collection<String> sourceColumns, List<TableColumn> columns) throws SQLException {
    QualifiedName target = resolver.target(id);
    boolean holdsRawRecords =
        TableColumn.names(columns).contains(RAW_METADATA)
            && sourceColumns.stream().noneMatch(RAW_METADATA::equalsIgnoreCase);
    TableOwner owner = TableOwner.of(columns).orElse(null);
    if (owner != null && !owner.equals(resolver.owner(id))) {
      throw resolver.nameTaken(id, owner.name());
    }
    if (owner == null && holdsRawRecords) {
      throw new TargetMismatchException(
          "%s holds the records of a Kafka topic, and a table can have only one writer. Give this table another name with %s or snowflake.table-name, and restart Firn."
              .formatted(target, resolver.rule(id).settingName("name")));
    }
    if (owner == null && !columns.isEmpty() && session.catalog().viewComment(target).isPresent()) {
      throw resolver.nameTaken(id, "a view");
    }
    if (owner == null && !columns.isEmpty() && resolver.isShard(id)) {
      throw resolver.nameTaken(id, "a table that Firn did not make, which shards cannot share");
    }
    TableMode made = MetadataColumn.modeOf(TableColumn.names(columns)).orElse(null);
    if (owner == null && made != null && session.catalog().dynamicTable(target).isPresent()) {
      throw resolver.nameTaken(id, "a dynamic table, and apply.with is not dynamic-table");
    }
  }

  /** For a table in log mode. Returns the comment of the view that is there, if any. */
  public @Nullable String requireFreeForView(TableId id, Predicate<String> mayReplace)
      throws SQLException {
    QualifiedName target = resolver.target(id);
    String comment = session.catalog().viewComment(target).orElse(null);
    if (comment == null ? !target.describe(session).isEmpty() : !mayReplace.test(comment)) {
      throw resolver.nameTaken(
          id, comment == null ? "a table, and log mode needs a view" : "another view");
    }
    return comment;
  }

  public static String missing(QualifiedName target) {
    return target + " is missing or was replaced, or Firn's role can no longer see it.";
  }
}
