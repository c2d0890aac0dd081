package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.LoadSteps;
import dev.firn.buffer.state.Section;
import dev.firn.change.Altered;
import dev.firn.change.Missing;
import dev.firn.change.Op;
import dev.firn.change.Stepped;
import dev.firn.change.TableId;
import dev.firn.config.TableRule;
import dev.firn.config.TableRules;
import dev.firn.source.Inspector;
import dev.firn.source.SourceTable;
import dev.firn.transform.MisfitException;
import dev.firn.transform.Places;
import dev.firn.transform.Plan;
import dev.firn.transform.Selection;
import dev.firn.transform.StepFailure;
import dev.firn.transform.Steps;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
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
final class SteppedInspector implements Inspector {
  private static final Missing FAILED = new Missing("a step failed on its row");

  private record Made(SourceTable input, Plan plan, Plan.Output output) {}

  private final Inspector source;
  private final SourceBuffer buffer;
  private final TableRules rules;
  private final Map<TableId, Made> made = new HashMap<>();
  private @Nullable Places places;
  private @Nullable CamelContext languages;

  SteppedInspector(Inspector source, SourceBuffer buffer, TableRules rules) {
    this.source = source;
    this.buffer = buffer;
    this.rules = rules;
  }

  /** Only the user's routes have the secrets of hashes. */
  void use(Places routes) {
    places = routes;
  }

  @Override
  public List<SourceTable> tables() {
    made.clear();
    Map<TableId, Stepped> stored = buffer.state().stepped();
    List<SourceTable> tables = new ArrayList<>();
    for (SourceTable table : source.tables()) {
      Stepped stepped = stored.get(table.id());
      SourceTable input = stepped == null ? table : input(table, stepped);
      Plan plan =
          stepped != null && stepped.from().equals(table.id()) ? plan(input, stepped) : null;
      if (plan == null) {
        tables.add(table);
        continue;
      }
      for (Plan.Output output : plan.outputs().values()) {
        made.put(output.table().id(), new Made(input, plan, output));
        tables.add(output.table());
      }
    }
    return tables;
  }

  private SourceTable input(SourceTable table, Stepped stepped) {
    Map<String, String> renamed = buffer.state().namedColumns(table.id());
    TableRule rule = rules.ruleFor(table.id());
    Set<String> captured = Selection.of(table, rule, renamed).captured();
    SourceTable wanted =
        table.only(column -> stepped.inputs().containsKey(column) || captured.contains(column));
    List<String> key =
        rule.key().isEmpty()
            ? table.key()
            : rule.key().stream().map(name -> renamed.getOrDefault(name, name)).toList();
    return wanted.withKey(key);
  }

  /** Null where the table has changed so that the steps no longer fit, and capture will hold it. */
  private @Nullable Plan plan(SourceTable input, Stepped stepped) {
    Steps steps = places == null ? null : places.beforeKafka(input.id());
    boolean same = steps != null && steps.fingerprint().equals(stepped.fingerprint());
    if (languages == null) {
      languages = new DefaultCamelContext();
      languages.start();
    }
    try {
      return Plan.of(
          languages,
          input,
          stepped.inputs(),
          steps != null && same ? steps.actions() : stepped.actions());
    } catch (MisfitException e) {
      return null;
    }
  }

  /** As the source has it now. */
  Optional<SourceTable> table(TableId id) {
    return tables().stream().filter(table -> table.id().equals(id)).findFirst();
  }

  boolean hasSteps(TableId table) {
    return made.containsKey(table);
  }

  /** What of the warehouse's table cannot be worked out from the source. */
  Altered opaque(TableId table) {
    Made one = made.get(table);
    Stepped stepped = buffer.state().stepped().get(table);
    LoadSteps loaded = buffer.board().get(Section.LOAD_STEPS, table.key());
    return (one == null ? Altered.NOTHING : one.output().opaque())
        .and(stepped == null ? Altered.NOTHING : stepped.altered())
        .and(loaded == null ? Altered.NOTHING : loaded.altered());
  }

  @Override
  public void scan(SourceTable table, String condition, Consumer<List<@Nullable Object>> rows) {
    Made one = made.get(table.id());
    if (one == null) {
      source.scan(table, condition, rows);
      return;
    }
    source.scan(
        one.input(),
        condition,
        values -> {
          Map<String, @Nullable Object> row = new LinkedHashMap<>();
          one.input().columns().forEach(column -> row.put(column.name(), values.get(row.size())));
          for (Map<String, @Nullable Object> outcome : outcome(one, row)) {
            rows.accept(
                table.columns().stream()
                    .<@Nullable Object>map(column -> outcome.getOrDefault(column.name(), FAILED))
                    .toList());
          }
        });
  }

  /** A row that a step fails on was set aside, so it shows as a difference. */
  private static List<Map<String, @Nullable Object>> outcome(
      Made one, Map<String, @Nullable Object> row) {
    TableId id = one.output().table().id();
    try {
      return one.plan().builtInRows(row, Op.READ).getOrDefault(id, List.of());
    } catch (StepFailure e) {
      return id.equals(one.input().id()) ? List.of(one.plan().key(row)) : List.of();
    }
  }

  @Override
  public long count(SourceTable table) {
    Made one = made.get(table.id());
    if (one == null || !one.plan().needsWholeRows()) {
      return source.count(one == null ? table : one.input());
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
