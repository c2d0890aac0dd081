package dev.firn.capture.schema;

import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.FittedSteps;
import dev.firn.change.TableId;
import dev.firn.change.TransformState;
import dev.firn.config.TableRule;
import dev.firn.source.SourceEvent;
import dev.firn.transform.ColumnSelection;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A definition from the source, with what the table's rule and steps make of it.
 *
 * @param convertsTypes whether a column of any new type keeps its id, for apply to convert its
 *     values
 */
record DefinitionChange(
    SourceEvent.TableDefined event,
    TableRule rule,
    ColumnSelection selection,
    @Nullable FittedSteps steps,
    boolean convertsTypes) {

  /** The columns and key of the source's table, or of a further one that its steps make. */
  ColumnSelection resultFor(TableId table) {
    return steps == null ? selection : selection.after(steps.plan().output(table));
  }

  /**
   * {@link SourceEvent.TableDefined#formerNames} in the names that steps give a table, or gave it.
   */
  Map<String, String> formerNamesIn(CapturedTable table) {
    Map<String, String> byOrigin = new HashMap<>();
    TransformState transform = table.captured().transformState();
    if (transform != null) {
      transform.origins().forEach((column, origin) -> byOrigin.put(origin, column));
    }
    Map<String, String> formerNames = new HashMap<>();
    for (String name : resultFor(table.id()).captured()) {
      String origin = steps == null ? name : steps.plan().output(table.id()).origins().get(name);
      String former = origin == null ? name : event.formerNames().get(origin);
      if (former != null) {
        formerNames.put(name, origin == null ? former : byOrigin.getOrDefault(former, former));
      }
    }
    return formerNames;
  }
}
