package dev.firn.apply.writer;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TargetResolver;
import dev.firn.apply.writer.MergeWriter.GroupTransaction;
import dev.firn.warehouse.ScriptingBlock;
import dev.firn.warehouse.StatementTimeout;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.ApplyTask;
import dev.firn.warehouse.merge.KeyStatistics;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Hands each group's transaction to the source's Snowflake task, unless that cannot run it. */
public final class TaskMergeWriter extends MergeWriter {
  private final ApplyTaskRunner task;

  public TaskMergeWriter(
      ApplySessionPool sessions,
      ApplyStateStore store,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      ChangeLogPurger purger,
      Predicate<Round> commitsTogether,
      ApplyTask task) {
    super(sessions, store, resolver, appliedState, purger, commitsTogether);
    this.task = new ApplyTaskRunner(sessions, store, resolver.database(), task);
  }

  @Override
  public @Nullable String problem() {
    return task.childTaskFailure();
  }

  @Override
  KeyStatistics keys(MergePlan plan) {
    return super.keys(plan).notPlain();
  }

  @Override
  List<GroupTransaction> commitAll(MergeRun run, List<GroupTransaction> transactions)
      throws SQLException {
    List<GroupTransaction> committed = new ArrayList<>();
    List<GroupTransaction> own = new ArrayList<>();
    for (GroupTransaction transaction : transactions) {
      if (!task.canRun(transaction)) {
        own.add(transaction);
      } else if (commitByTask(run, transaction)) {
        committed.add(transaction);
      }
    }
    for (GroupTransaction transaction : super.commitAll(run, own)) {
      committed.add(transaction);
      if (!transaction.logs().isEmpty()) {
        // It was too long for the task's body, so the task runs empty for the user's tasks.
        ApplyStateStore.StateCommit nothing =
            store.prepare(List.of(), transaction.groups(), run.round().checkpoint().sourceTime());
        List<ChangeLog> oneLog = transaction.logs().subList(0, 1);
        task.commit(new GroupTransaction(transaction.groups(), oneLog, List.of(), nothing), true);
      }
    }
    return committed;
  }

  private boolean commitByTask(MergeRun run, GroupTransaction transaction) throws SQLException {
    try {
      task.commit(transaction, run.round().schedule().urgent());
      return true;
    } catch (ApplyTaskRunner.TaskFailedException e) {
      // A task's history does not say whose statement failed, so they are tried and rolled back.
      ScriptingBlock.Stop stop =
          e.ran ? sessions.primary().dryRun(transaction.merges()).orElse(null) : null;
      if (stop == null && e.ran && sessions.primary().sendsSingly()) {
        return false;
      } else if (stop == null || stop.statement() < 0) {
        throw e;
      }
      MergePlan plan = transaction.work().get(stop.statement()).plan();
      CascadeSchedule.Doubt doubt = transaction.work().get(stop.statement()).doubt();
      SQLException failure = stop.failure();
      if (plan == null) {
        recheckPolicies(run, transaction, failure);
      } else if (doubt != null) {
        run.cascades().accept(doubt);
      } else {
        hold(run, plan, failure == null || StatementTimeout.caused(failure) ? failure : e);
      }
      return false;
    }
  }
}
