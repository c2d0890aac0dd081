package dev.firn.config;

import dev.firn.config.properties.Secret;
import dev.firn.config.syntax.NamePattern;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One {@code topic.*} block: topics that something else writes.
 *
 * @param pipeline the {@code name} setting, with which Firn's own topics begin
 * @param table a template: for {@code raw} with {topic}, for {@code debezium} as a source's
 * @param typedColumns whether each top-level field of a raw record has a column of its own
 * @param unwraps whether a raw record's payload is taken out of Connect's wrapper, and a value out
 *     of Protobuf's
 * @param takesOver the name of the Snowflake connector whose work Firn carries on
 * @param sameDatabase the names in Debezium's records, as SERVER/DATABASE, that are one database
 */
public record TopicSettings(
    String name,
    String pipeline,
    List<NamePattern> match,
    List<NamePattern> exclude,
    RecordKind as,
    String table,
    Encoding keyFormat,
    Encoding valueFormat,
    @Nullable Registry registry,
    MapEntries mapEntries,
    boolean keepsTombstones,
    boolean typedColumns,
    boolean unwraps,
    @Nullable String takesOver,
    List<NamePattern> sameDatabase) {

  /** What becomes of the records. */
  public enum RecordKind {
    RAW,
    DEBEZIUM
  }

  /** How a key or a value is written. {@code AUTO} tells by each one's bytes. */
  public enum Encoding {
    AUTO,
    JSON,
    AVRO,
    PROTOBUF,
    JSON_SCHEMA,
    TEXT;

    /** Each of these means a registry's framing; the registry says which format is inside. */
    public boolean needsRegistry() {
      return this == AVRO || this == PROTOBUF || this == JSON_SCHEMA;
    }
  }

  /** Whether the message indexes in Protobuf's framing count the types of maps' entries. */
  public enum MapEntries {
    AUTO,
    COUNTED,
    SKIPPED
  }

  /** A schema registry. The URL holds no credentials. */
  public record Registry(String url, @Nullable String user, @Nullable Secret password) {
    @Override
    public String toString() {
      return "the schema registry at " + url;
    }
  }

  /**
   * Whether the block takes the topic. A wildcard reaches Firn's own topics, and those that begin
   * with {@code _}, only where the pattern itself begins so; it never reaches state.
   */
  public boolean includes(String topic) {
    return match.stream()
            .anyMatch(pattern -> pattern.matches(topic) && isSelectedBy(pattern, topic))
        && exclude.stream().noneMatch(pattern -> pattern.matches(topic));
  }

  private boolean isSelectedBy(NamePattern pattern, String topic) {
    String text = pattern.toString().toLowerCase(Locale.ROOT);
    if (!text.contains("*")) {
      return true;
    }
    String own = pipeline + ".";
    if (topic.startsWith(own)) {
      // A captured table's topic is <name>.<source>.<schema>.<table>; the others have fewer parts.
      boolean state = topic.matches("[^.]+\\.(journal|[^.]+-(state|board|dead-letters)(-[^.]*)?)");
      return text.startsWith(own) && !state;
    }
    return !topic.startsWith("_") || (text.startsWith("_") && !topic.startsWith("__"));
  }

  /** A setting's full name, for messages: {@code topic.clicks.table} for {@code table}. */
  public String settingName(String key) {
    return "topic." + name + "." + key;
  }

  @Override
  public String toString() {
    return "topics " + name + " " + match;
  }
}
