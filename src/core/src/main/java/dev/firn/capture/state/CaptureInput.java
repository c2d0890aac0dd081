package dev.firn.capture.state;

import dev.firn.change.TableSchema;
import dev.firn.source.SourceTable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a table's changes come from the source in this session.
 *
 * @param definition the source's, with only the captured columns
 * @param schema that of its changes until the steps have run. Those may give its records another
 * @param mayHaveDuplicateKeys whether a rule has chosen a key that two rows can have for a moment
 */
public record CaptureInput(
    SourceTable definition,
    TableSchema schema,
    @Nullable FittedSteps steps,
    boolean mayHaveDuplicateKeys) {

  public static CaptureInput of(
      SourceTable definition, TableSchema schema, @Nullable FittedSteps steps) {
    boolean keyIsChosen = !schema.keyless() && !schema.key().equals(definition.key());
    return new CaptureInput(
        definition,
        schema,
        steps,
        keyIsChosen && definition.feed() == SourceTable.RowImage.WHOLE_ROWS);
  }

  /**
   * Whether a rule has chosen a key for a table whose deletes are not logged. A key that is used
   * again then looks like one that is not unique, so only a read can tell.
   */
  public boolean hasUncheckableKey() {
    return definition.feed() == SourceTable.RowImage.NONE
        && !schema.keyless()
        && !schema.key().equals(definition.key());
  }

  public boolean needsWholeRows() {
    return steps != null && steps.plan().needsWholeRows();
  }

  boolean rewritesKey() {
    return steps != null && steps.plan().rewritesKey();
  }

  /** The source's key for a record's. Empty where only a snapshot can read that row again. */
  public Map<String, @Nullable Object> sourceKey(Map<String, @Nullable Object> key) {
    return steps == null ? key : steps.plan().sourceKey(key);
  }
}
