package dev.firn.config;

import dev.firn.config.syntax.NamePattern;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Collectors;

/**
 * What the settings need to know of a kind of database. An engine's module implements {@code
 * SourceEngine}, which extends this, and lists the class in {@code
 * META-INF/services/dev.firn.config.EngineDescriptor}.
 */
public interface EngineDescriptor {
  /** Every engine on the class path, in an order that does not depend on it. */
  static List<EngineDescriptor> installed() {
    return ServiceLoader.load(EngineDescriptor.class, EngineDescriptor.class.getClassLoader())
        .stream()
        .map(ServiceLoader.Provider::get)
        .sorted(Comparator.comparing(EngineDescriptor::displayName).reversed())
        .toList();
  }

  static Optional<EngineDescriptor> forScheme(String scheme) {
    return installed().stream()
        .filter(engine -> engine.schemes().contains(scheme.toLowerCase(Locale.ROOT)))
        .findFirst();
  }

  /** A list with commas, and this before the last. */
  static String displayNames(String separator) {
    return installed().stream()
        .map(EngineDescriptor::displayName)
        .collect(Collectors.joining(", "))
        .replaceFirst(", (?=[^,]*$)", separator);
  }

  /** The form of each engine's URLs, for messages. */
  static String exampleUrls() {
    return installed().stream()
        .map(EngineDescriptor::exampleUrl)
        .collect(Collectors.joining(" or "));
  }

  /** The product's name, for messages. */
  String displayName();

  /** The schemes of its URLs, in lower case. Firn writes the first. */
  List<String> schemes();

  int defaultPort();

  /**
   * Present where a source is one database, which its URL must name, and tables lie in schemas.
   * Otherwise a source is a server, and its databases take the place of schemas.
   */
  Optional<String> defaultSchema();

  /** Whether a pattern that matches a table's name selects it. None selects a system table. */
  boolean maySelect(SourceSettings source, NamePattern pattern, String schema);

  /** The options of its Debezium connector that take effect, beside those of every connector. */
  List<String> debeziumOptions();

  /** Whether the stream can come from a replica while the URL names the primary. */
  default boolean streamsBesidePrimary() {
    return false;
  }

  default String exampleUrl() {
    return "%s://user@host:%d%s"
        .formatted(schemes().get(0), defaultPort(), defaultSchema().isPresent() ? "/database" : "");
  }
}
