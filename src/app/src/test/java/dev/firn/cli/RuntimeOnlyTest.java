package dev.firn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The command without the demo module, whose list of services is hidden here. */
class RuntimeOnlyTest {
  private final ClassLoader original = Thread.currentThread().getContextClassLoader();
  private final StringWriter printed = new StringWriter();

  @BeforeEach
  void hideTheDemoModule() {
    Thread.currentThread()
        .setContextClassLoader(
            new ClassLoader(original) {
              @Override
              public Enumeration<URL> getResources(String name) throws IOException {
                return name.endsWith(Subcommand.class.getName())
                    ? Collections.emptyEnumeration()
                    : super.getResources(name);
              }
            });
  }

  @AfterEach
  void showItAgain() {
    Thread.currentThread().setContextClassLoader(original);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"demo", "demo --source mysql --keep", "demo --help", "--log-json sandbox --dir x"})
  void aMissingCommandNamesTheArchiveThatHasIt(String line) {
    assertThat(firn(line)).isEqualTo(2);
    assertThat(printed.toString())
        .matches("firn: This installation has no .*firn-\\S+\\.tar\\.gz.*\\s");
  }

  @Test
  void theHelpOffersOnlyWhatIsThere() {
    assertThat(firn("--help")).isZero();
    assertThat(printed.toString())
        .contains("\n  setup ", "Example:\n  firn setup", ".tar.gz")
        .doesNotContain("\n  demo ", "\n  sandbox ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"--version", "status --version"})
  void everyCommandKnowsTheVersion(String line) {
    assertThat(firn(line)).isZero();
    assertThat(printed.toString()).startsWith("firn ");
  }

  private int firn(String line) {
    return Firn.execute(new PrintWriter(printed), new PrintWriter(printed), line.split(" "));
  }
}
