package dev.firn.standin.translate.metadata;

import static org.apache.commons.lang3.StringUtils.capitalize;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoad;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.TaskRun;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.translate.DuckDbQuery;
import dev.firn.standin.translate.Translation;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The table functions of INFORMATION_SCHEMA that tell what has happened. */
public final class HistoryFunctions {
  private final Translation translation;

  public HistoryFunctions(Translation translation) {
    this.translation = translation;
  }

  /** The first column is the time by which runs are sorted. */
  public DuckDbQuery runs(@Nullable String task) {
    Privileges access = translation.access();
    Instant since = translation.now().minus(Duration.ofDays(7));
    return new MetadataRows<TaskRun>(translation)
        .time("SCHEDULED_TIME", TaskRun::scheduledAtMillis)
        .text("QUERY_ID", TaskRun::id)
        .text("NAME", run -> run.task().last())
        .parts(TaskRun::task, "DATABASE_NAME", "SCHEMA_NAME")
        .text("STATE", TaskRun::state)
        .text("ERROR_CODE", TaskRun::errorCode)
        .text("ERROR_MESSAGE", TaskRun::errorMessage)
        .time("COMPLETED_TIME", TaskRun::completedAtMillis)
        .text("ROOT_TASK_ID", TaskRun::root)
        .of(
            translation.tables().metadata(access.account(), TaskRun.TOPIC, since).stream()
                .filter(
                    run ->
                        access.holds(run.owner())
                            && (task == null || run.task().last().equals(task)))
                .toList());
  }

  public DuckDbQuery copies(CatalogObject table) {
    Instant since = translation.now().minus(Duration.ofDays(14));
    return new MetadataRows<FileLoad>(translation)
        .text("FILE_NAME", FileLoad::path)
        .text("STAGE_LOCATION", FileLoad::stageLocation)
        .time("LAST_LOAD_TIME", FileLoad::atMillis)
        .integer("ROW_COUNT", FileLoad::rowsLoaded)
        .integer("ROW_PARSED", FileLoad::rowsParsed)
        .integer("FILE_SIZE", FileLoad::size)
        .text("FIRST_ERROR_MESSAGE", FileLoad::firstError)
        .integer("ERROR_COUNT", FileLoad::errors)
        .text(
            "STATUS",
            load -> capitalize(load.status().name().replace('_', ' ').toLowerCase(Locale.ROOT)))
        .parts(load -> table.name(), "TABLE_CATALOG_NAME", "TABLE_SCHEMA_NAME", "TABLE_NAME")
        .text(
            "PIPE_NAME", load -> load.pipe() == null ? null : ObjectName.parse(load.pipe()).last())
        .of(translation.tables().metadata(table, FileLoad.DONE, since));
  }
}
