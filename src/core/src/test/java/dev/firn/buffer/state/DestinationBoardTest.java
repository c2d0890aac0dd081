package dev.firn.buffer.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.Section.Scope;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DestinationBoardTest {

  @ParameterizedTest
  @CsvSource({"DESTINATION, , first", "STAGE, first, first", "SOURCE, first, second"})
  void aFurtherDestinationSharesWhatTheScopeSays(
      Scope scope, String captureAtSecond, String loadAtFirst) {
    Section<String> section = new Section<>("notes", String.class, scope);
    Board first = new InMemoryControlTopic();
    Board second = new DestinationBoard(first, "second");

    first.post(section, Map.of("capture", "first", "load", "first"));
    second.post(section, "load", "second");

    assertThat(second.read(section).get("capture")).isEqualTo(captureAtSecond);
    assertThat(second.read(section)).containsEntry("load", "second");
    assertThat(first.read(section)).containsEntry("load", loadAtFirst);
  }
}
