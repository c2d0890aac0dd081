package dev.firn.buffer.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry.Scope;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DestinationControlTopicTest {

  @ParameterizedTest
  @CsvSource({"DESTINATION, , first", "STAGE, first, first", "SOURCE, first, second"})
  void aFurtherDestinationSharesWhatTheScopeSays(
      Scope scope, String captureAtSecond, String loadAtFirst) {
    ControlEntry<String> kind = new ControlEntry<>("notes", String.class, scope);
    ControlTopic first = new InMemoryControlTopic();
    ControlTopic second = new DestinationControlTopic(first, "second");

    first.post(kind, Map.of("capture", "first", "load", "first"));
    second.post(kind, "load", "second");

    assertThat(second.read(kind).get("capture")).isEqualTo(captureAtSecond);
    assertThat(second.read(kind)).containsEntry("load", "second");
    assertThat(first.read(kind)).containsEntry("load", loadAtFirst);
  }
}
