package dev.firn.config.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShellQuotingTest {

  @ParameterizedTest
  @ValueSource(strings = {"my firn/a.properties", "Ann's/$HOME/*"})
  void aShellReadsThePathAsOneArgument(String path) throws IOException {
    Process shell =
        new ProcessBuilder("sh", "-c", "printf %s. " + ShellQuoting.quote(Path.of(path))).start();
    assertThat(new String(shell.getInputStream().readAllBytes(), UTF_8)).isEqualTo(path + ".");
  }

  @Test
  void aPlainPathGetsNoQuotes() {
    assertThat(ShellQuoting.quote(Path.of("setup/firn.properties")))
        .isEqualTo("setup/firn.properties");
  }
}
