package dev.firn.rawtopic;

import static java.util.Objects.requireNonNullElse;

import dev.firn.config.TopicSettings;
import dev.firn.kafka.ClusterMetadata;
import dev.firn.rawtopic.table.ConnectorTableNames;
import dev.firn.rawtopic.table.RawTableManager;
import dev.firn.rawtopic.table.TopicHeldException;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds where a Snowflake connector has stopped. */
record ConnectorTakeover(
    TopicSettings block,
    String connector,
    ClusterMetadata cluster,
    RawTableManager tables,
    ChannelReports reports) {
  private static final Logger LOG = LoggerFactory.getLogger(ConnectorTakeover.class);

  /**
   * The first offset that the connector has not loaded, for those partitions that it knows. A
   * channel's token is exact; the group's offset lags behind it, and is all that Snowpipe leaves.
   */
  Map<TopicPartition, Long> starts(
      QualifiedName table, List<TopicPartition> partitions, Map<TopicPartition, Long> beginnings) {
    String group = "connect-" + connector;
    if (cluster.hasMembers(group)) {
      throw new TopicHeldException(
          "Connector %s still runs, as its group %s has members. Stop it, and Firn carries on."
              .formatted(connector, group));
    }
    Map<TopicPartition, Long> committed = cluster.committed(group);
    boolean exists = tables.exists(table);
    Map<String, String> tokens = exists ? tokens(table, partitions) : Map.of();
    Map<TopicPartition, Long> starts = new HashMap<>();
    for (TopicPartition partition : partitions) {
      Long ofGroup = committed.get(partition);
      OptionalLong token = token(tokens, partition);
      if (token.isPresent()) {
        // Between the two lie records that the connector dropped, which are no gap if deleted.
        long passed =
            Math.min(requireNonNullElse(ofGroup, 0L), beginnings.getOrDefault(partition, 0L));
        starts.put(partition, Math.max(token.getAsLong() + 1, passed));
      } else if (ofGroup != null) {
        starts.put(partition, ofGroup);
      }
    }
    if (exists && committed.isEmpty() && starts.isEmpty()) {
      throw new TopicHeldException(
          "Group %s has no offsets, and %s no channel of that connector. Correct %s, or remove it to load the topic from its start."
              .formatted(group, table, block.settingName("takes-over")));
    }
    starts.forEach(
        (partition, start) ->
            LOG.info("Taking {} over from {} at offset {}", partition, connector, start));
    return starts;
  }

  /** Version 4's channels are on the default pipe. Version 3's classic ones show only in SQL. */
  private Map<String, String> tokens(QualifiedName table, List<TopicPartition> partitions) {
    Map<String, String> tokens = new HashMap<>();
    try {
      tokens.putAll(reports.tokens(table.sql(), partitions.stream().map(this::named).toList()));
    } catch (RuntimeException e) {
      if (SnowflakeFault.classify(e) != SnowflakeFault.Kind.OTHER) {
        throw e;
      }
      // The table has no default pipe yet.
    }
    if (tokens.size() < partitions.size()) {
      tables.offsetTokens(table).forEach(tokens::putIfAbsent);
    }
    return tokens;
  }

  /** Version 4 puts the connector's name before a channel's, and version 3 only on request. */
  private OptionalLong token(Map<String, String> tokens, TopicPartition partition) {
    return Stream.of(named(partition), plain(partition))
        .map(channel -> tokens.getOrDefault(channel, ""))
        .filter(token -> token.matches("[0-9]{1,18}"))
        .mapToLong(Long::parseLong)
        .findFirst();
  }

  private String named(TopicPartition partition) {
    return ConnectorTableNames.asTheConnector(connector) + "_" + plain(partition);
  }

  private static String plain(TopicPartition partition) {
    return (partition.topic() + "_" + partition.partition()).toUpperCase(Locale.ROOT);
  }
}
