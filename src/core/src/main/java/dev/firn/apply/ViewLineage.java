package dev.firn.apply;

import dev.firn.change.Erasure;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.warehouse.TextDecimals;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The schemas from which a table's log view or dynamic table gets its columns. */
final class ViewLineage {

  private ViewLineage() {}

  /** Oldest first, with the types that the present view must keep. Needs no warehouse. */
  static List<TableSchema> of(Parts parts, TableState table) throws SQLException {
    List<TableSchema> lineage = withoutDeclinedErasures(parts.lineage(table));
    if (!TextDecimals.mayBeInView(lineage)) {
      return lineage;
    }
    Destinations destinations = parts.destinations();
    return TextDecimals.keepInView(
        lineage,
        parts.catalog().columns(destinations.target(table.table())),
        destinations.rule(table.table()));
  }

  /** Where a person answered an upgrade's hold by changing the rule, the log has the values. */
  private static List<TableSchema> withoutDeclinedErasures(List<TableSchema> lineage) {
    Set<Integer> declined = new HashSet<>();
    lineage.stream()
        .map(TableSchema::erasure)
        .filter(Erasure::needsConsent)
        .forEach(erasure -> declined.addAll(erasure.ids()));
    declined.removeAll(lineage.get(lineage.size() - 1).erasure().ids());
    return declined.isEmpty()
        ? lineage
        : lineage.stream().map(schema -> schema.with(schema.erasure().without(declined))).toList();
  }
}
