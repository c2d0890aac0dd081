package dev.firn.connect.registry;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.buffer.format.RegisteredSchema;
import dev.firn.buffer.format.RegisteredSchema.Reference;
import dev.firn.connect.ConnectJson;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonSchemaTypesTest {
  private static final Reference SHARED =
      new Reference(
          "shared.json",
          json("{'$id':'urn:shared','$defs':{'a b':{'$ref':'#/$defs/n'},'n':{'type':'boolean'}}}"));

  private static String json(String text) {
    return text.replace('\'', '"');
  }

  private static DeclaredSchema declared(String schema) {
    return JsonSchemaTypes.of(new RegisteredSchema(1, "JSON", json(schema), List.of(SHARED)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'type':'integer'} | int64
          {'type':['null','number']} | double
          {'oneOf':[{'type':'null'},{'type':'string','connect.type':'bytes'}]} | bytes
          {'enum':['a',null]} | string
          {'allOf':[{'type':'string'},{'maxLength':3}]} | string
          {'$ref':'shared.json#/$defs/a%20b'} | boolean
          {'$ref':'urn:shared#/$defs/n'} | boolean
          {'type':'object','connect.type':'map','additionalProperties':true} | map
          {'type':['string','integer']} | ``
          {'anyOf':[{'type':'string'},{'type':'integer'}]} | ``
          {'enum':['a',1]} | ``
          {'type':'object'} | ``
          {'$ref':'#'} | ``
          {'$ref':'elsewhere.json'} | ``
          true | ``
          """)
  void aFieldHasATypeOnlyWhereItCanHaveNoOther(String field, String type) {
    DeclaredSchema schema = declared("{'properties':{'v':" + field + "}}");
    assertThat(schema.fields().get("v").path("type").asText()).isEqualTo(type);
    assertThat(schema.plain()).isTrue();
  }

  @Test
  void fieldsHaveTheConvertersOrderAndPartsAddUp() {
    DeclaredSchema schema =
        declared(
            """
            {'allOf':[{'properties':{'b':{'connect.index':1},'a':{'connect.index':0,'type':'string'}}},
                      {'properties':{'c':{},'a':{'maxLength':3}}}]}""");
    assertThat(schema.fields().keySet()).containsExactly("a", "b", "c");
    assertThat(schema.fields().get("a").path("type").asText()).isEqualTo("string");
  }

  @Test
  void logicalTypesAndDefaultsCompleteARecordAndNothingIsDropped() throws IOException {
    DeclaredSchema schema =
        declared(
            """
            {'type':'object','properties':{
              'prices':{'type':'array','items':{'type':'string','connect.type':'bytes',
                'title':'org.apache.kafka.connect.data.Decimal','connect.parameters':{'scale':'2'}}},
              'day':{'type':'integer','title':'org.apache.kafka.connect.data.Date','default':1},
              'note':{'type':['string','null'],'default':'none'}}}""");
    JsonNode record = LosslessJson.JSON.readTree(json("{'prices':['BNI='],'note':null,'more':1}"));
    assertThat(schema.plain()).isFalse();
    assertThat(ConnectJson.completed(schema.whole().get(), record))
        .hasToString(json("{'prices':[12.34],'note':null,'more':1,'day':'1970-01-02'}"));
  }
}
