package dev.firn.config;

import static dev.firn.config.SettingsFixtures.SHOP;
import static dev.firn.config.SettingsFixtures.load;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.TableId;
import dev.firn.config.properties.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Environment variables and placeholders. */
class EnvironmentTest {
  @TempDir Path dir;

  @Test
  void aVariableWinsOverTheFile() throws IOException {
    Settings settings =
        load(
            dir,
            "name = a\nsource.my-shop.url = mysql://u@h",
            Map.of("FIRN_NAME", "b", "FIRN_SOURCE_MY_SHOP_PASSWORD", " pw \n"));
    assertThat(settings.name()).isEqualTo("b");
    assertThat(settings.source("my-shop").password()).isEqualTo(" pw ");
    assertThat(settings.describe("name")).isEqualTo("name (variable FIRN_NAME)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "source.shop.url = mysql://u@h\nsource.shop.password = {{file:%s}}",
        "source.shop.url = mysql://u:{{file:%s}}@h",
        "source.shop.url = mysql://u@h\nmine = {{file:%s}}\nsource.shop.password = {{mine}}",
        "source.shop.url = mysql://u@h\n# Camel K mounts %s"
      })
  void aPasswordIsReadAgainAndTheLastServesWhileThereIsNone(String text) throws IOException {
    Path file =
        Files.createDirectories(dir.resolve("_secrets/shop")).resolve("source.shop.password");
    Files.writeString(file, "first\n");
    Map<String, String> pod =
        text.contains("Camel K") ? Map.of("CAMEL_K_CONF_D", dir.toString()) : Map.of();
    Settings settings = load(dir, text.formatted(file), pod);
    SourceSettings shop = settings.source("shop");

    Files.writeString(file, "second\n");
    assertThat(shop.password()).isEqualTo("second");
    Files.writeString(file, "");
    assertThat(shop.password()).isEqualTo("second");
    Files.delete(file);
    assertThat(shop.password()).isEqualTo("second");
    Files.writeString(file, "third");
    assertThat(shop.password()).isEqualTo("third");
    assertThat(List.of(settings, shop.login()).toString()).doesNotContain("third");
  }

  @Test
  void variablesAloneMakeSourcesAndRules() {
    Settings settings =
        Settings.load(
            List.of(),
            Map.of(
                "FIRN_SOURCE_EU_SHOP_URL", "mysql://u@h",
                "FIRN_SOURCE_EU_SHOP_EXCLUDE_TABLES", "a.b",
                "FIRN_SOURCE_EU_SHOP_DEBEZIUM_MAX_BATCH_SIZE", "8",
                "FIRN_TABLE_ALL_MATCH", "eu_shop.*",
                "FIRN_TABLE_ALL_MODE", "history",
                "FIRN_KAFKA_SASL_JAAS_CONFIG", "x"));
    assertThat(settings.source("eu_shop").includes("a", "b")).isFalse();
    assertThat(settings.source("eu_shop").debezium()).isEqualTo(Map.of("max.batch.size", "8"));
    assertThat(settings.tables().ruleFor(new TableId("eu_shop", "a", "c")).mode())
        .isEqualTo(TableMode.HISTORY);
    assertThat(settings.kafka().client()).isEqualTo(Map.of("sasl.jaas.config", "x"));
  }

  @Test
  void aReplicasVariableMakesASourceOnlyWithAUserOfItsOwn() throws IOException {
    Map<String, String> variables = new HashMap<>();
    variables.put("FIRN_SOURCE_A_URL", "mysql://u:p@h/d");
    variables.put("FIRN_SOURCE_A_REPLICA_URL", "mysql://r/d");
    variables.put("FIRN_SOURCE_A_REPLICA_PASSWORD", "q");
    Settings one = Settings.load(List.of(), variables);
    assertThat(one.sources()).hasSize(1);
    assertThat(one.source("a").replica().password()).isEqualTo("q");

    variables.put("FIRN_SOURCE_A_REPLICA_USER", "v");
    assertThat(Settings.load(List.of(), variables).sources()).hasSize(2);

    variables.remove("FIRN_SOURCE_A_REPLICA_USER");
    variables.put("FIRN_SOURCE_A_REPLICA_URL", "mysql://v@r/d");
    Settings two = Settings.load(List.of(), variables);
    assertThat(two.source("a").replica()).isNull();
    assertThat(two.source("a_replica").password()).isEqualTo("q");

    Path file = Files.writeString(dir.resolve("a.properties"), "source.a.replica-url = mysql://x");
    Settings named = Settings.load(List.of(file), variables);
    assertThat(named.sources()).hasSize(1);
    assertThat(named.source("a").replica().user()).isEqualTo("v");
  }

  @Test
  void variablesReachIngestBlocksToo() throws IOException {
    Settings settings =
        load(
            dir,
            "ingest.web-orders.topic = orders",
            Map.of(
                "FIRN_INGEST_WEB_ORDERS_TOKEN", "hunter2", "FIRN_INGEST_CLICKS_TOPIC", "clicks"));

    assertThat(settings.ingests())
        .extracting(block -> block.topic() + ":" + block.token())
        .containsExactly("clicks:null", "orders:hunter2");
  }

  @Test
  void strayVariablesAreIgnored() {
    assertThat(
            Settings.load(
                    List.of(),
                    Map.of("FIRN_HOME", "/opt", "FIRN_HTTP_PORT", "tcp://10.0.0.1:80", "NAME", "x"))
                .properties())
        .isEqualTo(Settings.of(Map.of()).properties());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {{env:PW}}             | from env
      {{env:UNSET:fallback}} | fallback
      {{env:UNSET:{{name}}}} | firn
      <{{name}}-{{own.key}}> | <firn-from env>
      {{?absent}}            | ''
      a\\{{b                 | a{{b
      \\{{name}} {{name}}     | {{name}} firn
      """)
  void placeholdersAreResolved(String written, String meant) throws IOException {
    String text =
        SHOP
            + "own.key = {{env:PW}}\nsnowflake.user = {{own.key}}\nsource.shop.password = "
            + written;
    assertThat(load(dir, text, Map.of("PW", "from env")).source("shop").password())
        .isEqualTo(meant);
  }

  @Test
  void aSecretFromAVariableOrAFileMayHoldAnyCharacters() throws IOException {
    Random random = new Random(3);
    List<String> pieces =
        List.of(
            "{{",
            "}}",
            "{",
            "}",
            "\\",
            "$",
            ":",
            "?",
            "!",
            "&",
            "name",
            "{{name}}",
            "é",
            " ",
            "\"");
    for (int round = 0; round < 40; round++) {
      String secret =
          random
              .ints(1 + random.nextInt(6), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      Path file = Files.writeString(dir.resolve("secret"), secret + "\r\n");
      Settings settings =
          load(
              dir,
              SHOP + "source.shop.password = {{env:PW}}\nsource.shop.user = {{file:" + file + "}}",
              Map.of("PW", secret));
      assertThat(settings.source("shop").password()).isEqualTo(secret);
      assertThat(settings.source("shop").user()).isEqualTo(secret);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      hunter2{{env:UNSET}}            | environment variable UNSET
      hunter2{{file:/absent}}         | file /absent
      hunter2{{absent}}               | cannot be resolved
      hunter2{{                       | cannot be resolved
      a{{hunter2:b                    | cannot be resolved
      hunter2{{source.shop.password}} | refers to itself
      hunter2{{vault:db/pw}}          | no such function
      """)
  void aPlaceholderThatFailsIsExplainedWithoutTheValue(String written, String cause) {
    assertThatThrownBy(() -> load(dir, SHOP + "source.shop.password = " + written, Map.of()))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll("source.shop.password", "line 2", cause)
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }
}
