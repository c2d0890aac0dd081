package dev.firn.snowflake.files;

import dev.firn.snowflake.SnowflakeConfiguration;
import dev.firn.snowflake.channel.FlushPolicy;
import dev.firn.snowflake.channel.IngestChannel;
import dev.firn.snowflake.channel.RowSender;
import dev.firn.snowflake.channel.TableChannels;
import dev.firn.snowflake.rest.SnowflakeRestClient;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The channels of one table whose rows travel as files on a stage, and what they share. */
public final class StagedFileChannels extends TableChannels<StagedFileChannel> {
  /**
   * What the tables of a producer share.
   *
   * @param piped whether new files go through a pipe. One that is on the stage already is finished
   *     by the loader that began it, since only that loader's history knows it.
   */
  record FileLoader(
      SnowflakeSessionPool sql, SnowpipeApi snowpipe, long fileBytes, boolean piped) {}

  final FileLoader loader;
  final InternalStage stage;
  final FailedFiles failed;
  final CopyInto copy;
  final SnowpipeLoad pipe;
  private final QualifiedName table;
  private final IngestChannel.Context context;

  StagedFileChannels(
      FileLoader loader, QualifiedName table, InternalStage stage, IngestChannel.Context context) {
    this.loader = loader;
    this.table = table;
    this.stage = stage;
    this.context = context;
    failed = new FailedFiles(table, stage, InternalStage.ofTable(loader.sql, table), context);
    copy = new CopyInto(loader.sql, table, stage);
    pipe = new SnowpipeLoad(loader.sql, loader.snowpipe, table);
  }

  public static RowSender newSender(
      SnowflakeSessionPool sql,
      SnowflakeRestClient rest,
      SnowflakeConfiguration options,
      boolean piped) {
    FileLoader loader = new FileLoader(sql, new SnowpipeApi(rest), options.getFileBytes(), piped);
    FlushPolicy flush =
        new FlushPolicy(options.getFlushRows(), options.getFlushBytes(), options.getFileInterval());
    Map<String, InternalStage> bySchema = new HashMap<>();
    return new RowSender(
        options,
        flush,
        (table, context) -> {
          InternalStage stage =
              bySchema.computeIfAbsent(
                  table.shortSchemaSql(),
                  schema -> InternalStage.of(sql, options.getStage(), table));
          return new StagedFileChannels(loader, table, stage, context);
        });
  }

  String folder(String channel) {
    return "firn/" + SafeNames.of(table) + "/" + SafeNames.of(channel) + "/";
  }

  @Override
  protected StagedFileChannel newChannel(String name) {
    return new StagedFileChannel(
        table, name, context, new ChannelFolder(this, name), loader.fileBytes);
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
