package dev.firn.snowflake.files;

import dev.firn.snowflake.SnowflakeConfiguration;
import dev.firn.snowflake.channel.FlushPolicy;
import dev.firn.snowflake.channel.IngestChannel;
import dev.firn.snowflake.channel.RowSender;
import dev.firn.snowflake.channel.TableChannels;
import dev.firn.snowflake.rest.SnowflakeRestClient;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The channels of one table whose rows travel as files on a stage, and what they share. */
public final class StagedFileChannels extends TableChannels<StagedFileChannel> {
  /** How a file gets from the stage into its table. */
  public enum LoadMethod {
    COPY,
    PIPE,
    /** A pipe, which wakes no warehouse; or COPY if the role can use none, or files queue up. */
    PIPE_OR_COPY
  }

  /**
   * What the tables of a producer share.
   *
   * @param method that of new files. One that is on the stage already is finished by the loader
   *     that began it, since only that loader's history knows it.
   */
  record FileLoader(
      SnowflakeSessionPool sql, SnowpipeApi snowpipe, long fileBytes, LoadMethod method) {}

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

  /**
   * For the rare row that cannot stream. It waits for no others, and has half as much memory.
   *
   * @param options a copy of the streaming sender's, which this alters
   */
  public static RowSender newSenderBesideStreaming(
      SnowflakeSessionPool sql, SnowflakeRestClient rest, SnowflakeConfiguration options) {
    options.setFileInterval(Duration.ZERO);
    options.setMaxUncommittedBytes(Math.max(1, options.getMaxUncommittedBytes() / 2));
    return newSender(sql, rest, options, LoadMethod.PIPE_OR_COPY);
  }

  public static RowSender newSender(
      SnowflakeSessionPool sql,
      SnowflakeRestClient rest,
      SnowflakeConfiguration options,
      LoadMethod method) {
    FileLoader loader = new FileLoader(sql, new SnowpipeApi(rest), options.getFileBytes(), method);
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
