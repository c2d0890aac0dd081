package dev.firn.capture.state;

import dev.firn.source.SourceTable;
import dev.firn.transform.KnownTable;
import java.util.List;
import java.util.function.Predicate;

/** The tables of a pipeline's other sources, for which a rule with a wildcard may be meant. */
public interface OtherSources {

  /** Of those whose names pass the test: what their capture has stored. */
  List<KnownTable> captured(Predicate<String> sources);

  /** The same, from their databases. It throws {@link SourceException} if one cannot be asked. */
  List<SourceTable> inCatalog(Predicate<String> sources);
}
