package dev.firn.capture.schema;

import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.FittedSteps;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TransformState;
import dev.firn.config.TableRule;
import dev.firn.config.properties.SettingsException;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.transform.ColumnSelection;
import dev.firn.transform.TableSteps;
import dev.firn.transform.action.ActionColumn;
import dev.firn.transform.action.StepMismatchException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Fits the user's steps before Kafka to the source's tables, as those come and change. */
record StepFitter(CaptureContext context, PendingCaptureState state) {

  private static final Set<String> READING = Set.of("filter", "route", "add-column", "unroll");

  /** Refuses new steps that cannot be right for the tables that a stream starts with. */
  void begin(
      List<SourceEvent.TableDefined> events,
      Function<SourceEvent.TableDefined, ColumnSelection> select) {
    List<FittedSteps> all = new ArrayList<>();
    for (SourceEvent.TableDefined event : events) {
      CapturedTable table = state.find(event.table());
      ColumnSelection selection = select.apply(event);
      try {
        FittedSteps fitted = selection.fault() == null ? fit(event, selection) : null;
        if (fitted != null) {
          all.add(fitted);
        }
      } catch (StepMismatchException e) {
        if (table == null
            || (table.phase() != CapturePhase.HELD
                && isChanged(table.captured().transformState(), event.table()))) {
          throw e.asSettingsException();
        }
      }
    }
    if (context.isLogOnly()) {
      return;
    }
    for (FittedSteps fitted : all) {
      for (ActionColumn column : fitted.plan().unknownColumns()) {
        if (fitted.changed()
            && !fitted.steps().isOptional(column.action())
            && all.stream().noneMatch(other -> other.plan().knows(column))) {
          throw new SettingsException(column.lackedBy(fitted.input()));
        }
      }
    }
  }

  /**
   * Null for a table without steps.
   *
   * @throws StepMismatchException if the table must not be captured like this
   */
  @Nullable FittedSteps fit(SourceEvent.TableDefined event, ColumnSelection selection) {
    TableId id = event.table();
    CapturedTable table = state.find(id);
    TransformState former =
        table == null || table.isDerived() ? null : table.captured().transformState();
    TableSteps steps = context.hooks().beforeKafka(id);
    if (steps.isEmpty()) {
      if (former != null && !former.guarded().isEmpty()) {
        throw new StepMismatchException(
            "%s had steps that kept %s out of Kafka, and now has none. Give --routes again. To copy those values, run once with a route from before-kafka:%s that lacks those actions."
                .formatted(id, String.join(", ", former.guarded()), id));
      }
      return null;
    }
    boolean changed = isChanged(former, id);
    SourceTable input = selection.keyed();
    Map<String, String> names = new TreeMap<>();
    for (SourceColumn column : input.columns()) {
      String now = column.name();
      String before = event.formerNames().get(now);
      String known =
          former == null || before == null ? now : former.inputs().getOrDefault(before, now);
      // Steps follow a column through a rename, until they are edited to use its new name.
      names.put(
          now,
          steps.mentionsColumn(known) && !(changed && steps.mentionsColumn(now)) ? known : now);
    }
    FittedSteps fitted = new FittedSteps(steps, steps.plan(input, names), input, names, changed);
    requireColumns(fitted, former);
    if (former != null && !changed) {
      requireGuards(fitted, former, event.formerNames());
    }
    for (TableId made : fitted.plan().outputs().keySet()) {
      if (!made.equals(id)) {
        requireAllowed(fitted.plan().output(made).table(), id);
      }
    }
    return fitted;
  }

  private void requireAllowed(SourceTable made, TableId from) {
    TableId id = made.id();
    CapturedTable other = state.find(id);
    if (other != null && other.phase() != CapturePhase.GONE && !other.source().equals(from)) {
      throw new StepMismatchException(nameIsTaken(id, from));
    }
    // Rules come before the steps, and so cannot take a column out of a table that those make.
    TableRule rule = context.rules().ruleFor(id);
    for (SourceColumn column : made.columns()) {
      if (rule.excludeColumns().stream().anyMatch(column.name()::equalsIgnoreCase)) {
        throw new StepMismatchException(
            "Steps give %s the column %s, which %s excludes. Leave it out in the steps, and restart."
                .formatted(id, column.name(), rule.settingName("exclude-columns")));
      }
    }
  }

  static String nameIsTaken(TableId made, TableId from) {
    return "The steps of %s make the table %s, whose name another table has. Choose another in the action; a * there stands for the name of the source's table."
        .formatted(from, made);
  }

  private boolean isChanged(@Nullable TransformState former, TableId table) {
    String before = former == null ? "" : former.fingerprint();
    return !context.hooks().beforeKafka(table).fingerprint().equals(before);
  }

  /** A route for many tables may name a column that only some have, and a column may be dropped. */
  private void requireColumns(FittedSteps fitted, @Nullable TransformState former) {
    for (ActionColumn column : fitted.plan().unknownColumns()) {
      boolean misspelt =
          fitted.changed()
              && !fitted.steps().isOptional(column.action())
              && !fitted.steps().isForManyTables(column.action());
      boolean missed =
          former != null
              && !fitted.changed()
              && READING.contains(column.action().kind())
              && former.inputs().values().stream().anyMatch(column.name()::equalsIgnoreCase);
      if (misspelt || missed) {
        throw new StepMismatchException(column.lackedBy(fitted.input()));
      }
    }
  }

  /** A rename that the source could not follow looks like one column gone and another come. */
  private static void requireGuards(
      FittedSteps fitted, TransformState former, Map<String, String> formerNames) {
    Set<String> gone = new TreeSet<>(former.guarded());
    gone.removeAll(formerNames.values());
    gone.removeAll(fitted.names().keySet());
    Set<String> come = new TreeSet<>(fitted.names().keySet());
    come.removeIf(name -> former.inputs().containsKey(formerNames.getOrDefault(name, name)));
    come.removeAll(fitted.plan().hiddenColumns());
    if (!gone.isEmpty() && !come.isEmpty()) {
      throw new StepMismatchException(
          "Its steps hide %s, which has gone, and the new column %s may have the same values. Name the new one in the steps, or take the old one out, and restart."
              .formatted(String.join(", ", gone), String.join(", ", come)));
    }
  }
}
