package dev.firn.standin.catalog;

import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A row of TASK_HISTORY, recorded on the account so that it outlives its task. */
public record TaskRun(
    String id,
    ObjectName task,
    String owner,
    long root,
    State state,
    long scheduledAtMillis,
    @Nullable Long completedAtMillis,
    boolean manual,
    @Nullable String errorCode,
    @Nullable String errorMessage) {
  public static final MetadataTopic<TaskRun> TOPIC = new MetadataTopic<>("run", TaskRun.class);

  public enum State {
    EXECUTING,
    SUCCEEDED,
    SKIPPED,
    FAILED,
    FAILED_AND_AUTO_SUSPENDED
  }

  public static TaskRun starting(CatalogObject task, CatalogObject root, boolean manual) {
    return new TaskRun(
        UUID.randomUUID().toString(),
        task.name(),
        task.owner(),
        root.id(),
        State.EXECUTING,
        System.currentTimeMillis(),
        null,
        manual,
        null,
        null);
  }

  public TaskRun ended(State how, @Nullable SqlError error) {
    return new TaskRun(
        id,
        task,
        owner,
        root,
        how,
        scheduledAtMillis,
        System.currentTimeMillis(),
        manual,
        error == null ? null : error.paddedCode(),
        error == null ? null : error.text());
  }
}
