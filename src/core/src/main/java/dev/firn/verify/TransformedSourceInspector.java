package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.LoadStepsState;
import dev.firn.change.ActionCall;
import dev.firn.change.MissingValue;
import dev.firn.change.Op;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TransformState;
import dev.firn.config.TableRule;
import dev.firn.config.TableRules;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.transform.ColumnSelection;
import dev.firn.transform.TableSteps;
import dev.firn.transform.TransformHooks;
import dev.firn.transform.TransformPlan;
import dev.firn.transform.action.StepFailedException;
import dev.firn.transform.action.StepMismatchException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.jspecify.annotations.Nullable;

/**
 * The source as its built-in actions shape it, by the plans that capture has stored. The user's own
 * steps are never run here.
 */
final class TransformedSourceInspector implements SourceInspector {
  private static final MissingValue FAILED = new MissingValue("a step failed on its row");

  private record TransformedTable(
      SourceTable input, TransformPlan plan, TransformPlan.Output output) {}

  private final SourceInspector source;
  private final SourceBuffer buffer;
  private final TableRules rules;
  private final Map<TableId, TransformedTable> transformed = new HashMap<>();
  private @Nullable TransformHooks hooks;
  private @Nullable CamelContext languages;

  TransformedSourceInspector(SourceInspector source, SourceBuffer buffer, TableRules rules) {
    this.source = source;
    this.buffer = buffer;
    this.rules = rules;
  }

  /** Only the user's routes have the secrets of hashes. */
  void useRoutes(TransformHooks routes) {
    hooks = routes;
  }

  @Override
  public List<SourceTable> tables() {
    transformed.clear();
    Map<TableId, TransformState> stored = buffer.state().stepped();
    List<SourceTable> tables = new ArrayList<>();
    for (SourceTable table : source.tables()) {
      TransformState transform = stored.get(table.id());
      SourceTable input = transform == null ? table : input(table, transform);
      TransformPlan plan =
          transform != null && transform.from().equals(table.id()) ? plan(input, transform) : null;
      if (plan == null) {
        tables.add(table);
        continue;
      }
      for (TransformPlan.Output output : plan.outputs().values()) {
        transformed.put(output.table().id(), new TransformedTable(input, plan, output));
        tables.add(output.table());
      }
    }
    return tables;
  }

  private SourceTable input(SourceTable table, TransformState transform) {
    Map<String, String> renamed = buffer.state().namedColumns(table.id());
    TableRule rule = rules.ruleFor(table.id());
    Set<String> captured = ColumnSelection.of(table, rule, renamed).captured();
    SourceTable wanted =
        table.only(column -> transform.inputs().containsKey(column) || captured.contains(column));
    List<String> key =
        rule.key().isEmpty()
            ? table.key()
            : rule.key().stream().map(name -> renamed.getOrDefault(name, name)).toList();
    return wanted.withKey(key);
  }

  /** Null where the table has changed so that the steps no longer fit, and capture will hold it. */
  private @Nullable TransformPlan plan(SourceTable input, TransformState transform) {
    TableSteps steps = hooks == null ? null : hooks.beforeKafka(input.id());
    List<ActionCall> actions =
        steps != null && steps.fingerprint().equals(transform.fingerprint())
            ? steps.actions()
            : transform.actions();
    if (languages == null) {
      languages = new DefaultCamelContext();
      languages.start();
    }
    try {
      return new TransformPlan(languages, input, transform.inputs(), actions, null);
    } catch (StepMismatchException e) {
      return null;
    }
  }

  /** As the source has it now. */
  Optional<SourceTable> table(TableId id) {
    return tables().stream().filter(table -> table.id().equals(id)).findFirst();
  }

  boolean hasSteps(TableId table) {
    return transformed.containsKey(table);
  }

  /** What of the warehouse's table cannot be worked out from the source. */
  StepEffects opaque(TableId table) {
    TransformedTable entry = transformed.get(table);
    TransformState transform = buffer.state().stepped().get(table);
    LoadStepsState loaded = buffer.controlTopic().get(ControlEntry.LOAD_STEPS, table.key());
    return (entry == null ? StepEffects.NOTHING : entry.output().opaque())
        .and(transform == null ? StepEffects.NOTHING : transform.altered())
        .and(loaded == null ? StepEffects.NOTHING : loaded.altered());
  }

  @Override
  public void scan(SourceTable table, String condition, Consumer<List<@Nullable Object>> rows) {
    TransformedTable entry = transformed.get(table.id());
    if (entry == null) {
      source.scan(table, condition, rows);
      return;
    }
    source.scan(
        entry.input(),
        condition,
        values -> {
          Map<String, @Nullable Object> row = entry.input().row(values);
          for (Map<String, @Nullable Object> outcome : outcome(entry, row)) {
            rows.accept(
                table.columns().stream()
                    .<@Nullable Object>map(column -> outcome.getOrDefault(column.name(), FAILED))
                    .toList());
          }
        });
  }

  /** The source's table that one of {@link #tables} is made of. */
  SourceTable inputOf(SourceTable table) {
    TransformedTable entry = transformed.get(table.id());
    return entry == null ? table : entry.input();
  }

  /** What a row of {@link #inputOf} becomes in the table. */
  List<Map<String, @Nullable Object>> outputOf(TableId table, Map<String, @Nullable Object> row) {
    TransformedTable entry = transformed.get(table);
    if (entry == null) {
      return List.of(row);
    }
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    for (Map<String, @Nullable Object> outcome : outcome(entry, row)) {
      Map<String, @Nullable Object> whole = new HashMap<>();
      entry.output().table().columns().forEach(column -> whole.put(column.name(), FAILED));
      whole.putAll(outcome);
      rows.add(whole);
    }
    return rows;
  }

  /** What the source's key becomes, even if a filter leaves its row out. */
  Map<String, @Nullable Object> keyOf(TableId table, Map<String, @Nullable Object> sourceKey) {
    TransformedTable entry = transformed.get(table);
    return entry == null ? sourceKey : entry.plan().key(sourceKey);
  }

  /**
   * The keys of the source's rows for which a condition holds, whatever the steps make of those.
   */
  void scanKeys(
      SourceTable table,
      List<String> sourceKey,
      String condition,
      Consumer<Map<String, @Nullable Object>> keys) {
    SourceTable input = inputOf(table).only(sourceKey::contains);
    LockWaiterWatch.retrying(
        () -> {
          source.scan(
              input, condition, values -> keys.accept(keyOf(table.id(), input.row(values))));
          return input;
        });
  }

  /** Whether the source cannot be asked for just the rows that have some of the table's keys. */
  boolean hasOneWayKey(TableId table) {
    TransformedTable entry = transformed.get(table);
    return entry != null
        && (entry.plan().rewritesKey()
            || entry.plan().outputs().values().stream().anyMatch(TransformPlan.Output::isChild));
  }

  /** The table's rows that have these keys, unless it {@link #hasOneWayKey}. */
  List<Map<String, @Nullable Object>> readByKey(
      TableReader reader, SourceTable table, List<Map<String, @Nullable Object>> keys) {
    TransformedTable entry = transformed.get(table.id());
    List<Map<String, @Nullable Object>> sourceKeys =
        entry == null ? keys : keys.stream().map(entry.plan()::sourceKey).toList();
    return reader.readByKey(inputOf(table), sourceKeys).stream()
        .flatMap(row -> outputOf(table.id(), row).stream())
        .toList();
  }

  /** A row that a step fails on was set aside, so it shows as a difference. */
  private static List<Map<String, @Nullable Object>> outcome(
      TransformedTable entry, Map<String, @Nullable Object> row) {
    TableId id = entry.output().table().id();
    try {
      return entry.plan().builtInRows(row, Op.READ).getOrDefault(id, List.of());
    } catch (StepFailedException e) {
      return id.equals(entry.input().id()) ? List.of(entry.plan().key(row)) : List.of();
    }
  }

  /** A plan serves one thread. */
  @Override
  public List<Part> parts(SourceTable table, int most, int leastBytes) {
    return hasSteps(table.id()) ? List.of() : source.parts(table, most, leastBytes);
  }

  @Override
  public long count(SourceTable table) {
    TransformedTable entry = transformed.get(table.id());
    if (entry == null || !entry.plan().needsWholeRows()) {
      return source.count(entry == null ? table : entry.input());
    }
    long[] count = new long[1];
    scan(table, row -> count[0]++);
    return count[0];
  }

  @Override
  public void close() {
    try (source) {
      if (languages != null) {
        languages.stop();
      }
    }
  }
}
