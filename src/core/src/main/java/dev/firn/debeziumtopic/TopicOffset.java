package dev.firn.debeziumtopic;

import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import dev.firn.change.TableId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How far one topic has been read. Part of a stored format, and changed in place.
 *
 * @param id Kafka's, which differs for a topic that was made again
 * @param offsets by partition, the first that has never been read
 * @param tables those that its records have named, of which release 0.1.0 kept the first two
 * @param databases the first two that its records have named
 * @param deleted by partition, the offset of the last record if that was a delete
 * @param withheld where the records begin that were read and not delivered
 * @param latest for {@link ResendDetector}, by partition, table and database
 * @param betweenSnapshots the tables without a key that Debezium is known not to be reading
 * @param behindSince when the topic was last read to its end, or first read, if that is not the
 *     source time of the whole block
 */
record TopicOffset(
    String id,
    Map<Integer, Long> offsets,
    @JsonDeserialize(as = LinkedHashSet.class) Set<TableId> tables,
    List<String> databases,
    Map<Integer, String> deleted,
    List<WithheldRecords.FirstWithheld> withheld,
    Map<String, ResendDetector.Latest> latest,
    Set<TableId> betweenSnapshots,
    @Nullable Instant behindSince) {

  /** Release 0.1.0 stored only the offsets, the tables and the last deletes. */
  TopicOffset {
    databases = requireNonNullElseGet(databases, ArrayList::new);
    withheld = requireNonNullElseGet(withheld, ArrayList::new);
    latest = requireNonNullElseGet(latest, TreeMap::new);
    betweenSnapshots = requireNonNullElseGet(betweenSnapshots, LinkedHashSet::new);
  }

  static TopicOffset atStart(String id) {
    return new TopicOffset(
        id,
        new TreeMap<>(),
        new LinkedHashSet<>(),
        new ArrayList<>(),
        new TreeMap<>(),
        new ArrayList<>(),
        new TreeMap<>(),
        new LinkedHashSet<>(),
        Instant.now());
  }

  TopicOffset withBehindSince(@Nullable Instant time) {
    return new TopicOffset(
        id, offsets, tables, databases, deleted, withheld, latest, betweenSnapshots, time);
  }

  void addSender(TableId table, @Nullable String database) {
    tables.add(table);
    if (database != null && databases.size() < 2 && !databases.contains(database)) {
      databases.add(database);
    }
  }

  @Nullable TableId onlyTable() {
    return tables.size() == 1 ? tables.iterator().next() : null;
  }

  boolean isPartitioned() {
    return offsets.size() > 1;
  }
}
