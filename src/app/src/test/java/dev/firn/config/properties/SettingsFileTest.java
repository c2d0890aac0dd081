package dev.firn.config.properties;

import static dev.firn.config.SettingsFixtures.SHOP;
import static dev.firn.config.SettingsFixtures.load;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.Settings;
import dev.firn.config.SettingsFixtures;
import dev.firn.config.syntax.NamePattern;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsFileTest {
  @TempDir Path dir;

  @Test
  void theLayoutOfAFileDoesNotChangeItsMeaning() throws IOException {
    Map<String, String> meant =
        new TreeMap<>(
            Map.of(
                "source.shop.url", "postgresql://firn@db.example.com/shop?sslmode=require",
                "source.shop.password", "pä#ss = w:ö!rd 🙂",
                "source.shop.tables", "public.*, billing.invoices",
                "apply.interval", "30s"));
    Random random = new Random(1);
    for (int round = 0; round < 200; round++) {
      String end = pick(random, "\n", "\r\n", "\r");
      StringBuilder text = new StringBuilder(pick(random, "", "\uFEFF"));
      meant.forEach(
          (name, value) ->
              text.append(pick(random, "", end, "# a = b" + end, "  ! note \\" + end, " \t" + end))
                  .append(pick(random, "", "  ", "\t", "\u00A0"))
                  .append(name)
                  .append(pick(random, "=", " = ", ": ", "\t=\t", "\u00A0=\u00A0"))
                  .append(pick(random, "%s", "\"%s\"", "'%s'", "“%s”").formatted(value))
                  .append(pick(random, "", " ", "\t", "\u00A0"))
                  .append(end));
      assertThat(load(dir, text.toString(), Map.of()).properties())
          .as("%s", text)
          .isEqualTo(Settings.of(meant).properties());
    }
  }

  @Test
  void whatJavaStoresIsReadBack() throws IOException {
    Random random = new Random(2);
    for (int round = 0; round < 300; round++) {
      String password =
          "x"
              + Stream.generate(
                      () -> pick(random, "a", "n", "u", "\\", ":", "=", "#", "!", " ", "é", "雪"))
                  .limit(random.nextInt(8))
                  .collect(Collectors.joining())
              + "y";
      Properties stored = new Properties();
      stored.setProperty("source.shop.password", password);
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      stored.store(bytes, null);
      assertThat(load(dir, SHOP + bytes.toString(UTF_8), Map.of()).source("shop").password())
          .isEqualTo(password);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "C:\\keys\\new\\firn.p8",
        "C:\\users\\firn\\",
        "\\\\server\\share",
        "pass\\tword",
        "it's",
        "\"a\"b\""
      })
  void backslashesAndQuotesThatEscapeNothingAreKept(String value) throws IOException {
    assertThat(
            load(dir, "source.shop.password = " + value + "\n" + SHOP, Map.of())
                .source("shop")
                .password())
        .isEqualTo(value);
  }

  @Test
  void aLineContinuesAfterABackslash() throws IOException {
    Settings settings = load(dir, SHOP + "source.shop.tables = a.b, \\\r\n    c.d\r\n", Map.of());
    assertThat(settings.source("shop").tables())
        .containsExactly(NamePattern.of("a.b"), NamePattern.of("c.d"));
  }

  @Test
  void aKeyCanBePastedOverSeveralLines() throws IOException {
    String pem = "-----BEGIN PRIVATE KEY-----\nAAAA\nBB==\n-----END PRIVATE KEY-----";
    assertThat(
            load(dir, "snowflake.private-key = " + pem + "\nname = after", Map.of()).properties())
        .containsEntry("snowflake.private-key", pem)
        .containsEntry("name", "after");
  }

  @Test
  void aKeyThatIsCutShortDoesNotSwallowTheRestOfTheFile() {
    assertThatThrownBy(
            () ->
                load(
                    dir,
                    "snowflake.private-key = -----BEGIN PRIVATE KEY-----\nhunter2\n" + SHOP,
                    Map.of()))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll("line 1", "-----END")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void laterFilesAndLaterLinesWin() throws IOException {
    List<Path> files =
        List.of(
            SettingsFixtures.write(dir, "name = a\nhttp.port = 1\nhttp.port = 2"),
            SettingsFixtures.write(dir, "name = b"));
    assertThat(Settings.load(files, Map.of()).properties())
        .containsEntry("name", "b")
        .containsEntry("http.port", "2");
  }

  @Test
  void aLineThatIsNoSettingIsNamedButNotShown() {
    assertThatThrownBy(() -> load(dir, SHOP + "\nhunter2\n", Map.of()))
        .hasMessageContaining("line 3 is no setting")
        .hasMessageNotContaining("hunter2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ISO-8859-1", "UTF-16", "UTF-16LE"})
  void anotherEncodingIsRefused(String encoding) throws IOException {
    Path file = Files.write(dir.resolve("other"), "source.shop.password = é\n".getBytes(encoding));
    assertThatThrownBy(() -> Settings.load(List.of(file), Map.of()))
        .hasMessageContaining("Save the file as UTF-8");
  }

  @Test
  void aMissingFileIsNamed() {
    assertThatThrownBy(() -> Settings.load(List.of(dir.resolve("absent")), Map.of()))
        .hasMessageContaining("absent does not exist");
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
