package dev.firn.debeziumtopic.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.DecimalNode;
import com.fasterxml.jackson.databind.node.LongNode;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.change.ValueType;
import dev.firn.connect.ConnectValue;
import dev.firn.debeziumtopic.SingleQuotedJson;
import java.math.BigDecimal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectTypeTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'2'} | '/w==' | DECIMAL | -0.01
          'name':'org.apache.kafka.connect.data.Decimal','parameters':{'scale':'0'} | 'AP//////////' | INTEGER | 18446744073709551615
          'name':'io.debezium.data.VariableScaleDecimal' | {'scale':3,'value':'MDk='} | DECIMAL | 12.345
          'name':'org.apache.kafka.connect.data.Date' | -1 | DATE | 1969-12-31
          'name':'org.apache.kafka.connect.data.Time' | 1500 | TIME | 00:00:01.5
          'name':'org.apache.kafka.connect.data.Timestamp' | '2024-02-29T00:00:00Z' | TIMESTAMP | 2024-02-29T00:00:00
          'name':'io.debezium.time.MicroTime' | -3020399000000 | TIME | -838:59:59
          'name':'io.debezium.time.NanoTime' | 1000 | TIME | 00:00:00.000001
          'name':'io.debezium.time.MicroTimestamp' | -1 | TIMESTAMP | 1969-12-31T23:59:59.999999
          'name':'io.debezium.time.MicroTimestamp' | 9223372036825200000 | TIMESTAMP | infinity
          'name':'io.debezium.time.Timestamp' | -9223372036832400 | TIMESTAMP | -infinity
          'name':'io.debezium.time.NanoTimestamp' | 9223372036854775807 | TIMESTAMP | infinity
          'name':'io.debezium.time.NanoTimestamp' | -9223372036854775808 | TIMESTAMP | -infinity
          'name':'io.debezium.time.NanoTimestamp' | 1000000000 | TIMESTAMP | 1970-01-01T00:00:01
          'name':'io.debezium.time.IsoDate' | '2024-02-29Z' | DATE | 2024-02-29
          'name':'io.debezium.time.IsoTime' | '13:14:15.500Z' | TIME | 13:14:15.5
          'name':'io.debezium.time.ZonedTimestamp' | '2024-01-01T01:00:00.10+02:00' | INSTANT | 2023-12-31T23:00:00.1Z
          'name':'io.debezium.time.ZonedTime','type':'string' | '06:34:00Z' | TEXT | 06:34:00Z
          'name':'io.debezium.time.MicroDuration' | 90000001 | TEXT | PT1M30.000001S
          'name':'io.debezium.data.Bits','parameters':{'length':'10'} | 'AQE=' | TEXT | 0100000001
          'type':'float' | 0.1 | FLOAT | 0.1
          'type':'double' | '-Infinity' | FLOAT | -Infinity
          'type':'array','items':{'name':'io.debezium.time.Date'} | [0,null] | JSON | ["1970-01-01",null]
          'type':'map','keys':{'type':'int32'},'values':{'type':'boolean'} | [[1,true]] | JSON | {"1":true}
          """)
  void readsSemanticTypes(String schema, String value, ValueType.Kind kind, String expected) {
    ConnectValue datum = row(schema, value).get("v");
    assertThat(datum.type().kind()).isEqualTo(kind);
    assertThat(datum.as(datum.type())).hasToString(expected);
  }

  @Test
  void knowsThePlaceholderInBinaryAndInArrays() {
    assertThat(row("'type':'bytes'", "'X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=='").unavailable())
        .containsExactly("v");
    assertThat(row("'type':'array'", "['__debezium_unavailable_value']").unavailable())
        .containsExactly("v");
  }

  @Test
  void refusesAValueOfAnotherTypeWithoutQuotingIt() {
    assertThatThrownBy(() -> row("'type':'int32'", "'secret'"))
        .isInstanceOf(UnreadableException.class)
        .hasMessageNotContaining("secret");
  }

  @Test
  void digitsThatADoubleWouldChangeStayText() {
    ValueType real = ValueType.of(ValueType.Kind.FLOAT);
    assertThat(ConnectValue.inferred(new DecimalNode(new BigDecimal("2e23"))).as(real))
        .isEqualTo(Double.valueOf("2e23"));
    assertThat(ConnectValue.inferred(new LongNode(9007199254740993L)).as(real))
        .isEqualTo("9007199254740993");
  }

  private static EventRow row(String schema, String value) {
    PayloadReader payloads = new PayloadReader("feed", null);
    String wrapped =
        "{'schema':{'fields':[{'field':'v'," + schema + "}]},'payload':{'v':" + value + "}}";
    return payloads.row(payloads.value(SingleQuotedJson.bytes(wrapped)), true);
  }
}
