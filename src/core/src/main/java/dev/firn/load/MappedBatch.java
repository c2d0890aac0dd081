package dev.firn.load;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** A batch after {@code sendDeadLetters}: the records that are to land, partition by partition. */
public final class MappedBatch extends AbstractList<LoadRecord> {
  /** Each partition's records, by rising {@code seq}. */
  final Map<TopicPartition, List<LoadRecord>> partitions = new LinkedHashMap<>();

  /** Leaves out the records that belong to no change log, which are only dead letters. */
  MappedBatch(ResolvedBatch batch) {
    for (LoadRecord record : batch.all) {
      if (record.decoding != null && record.seq > 0) {
        List<LoadRecord> run =
            partitions.computeIfAbsent(record.partition, first -> new ArrayList<>());
        // After a rebalance, a batch can hold the same records twice.
        long last = run.isEmpty() ? 0 : run.get(run.size() - 1).seq;
        // A marker has the seq of its chunk's last row.
        if (record.seq > last || (record.seq == last && record.marker != null)) {
          run.add(record);
        }
      }
    }
  }

  @Override
  public LoadRecord get(int index) {
    int rest = index;
    for (List<LoadRecord> run : partitions.values()) {
      if (rest < run.size()) {
        return run.get(rest);
      }
      rest -= run.size();
    }
    throw new IndexOutOfBoundsException(index);
  }

  @Override
  public int size() {
    return partitions.values().stream().mapToInt(List::size).sum();
  }
}
