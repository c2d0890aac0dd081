package dev.firn.wiring.userroutes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

class ParameterListsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "# \uD83D\uDE00\nparameters:\n  columns: [a b, 'c,d', 'e decimal(3,1)']\n  with: x\nsteps: [f]",
        "parameters:\r\n  columns:\r\n  - a b # one\r\n\r\n  - c,d\r\n  - e decimal(3,1) # two\r\n  with: x\r\nsteps:\r\n- f",
        "parameters: {columns: [a b,\n  \"c,d\",\n  'e decimal(3,1)'], with: x}\nsteps: [f]"
      })
  void aListBecomesTextAndEveryLineKeepsItsNumber(String yaml) {
    String text = ParameterLists.toText(yaml);

    assertThat(new Load(LoadSettings.builder().build()).loadFromString(text))
        .isEqualTo(
            Map.of(
                "parameters",
                Map.of("columns", "a b, \"c,d\", e decimal(3,1)", "with", "x"),
                "steps",
                List.of("f")));
    assertThat(text.lines()).hasSameSizeAs(yaml.lines().toList());
  }

  @Test
  void otherListsAndMalformedFilesStayAsTheyAre() {
    for (String yaml :
        List.of(
            "parameters:\n  - name: a\n    value: [b]",
            "properties:\n  a:\n    enum: [b, c]",
            "a: &a [*a]",
            "parameters: {columns: [a")) {
      assertThat(ParameterLists.toText(yaml)).isEqualTo(yaml);
    }
  }
}
