package dev.firn.load;

import dev.firn.buffer.format.EnvelopeScanner;
import dev.firn.change.ListPartitions;
import dev.firn.change.TableId;
import dev.firn.warehouse.changelog.PlainRowWriter;
import dev.firn.warehouse.changelog.ScannedChange;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes records into their rows for the change log straight from their bytes, where no step of the
 * user's needs them as maps. It leaves each record that is not plain as it is.
 */
final class PlainRecordMapper {
  /** Kafka's client and the compression of rows keep two cores busy as it is. */
  private static final int BUSY_CORES = 2;

  /** Less is mapped sooner than another thread wakes. */
  private static final int LEAST_BYTES_A_THREAD = 64 * 1024;

  private record Transcoder(EnvelopeScanner scanner, PlainRowWriter writer) {
    Transcoder(LoadRecord.Decoding decoding) {
      this(
          new EnvelopeScanner(decoding.schema()),
          new PlainRowWriter(decoding.schema(), decoding.keepsBefore()));
    }

    byte @Nullable [] logRow(byte[] value, long seq) {
      ScannedChange change = scanner.scan(value);
      return change == null ? null : writer.write(change, seq);
    }
  }

  private final Predicate<TableId> hasSteps;
  private final int mostThreads;

  PlainRecordMapper(Predicate<TableId> hasSteps, int cores) {
    this.hasSteps = hasSteps;
    this.mostThreads = Math.max(1, cores - BUSY_CORES + 1);
  }

  /** Each record keeps its own row, so it does not matter which thread is first. */
  void map(List<LoadRecord> records) {
    int threads = threadsFor(records);
    if (threads <= 1) {
      mapInTurn(records);
    } else {
      ListPartitions.of(records, (records.size() + threads - 1) / threads).parallelStream()
          .forEach(this::mapInTurn);
    }
  }

  private int threadsFor(List<LoadRecord> records) {
    if (mostThreads == 1) {
      return 1;
    }
    long bytes = 0;
    for (LoadRecord record : records) {
      byte[] value = record.consumed.value();
      bytes += value == null ? 0 : value.length;
    }
    return (int) Math.min(mostThreads, bytes / LEAST_BYTES_A_THREAD);
  }

  private void mapInTurn(List<LoadRecord> records) {
    // Made anew for each batch, since each grows to its table's largest row.
    IdentityHashMap<LoadRecord.Decoding, Transcoder> transcoders = new IdentityHashMap<>();
    for (LoadRecord record : records) {
      LoadRecord.Decoding decoding = record.decoding;
      if (decoding == null || record.seq == 0 || record.consumed.value() == null) {
        continue;
      }
      Transcoder transcoder = transcoders.get(decoding);
      if (transcoder == null && !hasSteps.test(decoding.table())) {
        transcoder = new Transcoder(decoding);
        transcoders.put(decoding, transcoder);
      }
      if (transcoder != null) {
        record.logRow = transcoder.logRow(record.consumed.value(), record.seq);
      }
    }
  }
}
