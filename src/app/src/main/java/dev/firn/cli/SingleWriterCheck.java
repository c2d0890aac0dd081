package dev.firn.cli;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.doctor.TargetConflictCheck;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceTable;
import dev.firn.wiring.Pipeline;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refuses settings under which a table would have two writers. Once a source has been captured, a
 * table that clashes is held instead, so that a new one cannot stop the others.
 */
final class SingleWriterCheck {
  private static final Logger LOG = LoggerFactory.getLogger(SingleWriterCheck.class);
  private static final int TIMEOUT_SECONDS = 15;

  private SingleWriterCheck() {}

  static void requireOneWriterEach(Pipeline pipeline, boolean mayAskSources)
      throws InterruptedException {
    Settings settings = pipeline.settings();
    int blocks = settings.topics(TopicSettings.RecordKind.RAW).size();
    List<SourceSettings> databases =
        settings.sources().stream()
            .filter(source -> mayAskSources && !source.readsTopics())
            .toList();
    if (blocks == 0 || (blocks == 1 && databases.isEmpty())) {
      return;
    }
    try {
      List<CheckupFinding> faults =
          CompletableFuture.supplyAsync(() -> faults(pipeline, databases))
              .get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
      if (!faults.isEmpty()) {
        throw new SettingsException(faults.get(0).text());
      }
    } catch (ExecutionException | TimeoutException e) {
      // An outage must not stop the start. The stages name it, and hold a table that clashes.
      LOG.debug("The tables' writers cannot be checked", e);
    }
  }

  private static List<CheckupFinding> faults(Pipeline pipeline, List<SourceSettings> databases) {
    TargetConflictCheck conflicts = new TargetConflictCheck(pipeline.settings(), pipeline::cluster);
    for (SourceSettings source : databases) {
      List<CheckupFinding> faults =
          conflicts.among(pipeline.tablesInCatalog(source).stream().map(SourceTable::id).toList());
      if (!faults.isEmpty() && pipeline.buffer(source.name()).state().checkpoint().isEmpty()) {
        return faults;
      }
    }
    return conflicts.among(List.of());
  }
}
