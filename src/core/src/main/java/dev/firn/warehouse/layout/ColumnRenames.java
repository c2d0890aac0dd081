package dev.firn.warehouse.layout;

import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.TargetMismatchException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Renames of columns, in an order in which each new name is free. They are stored before the first
 * one runs, and the table itself then shows how many have run. Part of a stored format.
 *
 * @param before the columns' first names, in the table's order. That order is what tells a finished
 *     swap from one that has not begun
 */
public record ColumnRenames(List<String> before, List<Step> steps) {

  public static final ColumnRenames NONE = new ColumnRenames(List.of(), List.of());

  private static final String PARKED = "_FIRN_NEW_NAME";

  /** One ALTER TABLE. */
  public record Step(String from, String to) {}

  /**
   * Gives each column of one layout its name in another.
   *
   * @param existing the names of the table's columns, in order
   */
  public static ColumnRenames between(TableLayout from, TableLayout to, List<String> existing) {
    Map<String, String> due = new LinkedHashMap<>();
    for (TargetColumn slot : from.slots()) {
      to.slot(slot.id())
          .filter(next -> !next.name().equals(slot.name()))
          .ifPresent(next -> due.put(slot.name(), next.name()));
    }
    List<String> before = existing.stream().filter(due::containsKey).toList();
    List<Step> steps = new ArrayList<>();
    while (!due.isEmpty()) {
      // A column that is waited for goes right before the one that takes its name.
      String vacated = steps.isEmpty() ? "" : steps.get(steps.size() - 1).from();
      String next =
          due.keySet().stream()
              .filter(name -> !due.containsKey(due.get(name)))
              .reduce((first, other) -> vacated.equals(due.get(other)) ? other : first)
              .orElse(null);
      if (next == null) {
        String parked = due.keySet().iterator().next();
        steps.add(new Step(parked, PARKED));
        due.put(PARKED, due.remove(parked));
      } else {
        steps.add(new Step(next, Objects.requireNonNull(due.remove(next))));
      }
    }
    return new ColumnRenames(before, steps);
  }

  /** The statements that a table with these columns still needs. */
  public List<String> remaining(QualifiedName target, List<String> existing) {
    Set<String> involved = new HashSet<>(before);
    steps.forEach(step -> involved.add(step.to()));
    List<String> found = existing.stream().filter(involved::contains).toList();
    List<String> names = new ArrayList<>(before);
    int done = 0;
    while (!names.equals(found)) {
      if (done == steps.size()) {
        throw new TargetMismatchException(
            "Someone changed %s while Firn was renaming its columns. Give it back the columns %s, in that order, and run `firn resume` for the table."
                .formatted(target, String.join(", ", names)));
      }
      Step step = steps.get(done++);
      names.set(names.indexOf(step.from()), step.to());
    }
    return steps.subList(done, steps.size()).stream()
        .map(
            step ->
                "ALTER TABLE %s RENAME COLUMN %s TO %s"
                    .formatted(target.sql(), Sql.name(step.from()), Sql.name(step.to())))
        .toList();
  }
}
