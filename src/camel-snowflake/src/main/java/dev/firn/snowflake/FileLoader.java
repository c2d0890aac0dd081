package dev.firn.snowflake;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Sends rows as files on a stage, which COPY or Snowpipe loads. */
final class FileLoader implements Loader {
  private final SqlSessions sql;
  private final SnowpipeApi snowpipe;
  private final SnowflakeConfiguration options;
  private final boolean piped;
  private final Map<String, Stage> stages = new ConcurrentHashMap<>();
  private final Map<TableName, FileTable> tables = new ConcurrentHashMap<>();

  FileLoader(SqlSessions sql, SnowpipeApi snowpipe, SnowflakeConfiguration options, boolean piped) {
    this.piped = piped;
    this.sql = sql;
    this.snowpipe = snowpipe;
    this.options = options;
  }

  @Override
  public Flush flush() {
    return new Flush(options.getFlushRows(), options.getFlushBytes(), options.getFileInterval());
  }

  @Override
  public Destination<?> destination(TableName name, Channel.Shared shared) {
    Stage stage =
        stages.computeIfAbsent(
            name.shortSchemaSql(), schema -> Stage.of(sql, options.getStage(), name));
    FailedFiles failed = new FailedFiles(name, stage, Stage.ofTable(sql, name), shared);
    FileTable table =
        new FileTable(
            name,
            stage,
            failed,
            new CopyLoad(sql, name, stage),
            new PipeLoad(sql, snowpipe, name),
            piped);
    tables.put(name, table);
    return new Destination<>(
        channel ->
            new FileChannel(name, channel, shared, table.folder(channel), options.getFileBytes()));
  }

  @Override
  public void drop(TableName name, String channel) {
    FileTable table = tables.get(name);
    if (table != null) {
      table.folder(channel).delete();
    }
  }

  @Override
  public void watch(TableName name) {
    Objects.requireNonNull(tables.get(name)).failed().lookSoon();
  }

  @Override
  public @Nullable String problem() {
    return tables.values().stream()
        .map(table -> table.failed().report())
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }
}
