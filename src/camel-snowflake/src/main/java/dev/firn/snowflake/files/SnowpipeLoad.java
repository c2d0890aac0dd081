package dev.firn.snowflake.files;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads a table's files with Snowpipe. A pipe ignores a name that it knows, so a file can be handed
 * to it any number of times. A pipe is never replaced, which would lose that memory: another
 * statement gets another pipe.
 */
final class SnowpipeLoad {

  private static final Logger LOG = LoggerFactory.getLogger(SnowpipeLoad.class);

  /** A file without an outcome is looked for in the history, and handed over again, this often. */
  private static final Duration RESUBMIT_INTERVAL = Duration.ofMinutes(3);

  private final SnowflakeSessionPool sql;
  private final SnowpipeApi api;
  private final QualifiedName table;
  private final Set<String> existing = ConcurrentHashMap.newKeySet();
  private final Map<String, SnowpipeHistory> histories = new ConcurrentHashMap<>();

  SnowpipeLoad(SnowflakeSessionPool sql, SnowpipeApi api, QualifiedName table) {
    this.sql = sql;
    this.api = api;
    this.table = table;
  }

  /** Makes the pipe for a statement, and returns the end of its name. */
  String ensure(CopyInto.CopyStatement statement) {
    String suffix = SafeNames.digest(statement.forPipe());
    if (!existing.contains(suffix)) {
      sql.run("CREATE PIPE IF NOT EXISTS %s AS %s".formatted(name(suffix), statement.forPipe()));
      existing.add(suffix);
    }
    return suffix;
  }

  /** The same, or nothing if the pipe cannot be made, or does not answer the user's calls. */
  Optional<String> usable(CopyInto.CopyStatement statement) {
    try {
      String suffix = ensure(statement);
      var unused = api.insertReport(name(suffix), null);
      return Optional.of(suffix);
    } catch (IngestException e) {
      LOG.debug("A file for {} is loaded without a pipe: {}", table, e.getMessage());
      return Optional.empty();
    }
  }

  String name(String suffix) {
    return table.shortSchemaSql() + "." + shortName(suffix);
  }

  private String shortName(String suffix) {
    return "FIRN_" + SafeNames.stem(table.name()) + "_" + suffix;
  }

  /**
   * @param inherited whether the pipe may have loaded the file long ago
   */
  FileWatch watch(StagedFile file, String path, boolean inherited) {
    return new FileWatch(file, path, inherited);
  }

  /** Follows one file through its pipe. */
  final class FileWatch {
    private final StagedFile file;
    private final String path;
    private final String pipe;
    private boolean doubtful;
    private Instant handOverAt = Instant.MIN;
    private @Nullable String beginMark;

    private FileWatch(StagedFile file, String path, boolean inherited) {
      this.file = file;
      this.path = path;
      this.pipe = name(file.loadMethod());
      this.doubtful = inherited;
    }

    Optional<FileLoadResult> look() {
      if (Instant.now().isAfter(handOverAt)) {
        if (doubtful && !pipeExists()) {
          existing.remove(file.loadMethod());
          return Optional.of(FileLoadResult.UNKNOWN);
        }
        Optional<FileLoadResult> known =
            doubtful ? reported().or(this::inHistory) : Optional.empty();
        if (known.isPresent()) {
          return known;
        }
        api.insertFiles(pipe, path);
        doubtful = true;
        handOverAt = Instant.now().plus(RESUBMIT_INTERVAL);
      }
      return reported();
    }

    private Optional<FileLoadResult> reported() {
      SnowpipeApi.InsertReport report = api.insertReport(pipe, beginMark);
      beginMark = report.nextBeginMark();
      return Optional.ofNullable(report.ended().get(path));
    }

    private Optional<FileLoadResult> inHistory() {
      return histories
          .computeIfAbsent(pipe, name -> new SnowpipeHistory(api, name))
          .find(path, file.madeAt().minus(FileLoadResult.CLOCK_SLACK));
    }

    private boolean pipeExists() {
      return !sql.run(
              "SHOW PIPES LIKE '%s' IN SCHEMA %s"
                  .formatted(shortName(file.loadMethod()), table.shortSchemaSql()))
          .isEmpty();
    }
  }
}
