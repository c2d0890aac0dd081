package dev.firn.cli;

import dev.firn.change.TableId;
import dev.firn.config.Engine;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.ops.doctor.RivalWriters;
import dev.firn.source.Concern;
import dev.firn.source.Inspector;
import dev.firn.source.SourceTable;
import dev.firn.wiring.Pipeline;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Refuses settings under which a table would have two writers. Once a source has been captured, a
 * table that clashes is held instead, so that a new one cannot stop the others.
 */
final class FirstStartCheck {
  private static final Logger LOG = LoggerFactory.getLogger(FirstStartCheck.class);
  private static final int PATIENCE_SECONDS = 15;

  private FirstStartCheck() {}

  static void requireOneWriterEach(Pipeline pipeline, boolean mayAskSources)
      throws InterruptedException {
    Settings settings = pipeline.settings();
    int blocks = settings.topics(TopicSettings.As.RAW).size();
    List<SourceSettings> databases =
        settings.sources().stream()
            .filter(source -> mayAskSources && source.engine() != Engine.KAFKA)
            .toList();
    if (blocks == 0 || (blocks == 1 && databases.isEmpty())) {
      return;
    }
    List<Concern> faults = orNoneIfAway(() -> faults(pipeline, databases));
    if (!faults.isEmpty()) {
      throw new SettingsException(faults.get(0).text());
    }
  }

  private static List<Concern> faults(Pipeline pipeline, List<SourceSettings> databases) {
    RivalWriters rivals = new RivalWriters(pipeline.settings(), pipeline::cluster);
    for (SourceSettings source : databases) {
      List<Concern> faults = rivals.among(tablesOf(pipeline, source));
      if (!faults.isEmpty() && pipeline.buffer(source.name()).state().checkpoint().isEmpty()) {
        return faults;
      }
    }
    return rivals.among(List.of());
  }

  private static List<TableId> tablesOf(Pipeline pipeline, SourceSettings source) {
    try (Inspector inspector = pipeline.source(source).inspector()) {
      return inspector.tables().stream().map(SourceTable::id).toList();
    }
  }

  /** An outage must not stop the start. The stages name it, and hold a table that clashes. */
  private static List<Concern> orNoneIfAway(Supplier<List<Concern>> check)
      throws InterruptedException {
    try {
      return CompletableFuture.supplyAsync(check).get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException e) {
      LOG.debug("The tables' writers cannot be checked", e);
      return List.of();
    }
  }
}
