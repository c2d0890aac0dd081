package dev.firn.change;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What capture keeps about a table that the user's steps make before Kafka.
 *
 * @param from the source's table: this one, or the one that it is routed or unrolled from
 * @param fingerprint a digest of all the steps and their parameters
 * @param inputs each captured column of the source's table, with the name that the steps know it by
 * @param origins the source's column for each of this table's columns that has one
 * @param guarded the source's columns that are masked, hashed or dropped
 * @param onlyActions whether the steps are known to be built-in actions, and none the user's own
 */
public record TransformState(
    TableId from,
    String fingerprint,
    List<ActionCall> actions,
    Map<String, String> inputs,
    Map<String, String> origins,
    Set<String> guarded,
    StepEffects altered,
    boolean onlyActions) {

  public TransformState with(StepEffects more) {
    return new TransformState(
        from, fingerprint, actions, inputs, origins, guarded, altered.and(more), onlyActions);
  }

  public TransformState of(TableId renamed) {
    return new TransformState(
        renamed, fingerprint, actions, inputs, origins, guarded, altered, onlyActions);
  }
}
