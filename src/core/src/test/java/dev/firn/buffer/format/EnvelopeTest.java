package dev.firn.buffer.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.ArrayRow;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.MissingValue;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TextAtDecoder;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvelopeTest {

  private static final TableSchema SCHEMA =
      new TableSchema(
          new TableId("shop", "public", "people"),
          5,
          5,
          List.of(
              column(1, "id", Kind.INTEGER),
              column(2, "na\"me", Kind.TEXT),
              column(3, "score", Kind.FLOAT),
              column(4, "ok", Kind.BOOLEAN)),
          List.of("id"),
          List.of("id"),
          ColumnErasure.NONE);
  private static final ChangeOrigin ORIGIN =
      new ChangeOrigin(Instant.parse("2024-06-01T10:00:00.123456Z"), "77", "0/16B3748");

  @Test
  void isDebeziumsEnvelopeKeyedByThePrimaryKey() {
    ProducerRecord<byte[], byte[]> record =
        encode(Map.of("id", 7L, "ok", true, "excluded", "secret"), 10_000);

    assertThat(new String(record.key(), UTF_8)).isEqualTo("{\"id\":7}");
    assertThat(new String(record.value(), UTF_8))
        .isEqualTo(
            """
            {"before":null,"after":{"id":7,"ok":true},"source":{"name":"shop","schema":"public","table":"people",\
            "ts_ms":1717236000123,"ts_us":1717236000123456,"transaction":"77","position":"0/16B3748"},"op":"u","ts_ms":1717236000123}""");
    assertThat(
            Stream.of(record.headers().toArray())
                .map(header -> header.key() + "=" + new String(header.value(), UTF_8)))
        .containsExactly("firn.format=1", "firn.seq=9", "firn.schema=5");
  }

  @Test
  void everyValueComesBackAsItWent() {
    Random random = new Random(3);
    List<Double> odd = List.of(Double.NaN, Double.NEGATIVE_INFINITY, -0.0, Double.MIN_VALUE, 1.0);
    for (int i = 0; i < 3000; i++) {
      Map<String, Object> row = new HashMap<>();
      row.put(
          "id",
          i % 5 == 0
              ? BigInteger.TWO.pow(63).add(BigInteger.valueOf(i))
              : Long.valueOf(random.nextLong() >> random.nextInt(64)));
      row.put(
          "na\"me",
          i % 7 == 0
              ? null
              : new String(
                  random
                      .ints(6, 0, 0x1FFFF)
                      .filter(c -> c < 0xD800 || c > 0xDFFF)
                      .limit(6)
                      .mapToObj(Character::toString)
                      .collect(Collectors.joining())));
      row.put(
          "score",
          i % 3 == 0
              ? odd.get(random.nextInt(odd.size()))
              : Double.longBitsToDouble(random.nextLong()));

      assertThat(decode(encode(row, 10_000)))
          .isEqualTo(new Change(SCHEMA, 9, Op.UPDATE, ORIGIN, null, row));
    }
  }

  @ParameterizedTest
  @CsvSource({"say \"é\", 10000, 0", "\uD83D\uDE00, 10000, 1", "too large, 3000, 1"})
  void aValueFromTheLogsBytesIsWrittenAsItsObjectWouldBe(String word, int limit, int decoded) {
    String text = word.repeat(500);
    TextAtDecoder decoder = new TextAtDecoder();
    ArrayRow row =
        new ArrayRow.ColumnIndex(List.of("excluded", "ok", "na\"me", "score", "id"))
            .newRow(("secret" + text).getBytes(UTF_8));
    row.setLazily(0, new TextAtDecoder(), 0);
    row.set(1, null);
    row.setLazily(2, decoder, "secret".length());
    row.set(4, 7L);
    Map<String, Object> plain = new HashMap<>(Map.of("id", 7L, "na\"me", text));
    plain.put("ok", null);

    ProducerRecord<byte[], byte[]> record = encode(row, limit);

    assertThat(record.key()).isEqualTo(encode(plain, limit).key());
    assertThat(record.value()).isEqualTo(encode(plain, limit).value());
    assertThat(decoder.decoded).isEqualTo(decoded);
  }

  @Test
  void aValueTooLargeForKafkaIsMarkedAndNeverANull() {
    Map<String, Object> row =
        new HashMap<>(Map.of("id", 1L, "na\"me", "x".repeat(5000), "ok", false));

    Map<String, Object> arrived = decode(encode(row, 3000)).after();

    assertThat(arrived).containsEntry("id", 1L).containsEntry("ok", false);
    assertThat(((MissingValue) arrived.get("na\"me")).reason())
        .contains("5000 characters", "kafka.max.request.size");
  }

  @Test
  void anUpdateGivesUpItsOldValueBeforeItsNewOne() {
    Map<String, Object> before = new HashMap<>(Map.of("id", 1L, "na\"me", "x".repeat(5000)));
    Map<String, Object> after = new HashMap<>(Map.of("id", 1L, "na\"me", "x".repeat(5001)));
    Change update = new Change(SCHEMA, 9, Op.UPDATE, ORIGIN, before, after);

    Change arrived = decode(new ChangeEncoder(9000, null).encode(update, "t", 1));

    assertThat(arrived.after()).containsEntry("na\"me", "x".repeat(5001));
    assertThat(arrived.before().get("na\"me")).isInstanceOf(MissingValue.class);
  }

  @Test
  void theAvroSchemaIsTheOneThatReleasesHaveRegistered() {
    String row =
        """
    {'type':'record','name':'Value','fields':[\
    {'name':'id','type':['null','long'],'default':null},\
    {'name':'na_me','type':['null','string'],'default':null},\
    {'name':'score','type':['null','double'],'default':null},\
    {'name':'ok','type':['null','boolean'],'default':null}]}""";
    String envelope =
        """
    {'type':'record','name':'Envelope','namespace':'shop.public.people','fields':[\
    {'name':'before','type':['null',%s],'default':null},\
    {'name':'after','type':['null','Value'],'default':null},\
    {'name':'source','type':{'type':'record','name':'Source','namespace':'dev.firn','fields':[\
    {'name':'name','type':'string'},{'name':'schema','type':'string'},\
    {'name':'table','type':'string'},{'name':'ts_ms','type':'long'},\
    {'name':'ts_us','type':'long'},\
    {'name':'transaction','type':['null','string'],'default':null},\
    {'name':'position','type':['null','string'],'default':null}]}},\
    {'name':'op','type':'string'},{'name':'ts_ms','type':['null','long'],'default':null},\
    {'name':'firn_exact','type':{'type':'map','values':'string'},'default':{}}]}""";

    assertThat(AvroEnvelope.of(SCHEMA).schema())
        .hasToString(envelope.formatted(row).replace('\'', '"'));
  }

  @Test
  void aNewerFormatIsRefused() {
    var headers =
        new org.apache.kafka.common.header.internals.RecordHeaders(
            List.of(RecordFormat.header("firn.format", 2)));

    assertThatThrownBy(() -> RecordFormat.requireKnownVersion(headers, "t"))
        .hasMessageContainingAll("format 2", "newer release");
  }

  private static ProducerRecord<byte[], byte[]> encode(Map<String, Object> row, int limit) {
    return new ChangeEncoder(limit, null)
        .encode(new Change(SCHEMA, 9, Op.UPDATE, ORIGIN, null, row), "t", 3);
  }

  private static Change decode(ProducerRecord<byte[], byte[]> record) {
    try {
      return new EnvelopeReader(SCHEMA)
          .read(record.value(), RecordFormat.number(record.headers(), RecordFormat.SEQ_HEADER));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Column column(int id, String name, Kind kind) {
    return new Column(id, name, ValueType.of(kind), "any");
  }
}
