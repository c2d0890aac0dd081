package dev.firn.wiring;

import dev.firn.capture.OtherSources;
import dev.firn.config.SourceSettings;
import dev.firn.source.Inspector;
import dev.firn.source.Source;
import dev.firn.source.SourceTable;
import dev.firn.transform.KnownTable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A pipeline's sources, as the capture of one of them sees the others. */
record PipelineSources(Pipeline pipeline, String own) implements OtherSources {
  @Override
  public List<KnownTable> captured(Predicate<String> sources) {
    return others(sources)
        .flatMap(other -> KnownTable.of(pipeline.buffer(other.name()).state().stored()).stream())
        .toList();
  }

  @Override
  public List<SourceTable> inCatalog(Predicate<String> sources) {
    List<SourceTable> tables = new ArrayList<>();
    for (Source source : others(sources).map(pipeline::source).filter(Source::hasTables).toList()) {
      try (Inspector inspector = source.inspector()) {
        tables.addAll(inspector.tables());
      }
    }
    return tables;
  }

  private Stream<SourceSettings> others(Predicate<String> sources) {
    return pipeline.settings().sources().stream()
        .filter(other -> !other.name().equals(own) && sources.test(other.name()));
  }
}
