package dev.firn.load;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** A batch after {@code findSchemas}: its records in Kafka's order, each ready to be decoded. */
public final class ResolvedBatch extends AbstractList<LoadRecord> {
  private final List<LoadRecord> records;

  ResolvedBatch(List<LoadRecord> records) {
    this.records = records;
  }

  @Override
  public LoadRecord get(int index) {
    return records.get(index);
  }

  @Override
  public int size() {
    return records.size();
  }

  /** Leaves out the records that belong to no change log, which are only dead letters. */
  MappedBatch mapped() {
    Map<TopicPartition, List<LoadRecord>> partitions = new LinkedHashMap<>();
    for (LoadRecord record : records) {
      if (record.decoding != null && record.seq > 0) {
        List<LoadRecord> run =
            partitions.computeIfAbsent(record.partition, first -> new ArrayList<>());
        // After a rebalance, a batch can hold the same records twice.
        if (run.isEmpty() || record.seq > run.get(run.size() - 1).seq) {
          run.add(record);
        }
      }
    }
    return new MappedBatch(partitions);
  }
}
