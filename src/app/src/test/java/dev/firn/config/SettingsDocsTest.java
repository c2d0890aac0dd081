package dev.firn.config;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SettingsDocsTest {
  @TempDir Path dir;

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
