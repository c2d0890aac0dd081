package dev.firn.standin.translate.metadata;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoadRecord;
import dev.firn.standin.catalog.RolePrivileges;
import dev.firn.standin.catalog.TaskRun;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.TranslatedQuery;
import dev.firn.standin.translate.TranslationContext;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The table functions of INFORMATION_SCHEMA that tell what has happened. */
public final class HistoryFunctions {
  private final TranslationContext translation;

  public HistoryFunctions(TranslationContext translation) {
    this.translation = translation;
  }

  /** The first column is the time by which runs are sorted. */
  public TranslatedQuery runs(@Nullable String task) {
    RolePrivileges access = translation.access(translation.session());
    Instant since = translation.now().minus(Duration.ofDays(7));
    return new MetadataRows<TaskRun>(translation)
        .add(
            "SCHEDULED_TIME",
            SqlType.TIMESTAMP_LTZ,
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
            SqlType.TIMESTAMP_LTZ,
            run ->
                run.completedAtMillis() == null
                    ? null
                    : Instant.ofEpochMilli(run.completedAtMillis()))
        .text("ROOT_TASK_ID", TaskRun::root)
        .of(
            translation
                .tables()
                .metadata(access.account(), TaskRun.TOPIC, since, TaskRun.class)
                .stream()
                .filter(
                    run ->
                        access.holds(run.owner())
                            && (task == null || run.task().last().equals(task)))
                .toList());
  }

  public TranslatedQuery copies(CatalogObject table) {
    Instant since = translation.now().minus(Duration.ofDays(14));
    return new MetadataRows<FileLoadRecord>(translation)
        .text("FILE_NAME", FileLoadRecord::path)
        .text("STAGE_LOCATION", FileLoadRecord::stageLocation)
        .add("LAST_LOAD_TIME", SqlType.TIMESTAMP_LTZ, load -> Instant.ofEpochMilli(load.atMillis()))
        .add("ROW_COUNT", SqlType.INTEGER, FileLoadRecord::rowsLoaded)
        .add("ROW_PARSED", SqlType.INTEGER, FileLoadRecord::rowsParsed)
        .add("FILE_SIZE", SqlType.INTEGER, FileLoadRecord::size)
        .text("FIRST_ERROR_MESSAGE", FileLoadRecord::firstError)
        .add("ERROR_COUNT", SqlType.INTEGER, FileLoadRecord::errors)
        .text(
            "STATUS",
            load ->
                load.status().name().charAt(0)
                    + load.status().name().substring(1).replace('_', ' ').toLowerCase(Locale.ROOT))
        .text("TABLE_CATALOG_NAME", load -> table.name().parts().get(0))
        .text("TABLE_SCHEMA_NAME", load -> table.name().parts().get(1))
        .text("TABLE_NAME", load -> table.name().last())
        .text(
            "PIPE_NAME", load -> load.pipe() == null ? null : ObjectName.parse(load.pipe()).last())
        .of(translation.tables().metadata(table, FileLoadRecord.DONE, since, FileLoadRecord.class));
  }
}
