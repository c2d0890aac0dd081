package dev.firn.load;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.control.InMemoryControlTopic;
import dev.firn.buffer.control.RowReaders;
import dev.firn.buffer.format.ChangeEncoder;
import dev.firn.buffer.format.EnvelopeReader;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.BulkChange;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.RowFilter;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.warehouse.kind.TargetKind;
import java.math.BigInteger;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A change to many rows, from capture's record to the change log's row. */
class BulkRecordMapperTest {
  private static final TableId TABLE = new TableId("shop", "public", "t");
  private static final TableSchema SCHEMA =
      new TableSchema(
          TABLE,
          1,
          1,
          List.of(
              column(1, ValueType.Kind.INTEGER),
              column(2, ValueType.Kind.FLOAT),
              column(3, ValueType.Kind.DATE)),
          List.of("n1"),
          List.of("n1"),
          ColumnErasure.NONE);
  private static final BulkChange BULK =
      BulkChange.redefine(
          new RowFilter.Or(
              List.of(
                  new RowFilter.Range("n1", 77L, new BigInteger("18446744073709551615")),
                  new RowFilter.Not(new RowFilter.IsNull("n3")),
                  new RowFilter.UntouchedSince(5))),
          Map.of("n2", Double.NaN, "n3", "infinity"));

  private final InMemoryControlTopic controlTopic = new InMemoryControlTopic();

  @Test
  void itsValuesLandInCellsAndNotInItsShape() {
    LoadRecord record = map(TargetKind.MERGED_TABLE, false);

    JsonNode row = RecordFormat.read(record.logRow, JsonNode.class);
    assertThat(RecordFormat.text(record.consumed.headers(), "firn.format")).isEqualTo("2");
    assertThat(
            Stream.of("OP", "TX", "DATA", "BEFORE", "OVERFLOWS")
                .map(name -> unquoted(row.get(name))))
        .containsExactly(
            "b", "tx", "{c2:NaN,c3:[infinity]}", "{c1:[[77,18446744073709551615]],c3:[[]]}", "1");
    assertThat(row.get("ROW_KEY").asText().replace("\"", ""))
        .isEqualTo(
            "{kind:REDEFINE,filter:{is:Or,parts:[{is:Range,column:1,from:0,below:1},"
                + "{is:Not,part:{is:IsNull,column:3}},{is:UntouchedSince,seq:5}]},"
                + "tested:{1:INTEGER,3:DATE},set:[2,3]}");
    assertThat(record.hasNullOverflow).isTrue();
    assertThat(new ResolvedBatch(List.of(record))).as("what the route's steps see").isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "MERGED_TABLE, true, its steps before Snowflake in destination eu must see each row",
    "DYNAMIC_TABLE, false, its view or dynamic table in destination eu needs a record for each row"
  })
  void aLoaderThatNeedsRowsLandsNoValueAndTellsCapture(
      TargetKind kind, boolean hasSteps, String reason) {
    assertThat(map(kind, hasSteps).logRow).asString().isEqualTo("{\"SEQ\":9,\"OP\":\"b\"}");
    assertThat(new RowReaders(controlTopic).all())
        .containsExactly(new RowReaders.Need(TABLE, null, reason));

    map(TargetKind.MERGED_TABLE, false);
    assertThat(new RowReaders(controlTopic).all()).isEmpty();
  }

  private LoadRecord map(TargetKind kind, boolean hasSteps) {
    Change change = Change.of(SCHEMA, 9, new ChangeOrigin(Instant.EPOCH, "tx", "0/1"), BULK);
    ProducerRecord<byte[], byte[]> sent = new ChangeEncoder(1 << 20, null).encode(change, "t", 1);
    ConsumerRecord<byte[], byte[]> consumed =
        new ConsumerRecord<>("t", 0, 0, sent.key(), sent.value());
    sent.headers().forEach(consumed.headers()::add);
    RecordFormat.requireKnownVersion(consumed.headers(), "t");
    LoadRecord record =
        new LoadRecord(
            consumed, 9, new LoadRecord.Decoding(SCHEMA, new EnvelopeReader(SCHEMA), false));
    new BulkRecordMapper(controlTopic, Optional.of("eu"), table -> kind, table -> hasSteps)
        .map(List.of(record));
    return record;
  }

  private static Column column(int id, ValueType.Kind kind) {
    return new Column(id, "n" + id, ValueType.of(kind), kind.name());
  }

  private static String unquoted(JsonNode json) {
    return json.toString().replace("\"", "");
  }
}
