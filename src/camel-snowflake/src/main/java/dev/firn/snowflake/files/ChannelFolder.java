package dev.firn.snowflake.files;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.IngestException.Reason;
import dev.firn.snowflake.channel.FileBatch;
import dev.firn.snowflake.sql.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes one channel's files from the stage into the table. Calls block, and come one at a time.
 * After any that fails, the next must be {@link #open}.
 */
final class ChannelFolder {
  private final StagedFileChannels table;
  private final String channel;
  private final String folder;
  private final StageCommitLog commitLog;

  /** The statement for the file that this turn has written. */
  private CopyInto.@Nullable CopyStatement statement;

  private SnowpipeLoad.@Nullable FileWatch watch;

  ChannelFolder(StagedFileChannels table, String channel) {
    this.table = table;
    this.channel = channel;
    this.folder = table.folder(channel);
    this.commitLog = new StageCommitLog(table.stage, folder);
  }

  StageCommitLog.LastCommit open() {
    statement = null;
    watch = null;
    table.stage.ensure();
    table.failed.lookOnce();
    return commitLog.takeTurn();
  }

  /** Uploads rows as the channel's next file. */
  StagedFile stage(FileBatch batch) {
    try (TransferDirectory directory = new TransferDirectory()) {
      Path draft = directory.file("draft");
      LongSummaryStatistics offsets = batch.write(draft);
      CopyInto.CopyStatement copy = table.copy.statement(() -> draft);
      StagedFile file =
          new StagedFile(
              commitLog.turn(),
              SafeNames.digest(batch.stream()),
              offsets.getMin(),
              offsets.getMax(),
              offsets.getCount(),
              Instant.now().truncatedTo(ChronoUnit.SECONDS),
              loadMethod(batch, copy));
      table.stage.put(Files.move(draft, directory.file(file.name())), folder);
      if (!commitLog.mark(file)) {
        throw IngestException.unavailable(
            "Something removes files from %s", table.stage.at(folder));
      }
      statement = copy;
      return file;
    } catch (IOException e) {
      throw TransferDirectory.unusable(e);
    }
  }

  private String loadMethod(FileBatch batch, CopyInto.CopyStatement copy) {
    return switch (table.loader.method()) {
      case COPY -> StagedFile.BY_COPY;
      case PIPE -> table.pipe.ensure(copy);
      // A pipe takes about a minute for each file.
      case PIPE_OR_COPY ->
          batch.whole() ? table.pipe.usable(copy).orElse(StagedFile.BY_COPY) : StagedFile.BY_COPY;
    };
  }

  /** Moves the marked file on. Once it has an outcome, it is gone from the folder. */
  Optional<FileLoadResult> load(StagedFile file) {
    try (TransferDirectory directory = new TransferDirectory()) {
      Supplier<Path> content = () -> table.stage.get(folder, file.name(), directory);
      Optional<FileLoadResult> outcome = outcome(file, content);
      if (outcome.isPresent()) {
        if (outcome.get().rows() != file.rows()) {
          table.failed.keep(content.get(), channel, file, outcome.get());
        }
        table.stage.remove(folder + file.name());
        watch = null;
      }
      statement = null;
      return outcome;
    } catch (IOException e) {
      throw TransferDirectory.unusable(e);
    } catch (IngestException e) {
      if (e.reason() == Reason.PERMANENT) {
        // It is no failure if another writer has finished the file meanwhile.
        commitLog.listInTurn();
      }
      throw e;
    }
  }

  private Optional<FileLoadResult> outcome(StagedFile file, Supplier<Path> content) {
    String path = folder + file.name();
    CopyInto.CopyStatement fresh = statement;
    if (file.age().compareTo(FileLoadResult.HISTORY_RETENTION) > 0) {
      return Optional.of(FileLoadResult.UNKNOWN);
    }
    if (file.isPiped()) {
      if (watch == null) {
        watch = table.pipe.watch(file, path, fresh == null);
      }
      return watch.look();
    }
    CopyInto copy = table.copy;
    return fresh != null
        ? copy.run(fresh, path)
        : copy.history(file).or(() -> copy.run(copy.statement(content), path));
  }

  /** Where a person can see why a file has no outcome yet. */
  String whereToLook(StagedFile file) {
    return file.isPiped()
        ? "SYSTEM$PIPE_STATUS(" + Sql.text(table.pipe.name(file.loadMethod())) + ")"
        : "Snowflake's query history";
  }
}
