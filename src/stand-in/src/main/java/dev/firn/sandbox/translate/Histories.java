package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Load;
import dev.firn.sandbox.catalog.TaskRun;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.Type;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The table functions of INFORMATION_SCHEMA that tell what has happened. */
final class Histories {
  private final Translation translation;

  Histories(Translation translation) {
    this.translation = translation;
  }

  /** The first column is the time by which runs are sorted. */
  Rows runs(@Nullable String task) {
    Access access = translation.access(translation.session());
    Instant since = translation.now().minus(Duration.ofDays(7));
    return new Listing<TaskRun>(translation)
        .add(
            "SCHEDULED_TIME",
            Type.TIMESTAMP_LTZ,
            run -> Instant.ofEpochMilli(run.scheduledAtMillis()))
        .text("QUERY_ID", TaskRun::id)
        .text("NAME", run -> run.task().last())
        .text("DATABASE_NAME", run -> run.task().parts().get(0))
        .text("SCHEMA_NAME", run -> run.task().parts().get(1))
        .text("STATE", TaskRun::state)
        .text("ERROR_CODE", TaskRun::errorCode)
        .text("ERROR_MESSAGE", TaskRun::errorMessage)
        .add(
            "COMPLETED_TIME",
            Type.TIMESTAMP_LTZ,
            run ->
                run.completedAtMillis() == null
                    ? null
                    : Instant.ofEpochMilli(run.completedAtMillis()))
        .text("ROOT_TASK_ID", TaskRun::root)
        .of(
            translation
                .tables()
                .notes(access.account(), TaskRun.TOPIC, since, TaskRun.class)
                .stream()
                .filter(
                    run ->
                        access.holds(run.owner())
                            && (task == null || run.task().last().equals(task)))
                .toList());
  }

  Rows copies(Entry table) {
    Instant since = translation.now().minus(Duration.ofDays(14));
    return new Listing<Load>(translation)
        .text("FILE_NAME", Load::path)
        .text("STAGE_LOCATION", Load::stageLocation)
        .add("LAST_LOAD_TIME", Type.TIMESTAMP_LTZ, load -> Instant.ofEpochMilli(load.atMillis()))
        .add("ROW_COUNT", Type.INTEGER, Load::rowsLoaded)
        .add("ROW_PARSED", Type.INTEGER, Load::rowsParsed)
        .add("FILE_SIZE", Type.INTEGER, Load::size)
        .text("FIRST_ERROR_MESSAGE", Load::firstError)
        .add("ERROR_COUNT", Type.INTEGER, Load::errors)
        .text(
            "STATUS",
            load ->
                load.status().name().charAt(0)
                    + load.status().name().substring(1).replace('_', ' ').toLowerCase(Locale.ROOT))
        .text("TABLE_CATALOG_NAME", load -> table.name().parts().get(0))
        .text("TABLE_SCHEMA_NAME", load -> table.name().parts().get(1))
        .text("TABLE_NAME", load -> table.name().last())
        .text("PIPE_NAME", load -> load.pipe() == null ? null : Name.parse(load.pipe()).last())
        .of(translation.tables().notes(table, Load.DONE, since, Load.class));
  }
}
