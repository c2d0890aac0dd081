package dev.firn.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingsException;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceUrlTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      postgresql://u@h/d                           | POSTGRES | h     | 5432 | d   | u   |
      POSTGRES://u:p@db_1:6432/d/                  | POSTGRES | db_1  | 6432 | d   | u   | p
      postgresql://u@x:p@ss+#@[::1]/a%20b          | POSTGRES | [::1] | 5432 | a b | u@x | p@ss+#
      jdbc:postgresql://h/d?user=u&password=a+b%26 | POSTGRES | h     | 5432 | d   | u   | a b&
      mysql://u@h                                  | MYSQL    | h     | 3306 |     | u   |
      jdbc:mysql://h:3307/?user=u                  | MYSQL    | h     | 3307 |     | u   |
      """)
  void readsTheFormsThatPeoplePaste(
      String url,
      String engine,
      String host,
      int port,
      String database,
      String user,
      String password) {
    assertThat(parse(url))
        .usingRecursiveComparison()
        .isEqualTo(
            new SourceUrl(
                EngineDescriptor.forScheme(engine).orElseThrow(),
                List.of(new ServerAddress(host, port)),
                database,
                user,
                password,
                Map.of()));
  }

  @Test
  void eachHostHasAPortOfItsOwn() {
    assertThat(parse("postgresql://u:a,b@a:6432,[::1],[fd00::2]:7,b/d?options=x,y").hosts())
        .hasToString("[a:6432, [::1]:5432, [fd00::2]:7, b:5432]");
  }

  @Test
  void anyEncodedPartIsReadBack() {
    Random random = new Random(4);
    for (int round = 0; round < 500; round++) {
      List<String> parts = Stream.generate(() -> text(random)).limit(4).toList();
      SourceUrl url =
          parse(
              "postgresql://%s:%s@h/%s?options=%s"
                  .formatted(
                      parts.stream()
                          .map(part -> URLEncoder.encode(part, UTF_8).replace("+", "%20"))
                          .toArray()));
      assertThat(
              List.of(url.user(), url.password(), url.database(), url.parameters().get("options")))
          .isEqualTo(parts);
    }
  }

  @Test
  void anUnencodedPasswordIsNeverShown() {
    Random random = new Random(5);
    for (int round = 0; round < 500; round++) {
      String shown;
      try {
        shown =
            SettingsFixtures.with(
                    "source.shop.url=postgresql://u:"
                        + text(random)
                        + "hunter2"
                        + text(random)
                        + "@h/d")
                .toString();
      } catch (SettingsException e) {
        shown = e.getMessage();
      }
      assertThat(shown).doesNotContain("hunter2");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "h:5432/d",
        "oracle://u@h/d",
        "postgresql://u@h:0/d",
        "postgresql://u@a,/d",
        "postgresql://u@a,b:70000/d",
        "postgresql://u:100%@h/d"
      })
  void refusesWhatIsNoSourceUrl(String url) {
    assertThatThrownBy(() -> parse(url))
        .isInstanceOf(SettingsException.class)
        .hasMessageStartingWith("source.shop.url");
  }

  private static SourceUrl parse(String url) {
    return SourceUrl.parse(new SettingValue("source.shop.url", url, ""));
  }

  private static String text(Random random) {
    String alphabet = "a1:/?#@%+&= é";
    return random
        .ints(1 + random.nextInt(4), 0, alphabet.length())
        .mapToObj(i -> alphabet.substring(i, i + 1))
        .collect(Collectors.joining());
  }
}
