package dev.firn.snowflake;

import dev.firn.snowflake.IngestException.Reason;
import dev.firn.warehouse.Sql;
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
  private final FileTable table;
  private final String channel;
  private final String folder;
  private final Ledger ledger;

  /** The statement for the file that this turn has written. */
  private CopyLoad.@Nullable Source source;

  private PipeLoad.@Nullable Watch watch;

  ChannelFolder(FileTable table, String channel) {
    this.table = table;
    this.channel = channel;
    this.folder = table.folder(channel);
    this.ledger = new Ledger(table.stage, folder);
  }

  Ledger.Standing open() {
    source = null;
    watch = null;
    table.stage.ensure();
    table.failed.lookOnce();
    return ledger.takeTurn();
  }

  /** Uploads rows as the channel's next file. */
  StagedFile stage(Batch batch) {
    try (Scratch scratch = new Scratch()) {
      Path draft = scratch.file("draft");
      LongSummaryStatistics offsets = batch.write(draft);
      CopyLoad.Source reading = table.copy.source(() -> draft);
      StagedFile file =
          new StagedFile(
              ledger.turn(),
              Slugs.digest(batch.stream()),
              offsets.getMin(),
              offsets.getMax(),
              offsets.getCount(),
              Instant.now().truncatedTo(ChronoUnit.SECONDS),
              table.loader.piped() ? table.pipe.ensure(reading) : StagedFile.BY_COPY);
      table.stage.put(Files.move(draft, scratch.file(file.name())), folder);
      if (!ledger.mark(file)) {
        throw IngestException.unavailable(
            "Something removes files from %s", table.stage.at(folder));
      }
      source = reading;
      return file;
    } catch (IOException e) {
      throw Scratch.unusable(e);
    }
  }

  /** Moves the marked file on. Once it has an outcome, it is gone from the folder. */
  Optional<Loaded> load(StagedFile file) {
    try (Scratch scratch = new Scratch()) {
      Supplier<Path> content = () -> table.stage.get(folder, file.name(), scratch);
      Optional<Loaded> outcome = outcome(file, content);
      if (outcome.isPresent()) {
        if (outcome.get().rows() != file.rows()) {
          table.failed.keep(content.get(), channel, file, outcome.get());
        }
        table.stage.remove(folder + file.name());
        watch = null;
      }
      source = null;
      return outcome;
    } catch (IOException e) {
      throw Scratch.unusable(e);
    } catch (IngestException e) {
      if (e.reason() == Reason.PERMANENT) {
        // It is no failure if another writer has finished the file meanwhile.
        ledger.listInTurn();
      }
      throw e;
    }
  }

  private Optional<Loaded> outcome(StagedFile file, Supplier<Path> content) {
    String path = folder + file.name();
    CopyLoad.Source fresh = source;
    if (file.age().compareTo(Loaded.REMEMBERED) > 0) {
      return Optional.of(Loaded.UNKNOWN);
    }
    if (file.isPiped()) {
      if (watch == null) {
        watch = table.pipe.watch(file, path, fresh == null);
      }
      return watch.look();
    }
    CopyLoad copy = table.copy;
    if (fresh != null) {
      return copy.run(fresh, path);
    }
    return copy.history(file).or(() -> copy.run(copy.source(content), path));
  }

  /** Where a person can see why a file has no outcome yet. */
  String whereToLook(StagedFile file) {
    return file.isPiped()
        ? "SYSTEM$PIPE_STATUS(" + Sql.text(table.pipe.name(file.way())) + ")"
        : "Snowflake's query history";
  }
}
