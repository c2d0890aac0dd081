package dev.firn.load;

import java.util.AbstractList;
import java.util.List;

/** A batch after {@code findSchemas}: its records in Kafka's order, each ready to be decoded. */
public final class ResolvedBatch extends AbstractList<LoadRecord> {
  /** With the markers of chunks, and the records that are about many rows. */
  final List<LoadRecord> all;

  private final List<LoadRecord> records;

  ResolvedBatch(List<LoadRecord> all) {
    this.all = all;
    this.records =
        all.stream().filter(record -> record.marker == null && record.logRow == null).toList();
  }

  @Override
  public LoadRecord get(int index) {
    return records.get(index);
  }

  @Override
  public int size() {
    return records.size();
  }
}
