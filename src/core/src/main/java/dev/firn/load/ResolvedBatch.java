package dev.firn.load;

import java.util.AbstractList;
import java.util.List;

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
}
