package dev.firn.doctor;

import dev.firn.buffer.PipelineCluster;
import dev.firn.change.TableId;
import dev.firn.config.IngestSettings;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.ClusterMetadata;
import dev.firn.rawtopic.table.RawTopicTarget;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.source.CheckupFinding;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.layout.TargetNames;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the raw topics whose table has another writer in the same settings. Several topics may
 * share a table, but a source's table replaces the rows that it finds.
 */
public final class TargetConflictCheck {
  private static final Logger LOG = LoggerFactory.getLogger(TargetConflictCheck.class);

  private final Settings settings;
  private final String database;
  private final List<RawTopicTarget> raw;

  /**
   * @param cluster asked for its topics, unless it is the embedded broker
   */
  public TargetConflictCheck(Settings settings, Supplier<PipelineCluster> cluster) {
    this.settings = settings;
    this.database =
        TargetNames.nameOf(settings.properties().getOrDefault("snowflake.database", "?"));
    List<TopicSettings> blocks = settings.topics(TopicSettings.RecordKind.RAW);
    Set<String> topics = new TreeSet<>();
    settings.ingests().stream().map(IngestSettings::topic).forEach(topics::add);
    if (!blocks.isEmpty() && !settings.kafka().embedded()) {
      try {
        topics.addAll(new ClusterMetadata(cluster.get()).topics(topic -> true).keySet());
      } catch (KafkaException | SettingsException e) {
        LOG.debug("The topics cannot be listed, which Kafka's own check reports", e);
      }
    }
    this.raw =
        blocks.stream()
            .flatMap(block -> RawTopicTarget.of(block, topics, database).stream())
            .toList();
  }

  /** A fault for each table that would have two writers. */
  public List<CheckupFinding> among(Collection<TableId> sourceTables) {
    Map<QualifiedName, TableId> copies = new HashMap<>();
    for (TableId id : sourceTables) {
      try {
        copies.put(PlannedTable.targetOf(settings, id, database), id);
      } catch (TargetMismatchException | SettingsException e) {
        LOG.debug("{} has no target, for which it is held", id, e);
      }
    }
    Map<QualifiedName, String> faults = new LinkedHashMap<>();
    Map<List<Object>, RawTopicTarget> firstWriters = new HashMap<>();
    for (RawTopicTarget each : raw) {
      TableId copied = copies.get(each.table());
      RawTopicTarget first = firstWriters.putIfAbsent(List.of(each.topic(), each.table()), each);
      if (copied != null) {
        faults.putIfAbsent(
            each.table(),
            "%s and the topic %s would both be written to %s. Give the source's table another name with %s or snowflake.table-name, or the topic another table with %s."
                .formatted(
                    copied,
                    each.topic(),
                    each.table(),
                    settings.tables().ruleFor(copied).settingName("name"),
                    each.block().settingName("table")));
      } else if (first != null) {
        faults.putIfAbsent(
            each.table(),
            "%s and %s would both load the topic %s into %s. Leave it out of one with %s."
                .formatted(
                    first.block().settingName("match"),
                    each.block().settingName("match"),
                    each.topic(),
                    each.table(),
                    each.block().settingName("exclude")));
      }
    }
    return faults.values().stream().map(CheckupFinding::fault).toList();
  }
}
