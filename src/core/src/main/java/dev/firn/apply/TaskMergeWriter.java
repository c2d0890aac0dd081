package dev.firn.apply;

import dev.firn.warehouse.ApplyTask;
import dev.firn.warehouse.Block;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Keys;
import dev.firn.warehouse.StatementTimeout;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hands each group's transaction to the source's Snowflake task, unless that cannot run it. */
final class TaskMergeWriter extends Merger {
  private final TaskRunner task;

  TaskMergeWriter(
      Lanes lanes,
      StateStore store,
      Destinations destinations,
      Mirror mirror,
      Purger purger,
      ApplyTask task) {
    super(lanes, store, destinations, mirror, purger);
    this.task = new TaskRunner(lanes, store, destinations.database(), task);
  }

  @Override
  public @Nullable String problem() {
    return task.followers();
  }

  @Override
  Keys keys(Plan plan) {
    return super.keys(plan).notPlain();
  }

  @Override
  List<Transaction> commitAll(MergeRun run, List<Transaction> transactions) throws SQLException {
    List<Transaction> committed = new ArrayList<>();
    List<Transaction> own = new ArrayList<>();
    for (Transaction transaction : transactions) {
      if (!task.canRun(transaction)) {
        own.add(transaction);
      } else if (commitByTask(run, transaction)) {
        committed.add(transaction);
      }
    }
    for (Transaction transaction : super.commitAll(run, own)) {
      committed.add(transaction);
      if (!transaction.logs().isEmpty()) {
        // It was too long for the task's body, so the task runs empty for the user's tasks.
        StateStore.Commit nothing =
            store.prepare(List.of(), transaction.group(), run.round().checkpoint().sourceTime());
        List<ChangeLog> oneLog = transaction.logs().subList(0, 1);
        task.commit(new Transaction(transaction.group(), oneLog, List.of(), nothing), true);
      }
    }
    return committed;
  }

  private boolean commitByTask(MergeRun run, Transaction transaction) throws SQLException {
    try {
      task.commit(transaction, run.round().schedule().urgent());
      return true;
    } catch (TaskFailure e) {
      // A task's history does not say whose statement failed, so they are tried and rolled back.
      Block.Stop stop = e.ran ? lanes.first().rehearse(transaction.merges()).orElse(null) : null;
      if (stop == null && e.ran && lanes.first().sendsSingly()) {
        return false;
      } else if (stop == null || stop.statement() < 0) {
        throw e;
      }
      Plan plan = transaction.work().get(stop.statement()).plan();
      SQLException failure = stop.failure();
      if (plan == null) {
        lookAgain(run, transaction, failure);
      } else {
        hold(run, plan, failure == null || StatementTimeout.caused(failure) ? failure : e);
      }
      return false;
    }
  }
}
