package dev.firn.transform.action;

import dev.firn.change.ActionCall;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A table's columns and key, as the actions so far have left them. */
public final class TableShapeBuilder {

  /**
   * One column.
   *
   * @param origin the source's column that it comes from, if any
   * @param opaque whether {@code verify} cannot work out its values
   */
  public record Field(
      String name, ValueType type, String sourceType, @Nullable String origin, boolean opaque) {
    Field as(ValueType other, boolean nowOpaque) {
      return new Field(name, other, ValueCasts.name(other), origin, opaque || nowOpaque);
    }
  }

  final SourceTable source;
  public final List<Field> fields = new ArrayList<>();
  public final List<String> key = new ArrayList<>();
  public final List<String> primaryKey = new ArrayList<>();
  public final Set<TableId> routed = new LinkedHashSet<>();
  public final Map<TableId, List<Field>> children = new LinkedHashMap<>();

  /** The names that actions have given and the table lacks, and those that it has. */
  public final List<ActionColumn> unknown = new ArrayList<>();

  public final Set<ActionColumn> known = new HashSet<>();

  /** By the source's names: how many characters of each hidden value still show. */
  public final Map<String, Integer> charactersShown = new TreeMap<>();

  final Set<String> unrolled = new HashSet<>();
  public boolean opaqueRows;
  public boolean rewritesKey;

  public TableShapeBuilder(SourceTable source, Map<String, String> names) {
    this.source = source;
    for (SourceColumn column : source.columns()) {
      String name = names.getOrDefault(column.name(), column.name());
      fields.add(new Field(name, column.type(), column.sourceType(), column.name(), false));
    }
    source.key().forEach(column -> key.add(names.getOrDefault(column, column)));
    source.primaryKey().forEach(column -> primaryKey.add(names.getOrDefault(column, column)));
  }

  public Map<String, ValueType> types() {
    return fields.stream().collect(Collectors.toMap(Field::name, Field::type));
  }

  /** The columns that an option lists. Letter case counts only between names that differ in it. */
  List<Field> find(ActionCall action, String option) {
    Set<Field> found = new LinkedHashSet<>();
    for (String name : ActionBinder.list(action, option)) {
      Optional<Field> field = field(name::equals).or(() -> field(name::equalsIgnoreCase));
      field.ifPresent(found::add);
      (field.isPresent() ? known : unknown).add(new ActionColumn(action, name));
    }
    return List.copyOf(found);
  }

  private Optional<Field> field(Predicate<String> name) {
    return fields.stream().filter(field -> name.test(field.name())).findFirst();
  }

  /** Notes the columns that an expression reads, and says whether its result is opaque. */
  boolean read(ActionCall action, ActionExpression expression) {
    for (String name : expression.columns()) {
      (types().containsKey(name) ? known : unknown).add(new ActionColumn(action, name));
    }
    return !expression.isRepeatable()
        || fields.stream().anyMatch(field -> field.opaque() && expression.mentions(field.name()));
  }

  void replace(Field old, Field next) {
    fields.set(fields.indexOf(old), next);
    Collections.replaceAll(key, old.name(), next.name());
    Collections.replaceAll(primaryKey, old.name(), next.name());
    if (unrolled.remove(old.name())) {
      unrolled.add(next.name());
    }
  }

  /** Its values do not go on as they are. */
  void hide(Field field, int shown) {
    if (field.origin() != null) {
      charactersShown.merge(field.origin(), shown, Math::min);
    }
  }

  void requireFree(ActionCall action, String name) {
    if (types().containsKey(name)) {
      throw new StepMismatchException(
          action,
          "would give %s a second column %s. Choose another name, or drop that column first."
              .formatted(source.id(), name));
    }
  }

  public static TableId tableMadeBy(ActionCall action, TableId from) {
    return new TableId(
        from.source(), from.schema(), action.option("table").strip().replace("*", from.table()));
  }

  /** The table that an action names, beside the source's. */
  TableId table(ActionCall action) {
    TableId id = source.id();
    TableId other = tableMadeBy(action, id);
    if (other.table().equalsIgnoreCase(id.table())
        || children.containsKey(other)
        || (action.kind().equals("unroll") && routed.contains(other))) {
      throw new StepMismatchException(
          action, "names the table %s, which is taken. Choose another name.".formatted(other));
    }
    return other;
  }
}
