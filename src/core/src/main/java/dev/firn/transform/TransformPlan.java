package dev.firn.transform;

import static java.util.Objects.requireNonNull;

import dev.firn.change.ActionCall;
import dev.firn.change.ArrayRow;
import dev.firn.change.Op;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.transform.action.ActionBinder;
import dev.firn.transform.action.ActionColumn;
import dev.firn.transform.action.BoundAction;
import dev.firn.transform.action.RowInProgress;
import dev.firn.transform.action.RowMessages;
import dev.firn.transform.action.StepFailedException;
import dev.firn.transform.action.StepMismatchException;
import dev.firn.transform.action.TableShapeBuilder;
import dev.firn.transform.action.TableShapeBuilder.Field;
import dev.firn.transform.action.UnrollAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.jspecify.annotations.Nullable;

/**
 * A table's steps before Kafka, fitted to its columns: the tables and rows that they make. For one
 * thread.
 */
public final class TransformPlan {

  /**
   * A table that the steps make.
   *
   * @param origins the source's column for each of its own that has one
   * @param opaque what cannot be worked out again from the source
   */
  public record Output(
      SourceTable table, Map<String, String> origins, StepEffects opaque, boolean isChild) {}

  private final SourceTable source;
  private final Map<String, String> names;
  private final @Nullable TableSteps ownSteps;
  private final TableShapeBuilder shape;
  private final List<BoundAction> bound = new ArrayList<>();
  private final Map<String, ValueType> types;
  private final boolean needsWholeRows;

  /**
   * The source's columns by the steps' names. Null where they add a name, which a map does better.
   */
  private final ArrayRow.@Nullable ColumnIndex entering;

  /** For columns that were renamed at the source, from the steps' name to the present one. */
  private final Map<String, String> presentNames = new HashMap<>();

  private final Map<TableId, Output> outputs = new LinkedHashMap<>();

  /**
   * Fits the actions to the table.
   *
   * @param camel for the languages of the actions; null where there are none
   * @param ownSteps null for the plan of the built-in actions alone
   */
  public TransformPlan(
      @Nullable CamelContext camel,
      SourceTable source,
      Map<String, String> names,
      List<ActionCall> actions,
      @Nullable TableSteps ownSteps) {
    this.source = source;
    this.names = names;
    this.ownSteps = ownSteps;
    this.shape = new TableShapeBuilder(source, names);
    if (shape.fields.stream().map(Field::name).distinct().count() < shape.fields.size()) {
      throw new StepMismatchException(
          "A column that the steps of %s name was renamed, and another has taken its name. Write the new name in the steps, and restart."
              .formatted(source.id()));
    }
    actions.forEach(action -> bound.add(ActionBinder.bind(requireNonNull(camel), action, shape)));
    this.types = shape.types();
    this.needsWholeRows = ownSteps != null || !bound.stream().allMatch(BoundAction::byColumn);
    if (shape.fields.isEmpty()) {
      throw new StepMismatchException(
          "The steps leave %s no columns. Keep one.".formatted(source.id()));
    }
    List<String> called = source.columns().stream().map(this::nameForSteps).toList();
    this.entering = called.containsAll(types.keySet()) ? new ArrayRow.ColumnIndex(called) : null;
    followRenames();
    output(source.id(), shape.fields, List.of());
    shape.routed.forEach(table -> output(table, shape.fields, List.of()));
    List<Field> key =
        shape.fields.stream().filter(field -> shape.key.contains(field.name())).toList();
    shape.children.forEach(
        (table, own) ->
            output(
                table,
                Stream.concat(key.stream(), own.stream()).toList(),
                List.of(UnrollAction.POSITION)));
  }

  private void followRenames() {
    for (Field field : shape.fields) {
      String origin = field.origin();
      if (origin != null
          && !origin.equals(field.name())
          && field.name().equals(names.get(origin))
          && !types.containsKey(origin)) {
        presentNames.put(field.name(), origin);
      }
    }
  }

  private void output(TableId id, List<Field> fields, List<String> moreKey) {
    List<SourceColumn> columns = new ArrayList<>();
    Map<String, String> origins = new TreeMap<>();
    Set<String> opaque = new TreeSet<>();
    for (Field field : fields) {
      String name = field.origin() == null ? field.name() : present(field.name());
      if (columns.stream().anyMatch(column -> column.name().equals(name))) {
        throw new StepMismatchException(
            "%s would have two columns named %s. Rename the parent's key with firn-rename-action, or leave that field out."
                .formatted(id, name));
      }
      columns.add(new SourceColumn(name, field.type(), field.sourceType(), true));
      if (field.origin() != null) {
        origins.put(name, field.origin());
      }
      if (field.opaque()) {
        opaque.add(name);
      }
    }
    List<String> key =
        Stream.concat(shape.key.stream().map(this::present), moreKey.stream()).toList();
    List<String> primaryKey =
        moreKey.isEmpty() ? shape.primaryKey.stream().map(this::present).toList() : key;
    outputs.put(
        id,
        new Output(
            new SourceTable(id, columns, key, primaryKey, source.feed(), source.advice()),
            origins,
            new StepEffects(opaque, shape.opaqueRows),
            !moreKey.isEmpty()));
  }

  private String present(String name) {
    return presentNames.getOrDefault(name, name);
  }

  /** The source's table first. */
  public Map<TableId, Output> outputs() {
    return outputs;
  }

  public Output output(TableId table) {
    return requireNonNull(outputs.get(table));
  }

  Map<String, ValueType> types() {
    return types;
  }

  public List<ActionColumn> unknownColumns() {
    return shape.unknown;
  }

  public boolean knows(ActionColumn name) {
    return shape.known.contains(name);
  }

  /** The source's columns that are masked, hashed or dropped. */
  public Set<String> hiddenColumns() {
    return shape.charactersShown.keySet();
  }

  /** For each of those, how many characters of a value still show. */
  public Map<String, Integer> charactersShown() {
    return shape.charactersShown;
  }

  /** Whether a key that comes out cannot be turned back into the source's. */
  public boolean rewritesKey() {
    return shape.rewritesKey;
  }

  public boolean hasOwnSteps() {
    return ownSteps != null;
  }

  public boolean needsWholeRows() {
    return needsWholeRows;
  }

  /** The most records that one change can become. */
  public int maxRecordsPerChange() {
    return 1 + shape.routed.size() + shape.children.size() * UnrollAction.MOST_ELEMENTS;
  }

  /**
   * The rows that one of the source's becomes, by their tables.
   *
   * @throws StepFailedException if a step fails on it
   * @throws StepMismatchException if the user's own steps do what the table cannot follow
   */
  public Map<TableId, List<Map<String, @Nullable Object>>> rows(
      Map<String, @Nullable Object> row, Op op, boolean isBefore) {
    if (ownSteps == null) {
      return builtInRows(row, op);
    }
    RowInProgress current = enter(row, op, isBefore);
    Object body =
        ownSteps.send(
            current.row,
            exchange -> {
              current.describe(exchange.getMessage());
              exchange.setProperty(RowInProgress.PROPERTY, current);
            });
    if (body == null) {
      return Map.of();
    } else if (current.next() != null) {
      throw new StepFailedException("it did not reach " + current.next().action());
    }
    current.row = RowMessages.readFromSteps(body, current.row, types);
    for (String name : current.row.keySet()) {
      if (!types.containsKey(name)) {
        throw new StepMismatchException(
            "A step gives its rows the column %s, whose type is not known. Declare it with firn-add-column-action, and restart."
                .formatted(name));
      }
    }
    Map<TableId, List<Map<String, @Nullable Object>>> rows = leave(current);
    if (!current.row.entrySet().containsAll(key(row).entrySet())) {
      throw new StepMismatchException(
          "A step changes its key, which a delete could then not be matched by. Leave the key to firn-rename-action, firn-cast-action and firn-hash-action, and restart.");
    }
    return rows;
  }

  /** As {@link #rows}, with the user's own steps left out. */
  public Map<TableId, List<Map<String, @Nullable Object>>> builtInRows(
      Map<String, @Nullable Object> row, Op op) {
    RowInProgress current = enter(row, op, false);
    while (current.next() != null && !current.leftOut) {
      current.advance();
    }
    return current.leftOut ? Map.of() : leave(current);
  }

  /** What the row's key becomes. No other value is looked at. */
  public Map<String, @Nullable Object> key(Map<String, @Nullable Object> row) {
    Map<String, @Nullable Object> key = new LinkedHashMap<>();
    source.key().forEach(column -> key.put(column, row.get(column)));
    RowInProgress current = enter(key, Op.DELETE, true);
    bound.stream().filter(BoundAction::byColumn).forEach(step -> step.effect().accept(current));
    return renamed(current.row, presentNames);
  }

  /**
   * The reverse of {@link #key}. Empty where it has none, or a row has children to read as well.
   */
  public Map<String, @Nullable Object> sourceKey(Map<String, @Nullable Object> key) {
    Map<String, String> origins = output(source.id()).origins();
    Map<String, @Nullable Object> row = new HashMap<>();
    if (!shape.rewritesKey && shape.children.isEmpty()) {
      key.keySet().stream()
          .filter(origins::containsKey)
          .forEach(name -> row.put(origins.get(name), key.get(name)));
    }
    return row;
  }

  private RowInProgress enter(Map<String, @Nullable Object> row, Op op, boolean isBefore) {
    Map<String, @Nullable Object> captured =
        entering == null ? new LinkedHashMap<>() : entering.newRow();
    for (SourceColumn column : source.columns()) {
      Object value = row.get(column.name());
      if (value != null || row.containsKey(column.name())) {
        captured.put(nameForSteps(column), value);
      }
    }
    return new RowInProgress(source.id(), op, isBefore, bound, captured);
  }

  private String nameForSteps(SourceColumn column) {
    return names.getOrDefault(column.name(), column.name());
  }

  private Map<TableId, List<Map<String, @Nullable Object>>> leave(RowInProgress current) {
    current.row = renamed(current.row, presentNames);
    if (current.children.isEmpty()) {
      return Map.of(current.destination, List.of(current.row));
    }
    Map<TableId, List<Map<String, @Nullable Object>>> rows = new LinkedHashMap<>(current.children);
    for (List<Map<String, @Nullable Object>> children : rows.values()) {
      for (String column : shape.key) {
        children.forEach(child -> child.put(present(column), current.row.get(present(column))));
      }
    }
    rows.put(current.destination, List.of(current.row));
    return rows;
  }

  private static Map<String, @Nullable Object> renamed(
      Map<String, @Nullable Object> row, Map<String, String> names) {
    if (names.isEmpty()) {
      return row;
    }
    Map<String, @Nullable Object> other = new LinkedHashMap<>();
    row.forEach((name, value) -> other.put(names.getOrDefault(name, name), value));
    return other;
  }
}
