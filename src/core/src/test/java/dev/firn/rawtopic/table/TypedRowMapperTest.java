package dev.firn.rawtopic.table;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.firn.connect.ConnectSchemas;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TypedRowMapperTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      'long'                                                           | NUMBER(38,0)
      ['null','string']                                                | VARCHAR
      ['int','string']                                                 | VARIANT
      {'type':'array','items':'Event'}                                 | VARIANT
      {'type':'bytes','logicalType':'decimal','precision':9,'scale':2} | NUMBER(38,2)
      {'type':'int','logicalType':'date'}                              | DATE
      {'type':'long','logicalType':'time-micros'}                      | TIME(6)
      {'type':'long','logicalType':'timestamp-micros'}                 | TIMESTAMP_TZ(6)
      {'type':'long','logicalType':'local-timestamp-millis'}           | TIMESTAMP_NTZ(6)
      {'type':'fixed','name':'Id','size':16,'logicalType':'uuid'}      | VARCHAR
      {'type':'int','connect.name':'io.debezium.time.Date'}            | NUMBER(38,0)
      """)
  void anAvroFieldGetsTheColumnOfItsAvroType(String field, String columnType) {
    String record = "{'type':'record','name':'Event','fields':[{'name':'v','type':" + field + "}]}";
    Schema schema = new Schema.Parser().parse(record.replace('\'', '"'));
    JsonNode content = JsonNodeFactory.instance.objectNode().putNull("v");
    Map<String, String> missing = new HashMap<>();

    TypedRowMapper.addMissing(
        new RawTableColumns(List.of()), content, ConnectSchemas.fields(schema), missing);

    assertThat(missing).isEqualTo(Map.of("V", columnType));
  }
}
