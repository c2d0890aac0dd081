package dev.firn.kafka;

import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The names that one source has in Kafka. Only the loaders' group differs by destination. */
public record SourceTopics(String pipelineName, String source, Optional<String> destination) {
  private static final int LONGEST_NAME = 240;

  public SourceTopics(String pipelineName, String source) {
    this(pipelineName, source, Optional.empty());
  }

  /** Of each source and each block of raw topics. */
  static List<SourceTopics> allOf(Settings settings) {
    return Stream.concat(
            settings.sources().stream().map(SourceSettings::name),
            settings.topics().stream().map(TopicSettings::name))
        .distinct()
        .map(source -> new SourceTopics(settings.name(), source, settings.destination()))
        .toList();
  }

  public static String journal(String pipelineName) {
    return pipelineName + ".journal";
  }

  /** Capture's position, tables and schemas, written in the same transactions as the changes. */
  public String state() {
    return prefix() + "-state";
  }

  public String control() {
    return prefix() + "-board";
  }

  public String deadLetters() {
    return prefix() + "-dead-letters";
  }

  /** The chunks of all its tables' snapshots. */
  public String chunks() {
    return prefix() + "-chunks";
  }

  /** The compacted topics, with the state first. */
  List<String> compacted() {
    return List.of(state(), control(), deadLetters());
  }

  public String transactionalId() {
    return prefix() + "-capture";
  }

  public String loaderGroup() {
    return prefix() + "-load" + destination.map(name -> "." + name).orElse("");
  }

  /** Matches the topics of the source's tables and no others. */
  public String tablePattern() {
    return prefix().replace(".", "[.]") + "[.].*";
  }

  /**
   * The topic for a new table. A name that Kafka cannot take, or would confuse with one in use (it
   * does not tell {@code .} from {@code _}), is simplified and gets the table's digest.
   */
  public String forTable(TableId table, Predicate<String> inUse) {
    String plain = prefix() + "." + table.schema() + "." + table.table();
    String legal = plain.replaceAll("[^A-Za-z0-9._-]", "_");
    if (legal.equals(plain)
        && plain.length() <= LONGEST_NAME
        && !inUse.test(asKafkaCompares(plain))) {
      return plain;
    }
    return legal.substring(0, Math.min(legal.length(), LONGEST_NAME)) + "-" + table.digest();
  }

  /** Letter case is folded too, since a broker's file system may not tell it apart. */
  public static String asKafkaCompares(String topic) {
    return topic.replace('.', '_').toLowerCase(Locale.ROOT);
  }

  private String prefix() {
    return pipelineName + "." + source;
  }
}
