package dev.firn.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplicaSettingsTest {
  private static SourceSettings source(String key, String value) {
    return Settings.of(
            Map.of(
                "source.s.url", "postgresql://u:p@h/d?sslmode=disable", "source.s." + key, value))
        .source("s");
  }

  @ParameterizedTest
  @CsvSource({"postgresql://r, u, p", "postgresql://v:q@r/d, v, q"})
  void theLoginAndDatabaseDefaultToTheSources(String url, String user, String password) {
    assertThat(source("replica-url", url).replica())
        .extracting(
            SourceSettings::host,
            SourceSettings::database,
            SourceSettings::user,
            SourceSettings::password,
            SourceSettings::urlParameters)
        .containsExactly("r", "d", user, password, Map.of());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      replica-url      | mysql://v:hush@r/d          | another engine or database
      replica-url      | postgresql://v:hush@r/other | another engine or database
      replica-url      | postgresql://v:hush@r1,r2/d | several hosts
      replica-url      | postgresql://v:hush/@r/d    | belongs in source.s.replica-password
      stream-from      | replica                     | source.s.replica-url is missing
      replica-password | hush                        | source.s.replica-url is missing
      """)
  void aWrongOneIsNamedWithoutItsPassword(String key, String value, String cause) {
    assertThatThrownBy(() -> source(key, value))
        .hasMessageContaining(cause)
        .hasMessageNotContaining("hush");
  }
}
