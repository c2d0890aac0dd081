package dev.firn.source;

import dev.firn.config.EngineDescriptor;
import dev.firn.config.SourceSettings;
import java.util.List;
import java.util.Optional;

/** A kind of database, found by its URL's scheme. Outside its module, nothing names one. */
public interface SourceEngine extends EngineDescriptor {
  static List<SourceEngine> installed() {
    return EngineDescriptor.installed().stream().map(SourceEngine.class::cast).toList();
  }

  /** Empty for a source that is Debezium's topics, and so has no server. */
  static Optional<SourceEngine> of(SourceSettings source) {
    return Optional.ofNullable((SourceEngine) source.engine());
  }

  /** Opens no connection. */
  Source source(SourceSettings settings);

  /**
   * A server that takes writes.
   *
   * @param server tells it from others, under whatever name it is reached
   * @param rank of several such servers, the one with the highest is the primary
   */
  record Writable(String server, long rank) {}

  /** Asks the settings' host, if the URL has several. Empty for a replica. */
  default Optional<Writable> writable(SourceSettings settings) {
    throw SourceException.refused(
        "source.%s.url has several hosts. For %s, name one."
            .formatted(settings.name(), displayName()));
  }

  /** The id of the route template that captures it, which lies in {@code routes/ID.yaml}. */
  String captureRoute();

  /** The {@code connector.class} of its Debezium connector, whose settings can be imported. */
  String connectorClass();

  /**
   * Looks at all that capture will need, and changes nothing. A failure is among the findings.
   *
   * @param all the pipeline's sources, which may share the server
   */
  CheckupResult checkup(SourceSettings settings, List<SourceSettings> all);

  /**
   * The SQL with which an administrator makes a user that can only read.
   *
   * @param schemas those to copy, where the engine has {@linkplain #defaultSchema schemas}
   */
  String setupScript(SourceSettings settings, List<String> schemas, String password);

  /** Asks the server how much log it keeps. Empty while it keeps none for this source. */
  Optional<RetainedLog> retainedLog(SourceSettings settings);

  /** What becomes of the log while capture is paused, as a sentence. */
  String pauseWarning();

  /** Connects, to remove what capture has made. Empty if it makes nothing on the server. */
  default Optional<SourceTeardown> teardown(SourceSettings settings) {
    return Optional.empty();
  }

  /** What {@link #teardown} would remove, and how, for a server that cannot be reached. */
  default Optional<String> manualTeardown(SourceSettings settings) {
    return Optional.empty();
  }
}
