package dev.firn.capture.schema;

import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.config.TableRule;
import dev.firn.config.properties.SettingsException;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.ReplicaInspector;
import dev.firn.source.Source;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.transform.ColumnSelection;
import dev.firn.transform.TableSteps;
import dev.firn.transform.TransformHooks;
import dev.firn.transform.TransformPlan;
import dev.firn.transform.action.ActionColumn;
import dev.firn.transform.action.StepFailedException;
import dev.firn.transform.action.StepMismatchException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What capture would make of a table, worked out with nothing written anywhere. */
public record CapturePreview(
    SourceTable source,
    List<Map<String, @Nullable Object>> rows,
    List<OutputTable> tables,
    List<String> failures,
    boolean hasSteps) {

  private static final int BYTES_PER_ROW = 4_096;

  /** A table that would be made, and what the sample's rows become in it. */
  public record OutputTable(TableSchema schema, List<Map<String, @Nullable Object>> rows) {}

  /** Ends a scan. */
  private static final class SampleComplete extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /**
   * Reads a few rows for which a condition holds, and sends them through the steps of both hooks.
   */
  public static CapturePreview of(
      Source source,
      SourceTable table,
      TableRule rule,
      TransformHooks hooks,
      int count,
      String condition) {
    ColumnSelection selection = ColumnSelection.of(table, rule, Map.of());
    if (selection.fault() != null) {
      throw new SettingsException(table.id() + ": " + selection.fault());
    }
    TransformPlan plan = plan(selection, hooks);
    List<OutputTable> tables = new ArrayList<>();
    for (TransformPlan.Output output : plan.outputs().values()) {
      tables.add(
          new OutputTable(
              SchemaEvolution.initialSchema(selection.after(output), 1), new ArrayList<>()));
    }
    List<Map<String, @Nullable Object>> rows =
        LockWaiterWatch.retrying(() -> sample(source, selection.definition(), count, condition));
    List<String> failures = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      try {
        Map<TableId, List<Map<String, @Nullable Object>>> made =
            plan.rows(rows.get(i), Op.READ, false);
        tables.forEach(each -> load(each, made, hooks));
      } catch (StepFailedException e) {
        failures.add(
            "Row %d would go to the dead-letter queue: %s.".formatted(i + 1, e.getMessage()));
      } catch (StepMismatchException e) {
        throw e.asSettingsException();
      }
    }
    boolean hasSteps =
        !hooks.beforeKafka(table.id()).isEmpty() || !hooks.beforeSnowflake(table.id()).isEmpty();
    return new CapturePreview(selection.keyed(), rows, tables, failures, hasSteps);
  }

  /** The tables that the steps before Kafka make of it. No row is read. */
  public static List<TableId> tablesOf(SourceTable table, TableRule rule, TransformHooks hooks) {
    ColumnSelection selection = ColumnSelection.of(table, rule, Map.of());
    return selection.fault() != null
        ? List.of(table.id())
        : List.copyOf(plan(selection, hooks).outputs().keySet());
  }

  private static TransformPlan plan(ColumnSelection selection, TransformHooks hooks) {
    SourceTable input = selection.keyed();
    TableSteps steps = hooks.beforeKafka(input.id());
    try {
      TransformPlan plan = steps.plan(input, Map.of());
      for (ActionColumn column : plan.unknownColumns()) {
        if (!steps.isForManyTables(column.action())) {
          throw new StepMismatchException(column.lackedBy(input));
        }
      }
      return plan;
    } catch (StepMismatchException e) {
      throw e.asSettingsException();
    }
  }

  private static void load(
      OutputTable table,
      Map<TableId, List<Map<String, @Nullable Object>>> made,
      TransformHooks hooks) {
    TableId id = table.schema().table();
    made.getOrDefault(id, List.of()).stream()
        .map(row -> hooks.beforeSnowflake(id).edit(table.schema(), Op.READ, row))
        .filter(Objects::nonNull)
        .forEach(table.rows()::add);
  }

  private static List<Map<String, @Nullable Object>> sample(
      Source source, SourceTable table, int count, String condition) {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    if (!table.key().isEmpty() && condition.equals(SourceInspector.ALL_ROWS)) {
      try (ReplicaInspector server = new ReplicaInspector(source);
          TableReader reader = server.reader(table)) {
        String cursor = null;
        do {
          TableReader.RowRange range = reader.read(table, cursor, count * BYTES_PER_ROW);
          range.rows().stream().limit(count - rows.size()).forEach(rows::add);
          cursor = range.next();
        } while (cursor != null && rows.size() < count);
      }
      return rows;
    }
    try (SourceInspector inspector = new ReplicaInspector(source)) {
      inspector.scan(
          table,
          condition,
          values -> {
            rows.add(table.row(values));
            if (rows.size() == count) {
              throw new SampleComplete();
            }
          });
    } catch (SampleComplete e) {
      return rows;
    }
    return rows;
  }

  @Override
  public String toString() {
    return "a preview of " + source.id();
  }
}
