package dev.firn.connect.registry;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.buffer.format.RegisteredSchema;
import dev.firn.buffer.format.RegisteredSchema.Reference;
import dev.firn.connect.ConnectJson;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonSchemaTypesTest {
  private static final long SEED = Long.getLong("firn.seed", 1);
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

  @Test
  void randomDocumentsArriveWholeHoweverTheirSchemaIsSpelt() throws IOException {
    Random random = new Random(SEED);
    for (int round = 0; round < 300; round++) {
      List<String> definitions = new ArrayList<>();
      Sample sample = object(random, definitions, 0);
      String text =
          "{'$defs':{%s},'allOf':[%s]}".formatted(String.join(",", definitions), sample.schema);
      DeclaredSchema schema = declared(text);
      JsonNode sent = LosslessJson.JSON.readTree(json(sample.sent));
      JsonNode read = schema.plain() ? sent : ConnectJson.completed(schema.whole().get(), sent);
      assertThat(LosslessJson.JSON.readTree(read.toString()))
          .as("seed %d: %s", SEED, text)
          .isEqualTo(LosslessJson.JSON.readTree(json(sample.landed)));
    }
  }

  private record Sample(String schema, String sent, String landed) {}

  private static Sample object(Random random, List<String> definitions, int depth) {
    StringJoiner schema = new StringJoiner(",", "{'properties':{", "}}");
    StringJoiner sent = new StringJoiner(",", "{", "}").add("'undeclared':1");
    StringJoiner landed = new StringJoiner(",", "{", "}").add("'undeclared':1");
    for (int field = random.nextInt(5); field >= 0; field--) {
      String name = "'f" + field + "':";
      Sample value = value(random, definitions, depth + 1);
      boolean hasDefault = random.nextInt(4) == 0;
      schema.add(
          name + (hasDefault ? "{'default':" + value.sent + "," : "{") + value.schema.substring(1));
      int fate = random.nextInt(4);
      if (fate > 0) {
        sent.add(name + (fate == 1 ? "null" : value.sent));
      }
      if (fate > 0 || hasDefault) {
        landed.add(name + (fate == 1 ? "null" : value.landed));
      }
    }
    return new Sample(schema.toString(), sent.toString(), landed.toString());
  }

  private static Sample value(Random random, List<String> definitions, int depth) {
    long number = random.nextLong() >> random.nextInt(64);
    int day = random.nextInt(-50_000, 50_000);
    String logical = "{'type':'%s','title':'org.apache.kafka.connect.data.%s'%s}";
    Sample bare =
        switch (random.nextInt(depth > 2 ? 4 : 6)) {
          case 0 -> new Sample("{'type':'number'}", number + ".10", number + ".10");
          case 1 -> new Sample("{'type':['integer','string']}", "" + number, "" + number);
          case 2 ->
              new Sample(
                  logical.formatted("integer", "Date", ""),
                  "" + day,
                  "'" + LocalDate.ofEpochDay(day) + "'");
          case 3 ->
              new Sample(
                  logical.formatted("number", "Decimal", ",'connect.parameters':{'scale':'3'}"),
                  "'"
                      + Base64.getEncoder().encodeToString(BigInteger.valueOf(number).toByteArray())
                      + "'",
                  BigDecimal.valueOf(number, 3).toString());
          case 4 -> object(random, definitions, depth);
          default -> {
            Sample item = value(random, definitions, depth + 1);
            yield new Sample(
                "{'type':'array','items':" + item.schema + "}",
                "[null," + item.sent + "]",
                "[null," + item.landed + "]");
          }
        };
    String name = "d" + definitions.size();
    definitions.add("'" + name + "':" + bare.schema);
    List<String> spellings =
        List.of(
            bare.schema,
            "{'$ref':'#/$defs/" + name + "'}",
            "{'oneOf':[{'type':'null'}," + bare.schema + "]}",
            "{'anyOf':[{'$ref':'#/$defs/" + name + "'},{'type':'null'}]}",
            "{'allOf':[" + bare.schema + ",{'description':'more'}]}");
    return new Sample(spellings.get(random.nextInt(spellings.size())), bare.sent, bare.landed);
  }
}
