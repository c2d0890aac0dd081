package dev.firn.load;

import dev.firn.buffer.ChangeTopicScan;
import dev.firn.buffer.control.ChunkReaders;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.RowReaders;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.snowflake.Append;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogEntry;
import dev.firn.warehouse.changelog.ChangeLogRow;
import dev.firn.warehouse.kind.TargetKind;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * Makes the log's rows of the records that are about many rows. Those pass through no step of the
 * route, so where a table needs each row they land without their contents, and apply has it read
 * again.
 */
final class BulkRecordMapper {
  private final RowReaders readers;
  private final Optional<String> destination;
  private final Function<TableId, TargetKind> kinds;
  private final Predicate<TableId> hasSteps;
  private final Set<TableId> declared = ConcurrentHashMap.newKeySet();
  private volatile boolean started;

  BulkRecordMapper(
      ControlTopic controlTopic,
      Optional<String> destination,
      Function<TableId, TargetKind> kinds,
      Predicate<TableId> hasSteps) {
    this.readers = new RowReaders(controlTopic);
    this.destination = destination;
    this.kinds = kinds;
    this.hasSteps = hasSteps;
  }

  /** For the tables that are there already, since no record of theirs may come for long. */
  void declareAtStart(Supplier<Map<TableId, TableState>> captured) {
    if (!started) {
      declare(captured.get().keySet());
      started = true;
    }
  }

  /** Tells capture, once for each table, whether to send no such records. */
  private void declare(Collection<TableId> tables) {
    List<TableId> fresh = tables.stream().filter(table -> !declared.contains(table)).toList();
    if (!fresh.isEmpty()) {
      readers.declare(ChunkReaders.destination(destination), fresh, this::reasonToNeedRows);
      declared.addAll(fresh);
    }
  }

  private Optional<String> reasonToNeedRows(TableId table) {
    String where = destination.map(name -> " in destination " + name).orElse("");
    if (hasSteps.test(table)) {
      return Optional.of("its steps before Snowflake%s must see each row".formatted(where));
    }
    return kinds.apply(table).isMerged()
        ? Optional.empty()
        : Optional.of("its view or dynamic table%s needs a record for each row".formatted(where));
  }

  void map(List<LoadRecord> records) {
    Set<TableId> tables = new HashSet<>();
    Set<TableId> refused = new HashSet<>();
    TableId last = null;
    for (LoadRecord record : records) {
      LoadRecord.Decoding decoding = record.decoding;
      if (decoding != null && !decoding.table().equals(last)) {
        last = decoding.table();
        tables.add(last);
      }
      if (decoding != null && record.isBulk) {
        record.logRow = ChangeLogRow.withoutContents(record.seq, Op.BULK.letter());
        if (reasonToNeedRows(decoding.table()).isEmpty()) {
          ChangeTopicScan.decode(record.consumed, decoding.schema())
              .filter(change -> change.bulk() != null)
              .ifPresent(change -> fill(record, change));
        }
      } else if (decoding != null
          && record.marker == null
          && decoding.schema().lacksColumns()
          && hasSteps.test(decoding.table())) {
        // Steps cannot judge a part of a row. One record without contents has the table read.
        String op = refused.add(decoding.table()) ? Op.BULK.letter() : ChangeLog.STUB;
        record.logRow = ChangeLogRow.withoutContents(record.seq, op);
      }
    }
    declare(tables);
  }

  private static void fill(LoadRecord record, Change change) {
    ChangeLogRow row = new ChangeLogRow(ChangeLogEntry.bulk(change));
    record.logRow = row.json(Append::fits);
    record.hasNullOverflow = row.hasNullOverflow();
  }
}
