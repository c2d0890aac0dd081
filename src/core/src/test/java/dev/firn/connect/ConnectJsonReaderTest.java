package dev.firn.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.format.LosslessJson;
import java.io.IOException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;

class ConnectJsonReaderTest {
  private static final List<String> WRAPPERS =
      List.of(
          "{'schema':{'type':'struct','name':'é'},'payload':{'a':1.50,'b':'😀'}}",
          "{'schema':{'a':1,'payload':{'b':2}},'payload':{'c':3,'payload':{'d':4}}}",
          "{'schema':{'a':1},'other':2,'payload':{'b':3}}",
          "{'schema':{'a':1},'payload':{'b':2},'payload':{'c':3}}",
          "{'schema':{'a':1},'payload':null}");

  private final ConnectJsonReader reader = new ConnectJsonReader();

  @Test
  void parsesASchemaOnce() throws IOException {
    assertThat(reader.read(wrapper(0)).get("schema"))
        .isSameAs(reader.read(wrapper(0)).get("schema"));
  }

  @Test
  void readsWholeAndDamagedRecordsAsAParserDoes() throws Exception {
    Random random = new Random(1);
    byte[] marks = "{}[]\",: 1\\\0".getBytes(UTF_8);
    for (int round = 0; round < 3000; round++) {
      byte[] bytes = wrapper(round % WRAPPERS.size());
      for (int faults = random.nextInt(3); faults > 0; faults--) {
        bytes[random.nextInt(bytes.length)] = marks[random.nextInt(marks.length)];
      }
      assertThat(outcome(() -> reader.read(bytes)))
          .as(new String(bytes, UTF_8))
          .isEqualTo(outcome(() -> LosslessJson.JSON.readTree(bytes)));
    }
  }

  private static byte[] wrapper(int index) {
    return WRAPPERS.get(index).replace('\'', '"').getBytes(UTF_8);
  }

  private static Object outcome(Callable<Object> read) throws Exception {
    try {
      return read.call();
    } catch (IOException e) {
      return "no JSON";
    }
  }
}
