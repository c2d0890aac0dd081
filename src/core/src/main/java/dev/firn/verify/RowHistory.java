package dev.firn.verify;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.ChangeTopicScan;
import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.LandedOffset;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.BulkChange;
import dev.firn.change.Change;
import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.verify.RowTrace.Progress;
import dev.firn.verify.RowTrace.TracedChange;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.CascadeRows;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogCell;
import dev.firn.warehouse.changelog.RowKeyBuilder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds one row's changes in Kafka, in the change log and among the dead letters. */
final class RowHistory {
  private static final int MOST_CHANGES = 100;
  private static final int MOST_RECORDS_PER_PARTITION = 500_000;

  /** With its values by the table's present columns, and none of them hidden yet. */
  record Entry(TracedChange change, boolean hasLanded) {}

  private final SourceBuffer buffer;
  private final TableState state;
  private final TableSchema schema;
  private final Map<String, @Nullable Object> key;
  private final long watermark;
  private final List<String> notes;
  private final NavigableMap<Long, Entry> entries = new TreeMap<>();

  RowHistory(
      SourceBuffer buffer,
      TableState state,
      Map<String, @Nullable Object> key,
      long watermark,
      List<String> notes) {
    this.buffer = buffer;
    this.state = state;
    this.schema = buffer.state().schema(state);
    this.key = key;
    this.watermark = watermark;
    this.notes = notes;
  }

  /**
   * Oldest first. Kafka is read before the log, so that a change which lands meanwhile is found.
   *
   * @param since no applied change before this is looked for
   */
  List<Entry> read(SnowflakeSession session, ChangeLog log, Instant since) throws SQLException {
    readKafka();
    session.queryUnlessAbsent(logQuery(log, since), this::landed).forEach(this::add);
    readDeadLetters();
    List<Entry> all = List.copyOf(entries.values());
    if (all.size() >= MOST_CHANGES) {
      notes.add("Only the last %d changes are listed.".formatted(MOST_CHANGES));
    }
    return all.subList(Math.max(0, all.size() - MOST_CHANGES), all.size());
  }

  private void add(Entry entry) {
    entries.put(entry.change().seq(), entry);
  }

  private void readKafka() {
    Map<String, LandedOffset> landed = buffer.controlTopic().read(ControlEntry.LANDED);
    boolean whole =
        new ChangeTopicScan(buffer, state)
            .after(
                partition -> {
                  LandedOffset last = landed.get(LandedOffset.key(state.topic(), partition));
                  return Math.max(watermark, last == null ? 0 : last.seq());
                },
                MOST_RECORDS_PER_PARTITION,
                this::addIfOfRow);
    if (!whole) {
      notes.add("So much waits in Kafka that only its newest records were searched.");
    }
  }

  private void addIfOfRow(Change change) {
    Map<String, @Nullable Object> row = inPresentColumns(change.schema(), schema, change.row());
    BulkChange bulk = change.bulk();
    if (change.isOfManyRows() ? bulk == null || bulk.cascade() == null : hasKey(row)) {
      String op = name(change.op().letter());
      Instant time = change.origin().time();
      add(new Entry(new TracedChange(change.seq(), time, op, Progress.IN_KAFKA, row, null), false));
    }
  }

  private boolean hasKey(Map<String, @Nullable Object> row) {
    List<Column> columns = schema.keyColumns();
    return row.keySet().containsAll(schema.key())
        && KeyText.identity(columns, row).equals(KeyText.identity(columns, key));
  }

  /** A column that has gained a mask has a new id, so its earlier values are left behind here. */
  static Map<String, @Nullable Object> inPresentColumns(
      TableSchema then, TableSchema now, Map<String, @Nullable Object> row) {
    Map<Integer, String> names = new HashMap<>();
    if (then.lineage() == now.lineage()) {
      then.columns().forEach(column -> names.put(column.id(), column.name()));
    }
    Map<String, @Nullable Object> present = new LinkedHashMap<>();
    for (Column column : now.columns()) {
      String name = names.get(column.id());
      if (name != null && row.containsKey(name)) {
        present.put(column.name(), row.get(name));
      }
    }
    return present;
  }

  /** A log is filled in the order of SEQ and CHANGED_AT, so their bounds prune it. */
  private String logQuery(ChangeLog log, Instant since) {
    return """
        SELECT SEQ, OP, %s, TO_JSON(DATA) FROM %s
        WHERE SEQ >= %s AND (SEQ > %s OR CHANGED_AT >= %s) AND (ROW_KEY = %s OR OP IN ('t', 'b'))
        ORDER BY SEQ DESC LIMIT %s"""
        .formatted(
            TargetTableReader.text(
                new ComparedTable.ComparedColumn(
                    "", "CHANGED_AT", ValueType.of(ValueType.Kind.INSTANT))),
            log.sqlName(),
            schema.lineage(),
            watermark,
            SnowflakeTypes.literal(since),
            Sql.text(new RowKeyBuilder(schema).keyOf(key)),
            MOST_CHANGES);
  }

  private Entry landed(ResultSet record) throws SQLException {
    long seq = record.getLong(1);
    String time = record.getString(3);
    JsonNode data =
        RecordFormat.read(requireNonNullElse(record.getString(4), "{}"), JsonNode.class);
    Map<String, @Nullable Object> row = new LinkedHashMap<>();
    for (Column column : schema.columns()) {
      JsonNode cell = data.get(ChangeLog.cellName(column.id()));
      if (cell != null) {
        row.put(column.name(), cell.isNull() ? null : value(column.type(), cell));
      }
    }
    Progress progress = seq <= watermark ? Progress.APPLIED : Progress.IN_CHANGE_LOG;
    Instant at = time == null ? null : Instant.parse(time);
    return new Entry(
        new TracedChange(seq, at, name(record.getString(2)), progress, row, null), true);
  }

  private static Object value(ValueType type, JsonNode cell) {
    return cell.isArray()
        ? new ChangeLogCell(cell.get(0).asText(), false, cell.path(1).textValue()).value(type)
        : new ChangeLogCell(cell.asText(), true, null).value(type);
  }

  private static String name(String op) {
    return switch (op) {
      case "c" -> "insert";
      case "u" -> "update";
      case "d" -> "delete";
      case "r" -> "snapshot";
      case "t" -> "truncate";
      case "b" -> "bulk change";
      case CascadeRows.DELETED -> "cascaded delete";
      default -> "cascade";
    };
  }

  /** Capture files a dead letter under the table that this one is made of, by that one's key. */
  private void readDeadLetters() {
    TransformState steps = buffer.state().stepped().get(state.table());
    int unnamed = 0;
    for (DeadLetter letter : buffer.deadLetters().list()) {
      boolean isParents =
          steps != null
              && steps.from().equals(letter.table())
              && (letter.partition() == DeadLetter.NO_PARTITION
                  || !letter.topic().matches(buffer.topics().tablePattern()));
      if (!isParents && !state.table().equals(letter.table())) {
        continue;
      }
      Map<String, @Nullable Object> its = new HashMap<>(letter.keyValues());
      its.keySet().retainAll(schema.key());
      List<Column> named =
          schema.keyColumns().stream().filter(column -> its.containsKey(column.name())).toList();
      if (named.isEmpty()) {
        unnamed++;
      } else if (KeyText.identity(named, its).equals(KeyText.identity(named, key))) {
        Entry known = entries.get(letter.seq());
        TracedChange change =
            new TracedChange(
                letter.seq(),
                letter.at(),
                known == null ? null : known.change().op(),
                Progress.DEAD_LETTER,
                Map.of(),
                letter.cause());
        add(new Entry(change, false));
      }
    }
    if (unnamed > 0) {
      notes.add("The table has dead letters that name no row. See `firn dead-letters list`.");
    }
  }
}
