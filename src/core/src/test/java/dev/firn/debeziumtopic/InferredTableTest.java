package dev.firn.debeziumtopic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.DebeziumEventReader;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InferredTableTest {
  private final DebeziumEventReader eventReader = new DebeziumEventReader("feed", null);

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          postgresql | a    | 'a':'','b':'default'                       | true
          postgresql | a    | 'a':'00000000-0000-0000-0000-000000000000' | true
          postgresql | a b  | 'a':0,'b':7                                | false
          postgresql | id a | 'a':0,'b':'1970-01-01T00:00:00.000000Z'    | true
          postgresql | id a | 'a':0,'b':'real'                           | false
          postgresql | id   | 'a':0                                      | false
          mysql      | a    | 'a':0                                      | false
          """)
  void tellsAPaddedKeyFromARealOne(String connector, String key, String others, boolean padded) {
    DebeziumEvent event =
        read(
            "{'op':'d','source':{'connector':'%s'},'before':{'id':1,%s}}"
                .formatted(connector, others));
    InferredTable inferred = new InferredTable(event.table(), List.of(), List.of(key.split(" ")));
    assertThat(inferred.hasPaddedKey(event)).isEqualTo(padded);
  }

  private DebeziumEvent read(String envelope) {
    return eventReader.read(
        new ConsumerRecord<>(
            "in.t", 0, 0, SingleQuotedJson.bytes("{'id':1}"), SingleQuotedJson.bytes(envelope)));
  }
}
