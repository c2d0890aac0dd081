package dev.firn.capture;

import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.config.SettingsException;
import dev.firn.config.TableRule;
import dev.firn.source.Inspector;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.Source;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.transform.ActionColumn;
import dev.firn.transform.MisfitException;
import dev.firn.transform.Places;
import dev.firn.transform.Plan;
import dev.firn.transform.Selection;
import dev.firn.transform.StepFailure;
import dev.firn.transform.Steps;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What capture would make of a table, worked out with nothing written anywhere. */
public record Rehearsal(
    SourceTable source,
    List<Map<String, @Nullable Object>> rows,
    List<Made> tables,
    List<String> failures,
    boolean hasSteps) {

  private static final int BYTES_PER_ROW = 4_096;

  /** A table that would be made, and what the sample's rows become in it. */
  public record Made(TableSchema schema, List<Map<String, @Nullable Object>> rows) {}

  /** Ends a scan. */
  private static final class SampleComplete extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** Reads a few rows, and sends them through the steps of both hooks. */
  public static Rehearsal of(
      Source source, SourceTable table, TableRule rule, Places hooks, int count) {
    Selection selection = Selection.of(table, rule, Map.of());
    if (selection.fault() != null) {
      throw new SettingsException(table.id() + ": " + selection.fault());
    }
    Plan plan = plan(selection, hooks);
    List<Made> tables = new ArrayList<>();
    for (Plan.Output output : plan.outputs().values()) {
      tables.add(new Made(SchemaEvolution.initialSchema(output.table(), 1), new ArrayList<>()));
    }
    List<Map<String, @Nullable Object>> rows =
        LockWaiterWatch.retrying(() -> sample(source, selection.definition(), count));
    List<String> failures = new ArrayList<>();
    for (int i = 0; i < rows.size(); i++) {
      try {
        Map<TableId, List<Map<String, @Nullable Object>>> made =
            plan.rows(rows.get(i), Op.READ, false);
        tables.forEach(each -> load(each, made, hooks));
      } catch (StepFailure e) {
        failures.add("Row %d would be set aside: %s.".formatted(i + 1, e.getMessage()));
      } catch (MisfitException e) {
        throw e.asSettingsException();
      }
    }
    boolean hasSteps =
        !hooks.beforeKafka(table.id()).isEmpty() || !hooks.beforeSnowflake(table.id()).isEmpty();
    return new Rehearsal(selection.keyed(), rows, tables, failures, hasSteps);
  }

  /** The tables that the steps before Kafka make of it. No row is read. */
  public static List<TableId> tablesOf(SourceTable table, TableRule rule, Places hooks) {
    Selection selection = Selection.of(table, rule, Map.of());
    return selection.fault() != null
        ? List.of(table.id())
        : List.copyOf(plan(selection, hooks).outputs().keySet());
  }

  private static Plan plan(Selection selection, Places hooks) {
    SourceTable input = selection.keyed();
    Steps steps = hooks.beforeKafka(input.id());
    try {
      Plan plan = steps.plan(input, Map.of());
      for (ActionColumn column : plan.unknown()) {
        if (!steps.isForMany(column.action())) {
          throw new MisfitException(column.lackedBy(input));
        }
      }
      return plan;
    } catch (MisfitException e) {
      throw e.asSettingsException();
    }
  }

  private static void load(
      Made table, Map<TableId, List<Map<String, @Nullable Object>>> made, Places hooks) {
    TableId id = table.schema().table();
    made.getOrDefault(id, List.of()).stream()
        .map(row -> hooks.beforeSnowflake(id).edit(table.schema(), Op.READ, row))
        .filter(Objects::nonNull)
        .forEach(table.rows()::add);
  }

  private static List<Map<String, @Nullable Object>> sample(
      Source source, SourceTable table, int count) {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    if (!table.key().isEmpty()) {
      try (TableReader reader = source.reader()) {
        String cursor = null;
        do {
          TableReader.Range range = reader.read(table, cursor, count * BYTES_PER_ROW);
          range.rows().stream().limit(count - rows.size()).forEach(rows::add);
          cursor = range.next();
        } while (cursor != null && rows.size() < count);
      }
      return rows;
    }
    List<String> names = table.columns().stream().map(SourceColumn::name).toList();
    try (Inspector inspector = source.inspector()) {
      inspector.scan(
          table,
          values -> {
            rows.add(new KeyValues(values).asRow(names));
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
