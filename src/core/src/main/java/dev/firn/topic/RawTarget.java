package dev.firn.topic;

import dev.firn.config.NamePattern;
import dev.firn.config.TopicSettings;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.TargetNames;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** A raw topic, or a pattern of topics that share a table, and the table that it lands in. */
public record RawTarget(TopicSettings block, String topic, Target table) {

  /**
   * Of the topics that exist, and of those that the block names.
   *
   * @param existing the cluster's topics, as far as they are known
   */
  public static List<RawTarget> of(
      TopicSettings block, Collection<String> existing, String database) {
    boolean oneTable = TableNames.of(block, "a1").equals(TableNames.of(block, "b1"));
    Stream<String> named =
        block.match().stream()
            .map(NamePattern::toString)
            .filter(pattern -> oneTable || !pattern.contains("*"));
    return Stream.concat(existing.stream(), named)
        .filter(block::includes)
        .distinct()
        .map(
            topic ->
                new RawTarget(
                    block, topic, TargetNames.inDatabase(database, TableNames.of(block, topic))))
        .toList();
  }
}
