package dev.firn.capture;

import static java.util.Objects.requireNonNull;

import dev.firn.change.Erasure;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
  private static final class Enough extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** Reads a few rows, and sends them through the steps of both places. */
  public static Rehearsal of(
      Source source, SourceTable table, TableRule rule, Places places, int count) {
    Selection selection = Selection.of(table, rule, Map.of());
    if (selection.fault() != null) {
      throw new SettingsException(table.id() + ": " + selection.fault());
    }
    SourceTable input = selection.keyed();
    Steps steps = places.beforeKafka(table.id());
    try {
      Plan plan = plan(steps, input);
      Map<TableId, Made> made = new LinkedHashMap<>();
      if (plan == null) {
        made.put(table.id(), blank(input));
      } else {
        plan.outputs().forEach((id, output) -> made.put(id, blank(output.table())));
      }
      List<Map<String, @Nullable Object>> rows =
          LockWaiterWatch.retrying(() -> sample(source, selection.definition(), count));
      List<String> failures = new ArrayList<>();
      for (int i = 0; i < rows.size(); i++) {
        try {
          (plan == null
                  ? Map.of(table.id(), List.of(rows.get(i)))
                  : plan.rows(rows.get(i), Op.READ, false))
              .forEach(
                  (id, outcome) ->
                      outcome.forEach(row -> load(requireNonNull(made.get(id)), row, places)));
        } catch (StepFailure e) {
          failures.add("Row %d would be set aside: %s.".formatted(i + 1, e.getMessage()));
        }
      }
      return new Rehearsal(
          input,
          rows,
          List.copyOf(made.values()),
          failures,
          plan != null || !places.beforeSnowflake(table.id()).isEmpty());
    } catch (MisfitException e) {
      throw e.asSettingsException();
    }
  }

  /** The tables that the steps before Kafka make of it. No row is read. */
  public static List<TableId> tablesOf(SourceTable table, TableRule rule, Places places) {
    Selection selection = Selection.of(table, rule, Map.of());
    try {
      Plan plan =
          selection.fault() != null
              ? null
              : plan(places.beforeKafka(table.id()), selection.keyed());
      return plan == null ? List.of(table.id()) : List.copyOf(plan.outputs().keySet());
    } catch (MisfitException e) {
      throw e.asSettingsException();
    }
  }

  private static @Nullable Plan plan(Steps steps, SourceTable input) {
    if (steps.isEmpty()) {
      return null;
    }
    Plan plan = steps.plan(input, Map.of());
    for (ActionColumn name : plan.unknown()) {
      if (!steps.isForMany(name.action())) {
        throw new MisfitException(name.lackedBy(input));
      }
    }
    return plan;
  }

  private static void load(Made table, Map<String, @Nullable Object> row, Places places) {
    Map<String, @Nullable Object> edited =
        places.beforeSnowflake(table.schema().table()).edit(table.schema(), Op.READ, row);
    if (edited != null) {
      table.rows().add(edited);
    }
  }

  private static Made blank(SourceTable table) {
    SchemaEvolution first =
        SchemaEvolution.of(
            null, 0, Selection.all(table), Map.of(), false, DecimalTypeChoice.DEFAULT);
    return new Made(first.toSchema(table.id(), 1, 1, Erasure.NONE), new ArrayList<>());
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
    try (Inspector inspector = source.inspector()) {
      inspector.scan(
          table,
          values -> {
            rows.add(
                new KeyValues(values)
                    .asRow(table.columns().stream().map(SourceColumn::name).toList()));
            if (rows.size() == count) {
              throw new Enough();
            }
          });
    } catch (Enough e) {
      return rows;
    }
    return rows;
  }

  @Override
  public String toString() {
    return "a rehearsal of " + source.id();
  }
}
