package dev.firn.capture.state;

import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.RowReaders;
import dev.firn.buffer.state.PartialRead;
import dev.firn.change.BulkChange;
import dev.firn.change.Column;
import dev.firn.change.RowFilter;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.config.TableMode;
import dev.firn.config.TableRule;
import dev.firn.source.SourceTable;
import dev.firn.transform.TransformPlan;
import dev.firn.warehouse.changelog.ChangeLogCell;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says whether a table can follow a {@link BulkChange}, or else why it must be read. */
public final class BulkChangeRules {
  /** Its record then fits Kafka and Snowflake whatever their settings. */
  private static final int MAX_CHARACTERS = 100_000;

  private final CaptureContext context;
  private final RowReaders readers;
  private @Nullable Collection<RowReaders.Need> needs;

  public BulkChangeRules(CaptureContext context, ControlTopic controlTopic) {
    this.context = context;
    this.readers = new RowReaders(controlTopic);
  }

  /** What loaders and kamelets have declared is read at most once for each batch. */
  public void beginBatch() {
    needs = null;
  }

  /** Without the values of columns that are not copied. */
  public static BulkChange narrowed(CapturedTable table, BulkChange change) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>(change.values());
    values.keySet().retainAll(table.input().schema().columnNames());
    FittedSteps steps = table.input().steps();
    if (steps != null && !steps.plan().needsWholeRows()) {
      values.keySet().retainAll(steps.plan().output(table.id()).origins().values());
    }
    return change.with(values);
  }

  /** Of a change that is {@link #narrowed}, in words for {@code status}; null if there is none. */
  public @Nullable String reasonToRead(CapturedTable table, BulkChange change) {
    CaptureInput input = table.input();
    TableSchema schema = input.schema();
    Set<String> columns = new HashSet<>(change.values().keySet());
    boolean byAge = change.filter().flatten().anyMatch(RowFilter.UntouchedSince.class::isInstance);
    if (schema.keyless() && (byAge || !columns.isEmpty())) {
      return "it has no key";
    } else if (!Collections.disjoint(schema.key(), columns)) {
      return "that changes its key";
    } else if (columns.isEmpty() && !schema.key().equals(input.definition().key())) {
      // Apply could not tell a key that is taken again from one that two rows share.
      return "a rule has chosen its key";
    } else if (characters(change) > MAX_CHARACTERS) {
      return "the values are too long";
    }
    for (PartialRead due : table.partialReads()) {
      if (!Collections.disjoint(due.columns(), change.testedColumns())
          || !Collections.disjoint(due.testedColumns(), columns)) {
        return "a read that concerns the same columns is under way";
      }
    }
    for (RowFilter.OnColumn test : change.filter().tests()) {
      Column column = schema.column(test.column()).orElse(null);
      if (column == null) {
        return "its column %s is not copied".formatted(test.column());
      } else if (!comparesAlike(test, column, input.definition())) {
        return "Snowflake may compare its column %s otherwise".formatted(test.column());
      }
    }
    columns.addAll(change.testedColumns());
    return reasonToNeedRows(table, columns);
  }

  /** Why each row must pass through Firn when these columns change; null if it need not. */
  public @Nullable String reasonToNeedRows(CapturedTable table, Set<String> columns) {
    TableRule rule = context.rules().ruleFor(table.id());
    FittedSteps steps = table.input().steps();
    if (context.hasOwnRoute()) {
      return "your capture route must see each row";
    } else if (steps != null && !passesUnchanged(steps, columns)) {
      return "its steps must see each row";
    } else if (rule.mode() == TableMode.LOG) {
      return "log mode needs a record for each row";
    } else if (!context.settings().snapshots().allowsBulkRecords(rule)) {
      return "snapshot-records is rows";
    }
    if (needs == null) {
      needs = readers.all();
    }
    return needs.stream()
        .filter(need -> need.covers(table.id()))
        .map(RowReaders.Need::reason)
        .min(Comparator.naturalOrder())
        .orElse(null);
  }

  private static boolean passesUnchanged(FittedSteps steps, Set<String> columns) {
    TransformPlan plan = steps.plan();
    Map<String, String> origins = plan.output(steps.input().id()).origins();
    return !plan.needsWholeRows()
        && columns.stream()
            .allMatch(
                name ->
                    name.equals(origins.get(name))
                        && !steps.mentionsColumn(name)
                        && !plan.hiddenColumns().contains(name));
  }

  private static boolean comparesAlike(RowFilter.OnColumn test, Column column, SourceTable source) {
    ValueType type = column.type();
    boolean exact =
        switch (type.kind()) {
          case INTEGER, BOOLEAN, TEXT, BINARY, DATE, TIME, TIMESTAMP, INSTANT -> true;
          // A value may have been rounded across a bound, or be kept as text.
          case DECIMAL -> test instanceof RowFilter.Equals && !type.defaulted();
          case FLOAT, JSON -> false;
        };
    boolean keepsItsKind =
        source.columns().stream()
            .anyMatch(
                each -> each.name().equals(column.name()) && each.type().kind() == type.kind());
    return test instanceof RowFilter.IsNull
        || (exact
            && type.natural() == null
            && keepsItsKind
            && test.operands().stream().allMatch(value -> ChangeLogCell.of(type, value).fits()));
  }

  private static long characters(BulkChange change) {
    return Stream.concat(
            change.values().values().stream(),
            change.filter().tests().stream().flatMap(test -> test.operands().stream()))
        .mapToLong(value -> String.valueOf(value).length())
        .sum();
  }
}
