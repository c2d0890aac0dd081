package dev.firn.capture.state;

import dev.firn.change.ActionCall;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TransformState;
import dev.firn.source.SourceTable;
import dev.firn.transform.TableSteps;
import dev.firn.transform.TransformPlan;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table's steps before Kafka, fitted to one definition of it.
 *
 * @param input its captured columns, under the key that its rule gives it
 * @param names what the steps call each of them
 * @param changed whether the steps are other than those that made the table's rows
 */
public record FittedSteps(
    TableSteps steps,
    TransformPlan plan,
    SourceTable input,
    Map<String, String> names,
    boolean changed) {

  /** Whether any step may refer to a column, given by the source's name for it. */
  public boolean mentionsColumn(String column) {
    return steps.mentionsColumn(names.getOrDefault(column, column));
  }

  /** What to store about one of the tables that they make. */
  public TransformState stateOf(TableId table, @Nullable TransformState former) {
    return new TransformState(
        input.id(),
        steps.fingerprint(),
        steps.actions().stream().map(ActionCall::withoutSecret).toList(),
        names,
        plan.output(table).origins(),
        plan.hiddenColumns(),
        former == null || changed ? StepEffects.NOTHING : former.altered(),
        !plan.hasOwnSteps());
  }
}
