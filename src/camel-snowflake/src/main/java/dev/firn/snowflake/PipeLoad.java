package dev.firn.snowflake;

import dev.firn.warehouse.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Loads a table's files with Snowpipe. A pipe ignores a name that it knows, so a file can be handed
 * to it any number of times. A pipe is never replaced, which would lose that memory: another
 * statement gets another pipe.
 */
final class PipeLoad {
  /** A file without an outcome is looked for in the history, and handed over again, this often. */
  private static final Duration HAND_OVER_EVERY = Duration.ofMinutes(3);

  private final SqlSessions sql;
  private final SnowpipeApi api;
  private final Target table;
  private final Set<String> existing = ConcurrentHashMap.newKeySet();
  private final Map<String, PipeHistory> histories = new ConcurrentHashMap<>();

  PipeLoad(SqlSessions sql, SnowpipeApi api, Target table) {
    this.sql = sql;
    this.api = api;
    this.table = table;
  }

  /** Makes the pipe for a statement, and returns the end of its name. */
  String ensure(CopyLoad.Source source) {
    String way = Slugs.digest(source.forPipe());
    if (!existing.contains(way)) {
      sql.run("CREATE PIPE IF NOT EXISTS %s AS %s".formatted(name(way), source.forPipe()));
      existing.add(way);
    }
    return way;
  }

  String name(String way) {
    return table.shortSchemaSql() + "." + shortName(way);
  }

  private String shortName(String way) {
    return "FIRN_" + Slugs.stem(table.name()) + "_" + way;
  }

  /**
   * @param inherited whether the pipe may have loaded the file long ago
   */
  Watch watch(StagedFile file, String path, boolean inherited) {
    return new Watch(file, path, inherited);
  }

  /** One file's way through its pipe. */
  final class Watch {
    private final StagedFile file;
    private final String path;
    private final String pipe;
    private boolean doubtful;
    private Instant handOverAt = Instant.MIN;
    private @Nullable String beginMark;

    private Watch(StagedFile file, String path, boolean inherited) {
      this.file = file;
      this.path = path;
      this.pipe = name(file.way());
      this.doubtful = inherited;
    }

    Optional<Loaded> look() {
      if (Instant.now().isAfter(handOverAt)) {
        if (doubtful && !pipeExists()) {
          existing.remove(file.way());
          return Optional.of(Loaded.UNKNOWN);
        }
        Optional<Loaded> known = doubtful ? reported().or(this::inHistory) : Optional.empty();
        if (known.isPresent()) {
          return known;
        }
        api.insertFiles(pipe, path);
        doubtful = true;
        handOverAt = Instant.now().plus(HAND_OVER_EVERY);
      }
      return reported();
    }

    private Optional<Loaded> reported() {
      SnowpipeApi.Report report = api.insertReport(pipe, beginMark);
      beginMark = report.nextBeginMark();
      return Optional.ofNullable(report.ended().get(path));
    }

    private Optional<Loaded> inHistory() {
      return histories
          .computeIfAbsent(pipe, name -> new PipeHistory(api, name))
          .find(path, file.madeAt().minus(Loaded.CLOCK_SLACK));
    }

    private boolean pipeExists() {
      return !sql.run(
              "SHOW PIPES LIKE '%s' IN SCHEMA %s"
                  .formatted(shortName(file.way()), table.shortSchemaSql()))
          .isEmpty();
    }
  }
}
