package dev.firn.rawtopic.table;

import dev.firn.config.TopicSettings;
import dev.firn.config.syntax.NamePattern;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.layout.TargetNames;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** A raw topic, or a pattern of topics that share a table, and the table that it lands in. */
public record RawTopicTarget(TopicSettings block, String topic, QualifiedName table) {

  /**
   * Of the topics that exist, and of those that the block names.
   *
   * @param existing the cluster's topics, as far as they are known
   */
  public static List<RawTopicTarget> of(
      TopicSettings block, Collection<String> existing, String database) {
    boolean oneTable =
        ConnectorTableNames.of(block, "a1").equals(ConnectorTableNames.of(block, "b1"));
    Stream<String> named =
        block.match().stream()
            .map(NamePattern::toString)
            .filter(pattern -> oneTable || !pattern.contains("*"));
    return Stream.concat(existing.stream(), named)
        .filter(block::includes)
        .distinct()
        .map(
            topic ->
                new RawTopicTarget(
                    block,
                    topic,
                    TargetNames.inDatabase(database, ConnectorTableNames.of(block, topic))))
        .toList();
  }
}
