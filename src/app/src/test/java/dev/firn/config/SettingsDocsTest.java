package dev.firn.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.properties.SettingKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SettingsDocsTest {
  @TempDir Path dir;

  @Test
  void theManualListsEveryKeyWithItsDefault() throws IOException {
    Map<String, String> listed =
        Pattern.compile("(?m)^\\| `([a-z][a-z.*-]+)` \\| (?:`(.*?)` )?\\|")
            .matcher(Files.readString(Path.of("docs/settings.md")))
            .results()
            .collect(
                Collectors.toMap(row -> row.group(1), row -> Objects.toString(row.group(2), "")));
    assertThat(listed)
        .containsExactlyInAnyOrderEntriesOf(
            Arrays.stream(SettingKey.values())
                .collect(
                    Collectors.toMap(SettingKey::pattern, key -> key.defaultValue().orElse(""))));
  }

  @Test
  void theManualsExampleIsComplete() throws IOException {
    String example = Files.readString(Path.of("docs/settings.md")).split("```(properties)?", -1)[1];
    assertThat(
            SettingsFixtures.load(dir, example, Map.of("SHOP_PASSWORD", "x"))
                .snowflake()
                .database())
        .isEqualTo("ANALYTICS");
  }

  @Test
  void theShippedFileSetsNothingAndItsExamplesHold() throws IOException {
    String shipped = Files.readString(Path.of("config/application.example.properties"));
    assertThat(SettingsFixtures.load(dir, shipped, Map.of()).properties())
        .isEqualTo(Settings.of(Map.of()).properties());

    Settings examples =
        SettingsFixtures.load(
            dir,
            shipped.replaceAll("(?m)^#(?=\\w)", ""),
            Map.of("SHOP_PASSWORD", "x", "CRM_PASSWORD", "y", "KEY_PASSPHRASE", "z"));
    assertThat(examples.sources()).extracting(SourceSettings::name).containsExactly("crm", "shop");
    assertThat(examples.snowflake().login().get().getPrivateKeyPassphrase()).isEqualTo("z");
  }
}
