package dev.firn.snowflake.files;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.IngestException.Reason;
import dev.firn.snowflake.channel.ChannelEventLoop;
import dev.firn.snowflake.channel.IngestChannel;
import dev.firn.snowflake.sql.QualifiedName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the files that a table did not get whole, and reports them until a person removes them.
 * They go to the table's stage, or stay on the loader's if the role does not own the table.
 */
final class FailedFiles {
  private static final Logger LOG = LoggerFactory.getLogger(FailedFiles.class);
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);

  private record Place(InternalStage stage, String folder) {
    @Override
    public String toString() {
      return stage.at(folder);
    }
  }

  private final QualifiedName table;
  private final Place preferred;
  private final Place fallback;
  private final IngestChannel.Context context;
  private boolean watching;
  private volatile boolean looked;
  private volatile @Nullable String report;

  FailedFiles(
      QualifiedName table,
      InternalStage loaderStage,
      InternalStage tableStage,
      IngestChannel.Context context) {
    this.table = table;
    this.preferred = new Place(tableStage, "firn-failed/");
    this.fallback = new Place(loaderStage, "firn-failed/" + SafeNames.of(table) + "/");
    this.context = context;
  }

  @Nullable String report() {
    return report;
  }

  /** Finds the files of earlier runs. Blocks. */
  void lookOnce() {
    if (!looked) {
      look();
    }
  }

  /** The same in the background, for a table that may get no more rows. */
  void lookSoon() {
    repeat(
        Duration.ZERO,
        () -> {
          lookOnce();
          return false;
        });
  }

  /** Can be repeated, as the name depends only on the file and its outcome. Blocks. */
  void keep(Path content, String channel, StagedFile file, FileLoadResult loaded)
      throws IOException {
    String count = loaded.rows() < 0 ? "unknown" : Long.toString(loaded.rows());
    String name =
        "%s_%s-%s_%s_loaded-%s-of-%s.json.gz"
            .formatted(
                SafeNames.stem(channel),
                file.first(),
                file.last(),
                file.madeAt().getEpochSecond(),
                count,
                file.rows());
    Path named = Files.move(content, content.resolveSibling(name));
    Place place = preferred;
    try {
      place.stage().put(named, place.folder());
    } catch (IngestException e) {
      requireRefusal(e);
      place = fallback;
      place.stage().put(named, place.folder());
    }
    LOG.warn(
        "Snowflake loaded {} of the {} rows of a file for {}. It is kept in {} as {}.",
        loaded.rows() < 0 ? "an unknown number" : count,
        file.rows(),
        table,
        place,
        name);
    look();
  }

  private synchronized void look() {
    refresh();
    if (report != null && !watching) {
      watching = true;
      // Only while there are any, so that an idle loader sends nothing.
      repeat(pause(), this::areStillThere);
    }
  }

  /** Looks in the background, and again after a pause if the look fails or returns true. */
  private void repeat(Duration delay, Supplier<Boolean> look) {
    Consumer<Boolean> next =
        again -> {
          if (again) {
            repeat(pause(), look);
          }
        };
    ChannelEventLoop loop = context.loop();
    loop.runAfter(delay, () -> loop.call(look, next, cause -> next.accept(true)));
  }

  private synchronized boolean areStillThere() {
    refresh();
    watching = report != null;
    return watching;
  }

  private void refresh() {
    report = describe(preferred).or(() -> describe(fallback)).orElse(null);
    looked = true;
  }

  private Duration pause() {
    return Collections.max(List.of(SHORTEST_PAUSE, context.flush().get().interval()));
  }

  private Optional<String> describe(Place place) {
    try {
      List<String> names = place.stage().list(place.folder());
      return names.stream()
          .findFirst()
          .map(
              name ->
                  "%s may lack rows of %d kept %s, such as %s. COPY_HISTORY says why. Load what is missing, and run REMOVE %s."
                      .formatted(
                          table, names.size(), names.size() == 1 ? "file" : "files", name, place));
    } catch (IngestException e) {
      requireRefusal(e);
      return Optional.empty();
    }
  }

  private static void requireRefusal(IngestException failure) {
    if (failure.reason() != Reason.PERMANENT) {
      throw failure;
    }
  }
}
