package dev.firn.snowflake;

import dev.firn.warehouse.Target;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The channels of one table whose rows travel as files on a stage, and what they share. */
final class FileTable extends Destination<FileChannel> {
  /**
   * What the tables of a producer share.
   *
   * @param piped whether new files go through a pipe. One that is on the stage already is finished
   *     by the loader that began it, since only that loader's history knows it.
   */
  record Loader(SqlSessions sql, SnowpipeApi snowpipe, long fileBytes, boolean piped) {}

  final Loader loader;
  final Stage stage;
  final FailedFiles failed;
  final CopyLoad copy;
  final PipeLoad pipe;
  private final Target table;
  private final Channel.Shared shared;

  FileTable(Loader loader, Target table, Stage stage, Channel.Shared shared) {
    this.loader = loader;
    this.table = table;
    this.stage = stage;
    this.shared = shared;
    failed = new FailedFiles(table, stage, Stage.ofTable(loader.sql, table), shared);
    copy = new CopyLoad(loader.sql, table, stage);
    pipe = new PipeLoad(loader.sql, loader.snowpipe, table);
  }

  static Sender newSender(
      SqlSessions sql, IngestSession rest, SnowflakeConfiguration options, boolean piped) {
    Loader loader = new Loader(sql, new SnowpipeApi(rest), options.getFileBytes(), piped);
    Flush flush =
        new Flush(options.getFlushRows(), options.getFlushBytes(), options.getFileInterval());
    Map<String, Stage> bySchema = new HashMap<>();
    return new Sender(
        options,
        flush,
        (table, shared) -> {
          Stage stage =
              bySchema.computeIfAbsent(
                  table.shortSchemaSql(), schema -> Stage.of(sql, options.getStage(), table));
          return new FileTable(loader, table, stage, shared);
        });
  }

  String folder(String channel) {
    return "firn/" + Slugs.of(table) + "/" + Slugs.of(channel) + "/";
  }

  @Override
  protected FileChannel newChannel(String name) {
    return new FileChannel(table, name, shared, new ChannelFolder(this, name), loader.fileBytes);
  }

  @Override
  protected void drop(String channel) {
    stage.remove(folder(channel));
  }

  @Override
  protected void watchKeptFiles() {
    failed.lookSoon();
  }

  @Override
  protected Optional<String> keptFiles() {
    return Optional.ofNullable(failed.report());
  }
}
