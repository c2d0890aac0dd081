package dev.firn.wiring;

import dev.firn.capture.state.OtherSources;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceTable;
import dev.firn.transform.KnownTable;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A pipeline's sources, as the capture of one of them sees the others. */
record PipelineSources(Pipeline pipeline, String own) implements OtherSources {
  @Override
  public List<KnownTable> captured(Predicate<String> sources) {
    return others(sources).flatMap(pipeline::capturedTables).toList();
  }

  @Override
  public List<SourceTable> inCatalog(Predicate<String> sources) {
    return others(sources)
        .filter(other -> !other.readsTopics())
        .flatMap(other -> pipeline.tablesInCatalog(other).stream())
        .toList();
  }

  private Stream<SourceSettings> others(Predicate<String> sources) {
    return pipeline.settings().sources().stream()
        .filter(other -> !other.name().equals(own) && sources.test(other.name()));
  }
}
