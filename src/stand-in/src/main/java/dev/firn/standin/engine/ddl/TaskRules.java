package dev.firn.standin.engine.ddl;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.Schedules;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.StatementParser;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What Snowflake demands of a task and its tree. */
public final class TaskRules {
  private static final Duration LEAST_SCHEDULE = Duration.ofSeconds(10);
  private static final Duration LONGEST_SCHEDULE = Duration.ofDays(8);

  private final Catalog catalog;
  private final SessionContext context;

  TaskRules(Catalog catalog, SessionContext context) {
    this.catalog = catalog;
    this.context = context;
  }

  CatalogObject created(CatalogObject task) {
    List<ObjectName> parents = task.property("AFTER").lines().map(ObjectName::parse).toList();
    return checked(
        linked(
            task.withProperty("AFTER", "").withProperty(Schedules.STATE, Schedules.SUSPENDED),
            parents,
            true));
  }

  CatalogObject altered(CatalogObject before, CatalogObject after, boolean onlyState) {
    if (!onlyState || !Schedules.predecessors(catalog, before).isEmpty()) {
      requireSuspendedRoot(before);
    }
    if (onlyState && Schedules.started(after)) {
      if (Stream.of("SCHEDULE", "AFTER", "WHEN").map(after::property).allMatch(String::isEmpty)) {
        throw new SqlError(
            91453,
            "42601",
            "Task should have a SCHEDULE, AFTER, FINALIZE or WHEN clause to be resumed.");
      }
      requireRunnable(catalog, after);
    }
    return onlyState ? after : checked(after);
  }

  void dropping(CatalogObject task) {
    if (!Schedules.predecessors(catalog, task).isEmpty()) {
      requireSuspendedRoot(task);
    }
  }

  CatalogObject linked(CatalogObject task, List<ObjectName> names, boolean adds) {
    Set<CatalogObject> parents = new LinkedHashSet<>(Schedules.predecessors(catalog, task));
    for (ObjectName name : names) {
      CatalogObject parent =
          catalog.get(ObjectKind.TASK, context.withPath(task.name().parent()).qualify(name, 3));
      requireSuspendedRoot(parent);
      if (!parent.name().parent().equals(task.name().parent())
          || !parent.owner().equals(task.owner())
          || (adds && follows(parent, task))) {
        throw new SqlError(
            91413,
            "42601",
            "The tasks of a graph must have one schema and one owner, and no cycle.");
      } else if (adds) {
        parents.add(parent);
      } else {
        parents.remove(parent);
      }
    }
    if (parents.stream().map(parent -> Schedules.root(catalog, parent)).distinct().count() > 1) {
      throw new SqlError(91413, "42601", "A task graph can have only one root.");
    }
    return task.withProperty(
        "AFTER",
        parents.stream().map(parent -> String.valueOf(parent.id())).collect(joining("\n")));
  }

  public static void requireRunnable(Catalog catalog, CatalogObject task) {
    Privileges owner = new Privileges(catalog, task.owner());
    List<String> needed =
        task.property("WAREHOUSE").isEmpty()
            ? List.of("EXECUTE TASK", "EXECUTE MANAGED TASK")
            : List.of("EXECUTE TASK");
    for (String privilege : needed) {
      if (!owner.has(owner.account(), privilege)) {
        throw new SqlError(
            91089,
            "23001",
            "Cannot execute task , " + privilege + " privilege must be granted to owner role");
      }
    }
  }

  private boolean follows(CatalogObject task, CatalogObject ancestor) {
    return task.name().equals(ancestor.name())
        || Schedules.predecessors(catalog, task).stream()
            .anyMatch(parent -> follows(parent, ancestor));
  }

  private void requireSuspendedRoot(CatalogObject task) {
    CatalogObject root = Schedules.root(catalog, task);
    if (Schedules.started(root)) {
      throw new SqlError(
          91421,
          "22000",
          "Unable to update graph with root task "
              + root.name()
              + " since that root task is not suspended.");
    }
  }

  private CatalogObject checked(CatalogObject task) {
    StatementParser.statement(task.property("AS"));
    SessionContext.ofOwner(task);
    if (!task.property("SCHEDULE").isEmpty()) {
      Duration period = Schedules.period(task.property("SCHEDULE"));
      if (period.compareTo(LEAST_SCHEDULE) < 0
          || period.compareTo(LONGEST_SCHEDULE) > 0
          || task.property("SCHEDULE").contains("DAY")) {
        throw SqlError.invalid(
            "A task's SCHEDULE must be from 10 seconds to 8 days, in seconds, minutes or hours.");
      } else if (!task.property("AFTER").isEmpty()) {
        throw new SqlError(
            91405,
            "42601",
            "Task " + task.name().last() + " cannot have both a schedule and a predecessor.");
      }
    }
    within(task, "USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS", 10, 604_800);
    within(task, "USER_TASK_TIMEOUT_MS", 0, 604_800_000);
    return task;
  }

  private static void within(CatalogObject task, String option, int least, int most) {
    int value = Integer.parseInt(task.property(option, String.valueOf(least)));
    if (value < least || value > most) {
      throw SqlError.invalidValue(String.valueOf(value), option);
    }
  }
}
