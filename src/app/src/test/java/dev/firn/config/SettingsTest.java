package dev.firn.config;

import static dev.firn.config.SettingsFixtures.SHOP;
import static dev.firn.config.SettingsFixtures.load;
import static dev.firn.config.SettingsFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.TableId;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.properties.SettingsFile;
import dev.firn.config.properties.SettingsLoader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
  @TempDir Path dir;

  @Test
  void aUrlIsAllThatASourceNeeds() {
    Settings settings = with();
    SourceSettings shop = settings.source("shop");
    assertThat(shop.port()).isEqualTo(5432);
    assertThat(shop.slot()).isEqualTo("firn_shop");
    assertThat(shop.snapshotsFirst()).isTrue();
    assertThat(shop.includes("public", "orders")).isTrue();
    assertThat(shop.includes("pg_catalog", "pg_class")).isFalse();
    assertThat(settings.kafka().embedded()).isTrue();
    assertThat(settings.kafka().brokersGiven()).isFalse();
    assertThat(settings.apply().interval()).isEqualTo(Duration.ofMinutes(5));
  }

  @Test
  void snowflakeIsRequiredOnlyByThoseWhoAskForIt() {
    assertThatThrownBy(with()::snowflake)
        .hasMessageContainingAll("snowflake.url is missing", "FIRN_SNOWFLAKE_URL");
  }

  @Test
  void snowflakesMistakesAreNamedWithEachOtherAndWithTheRest() {
    String wrong = "snowflake.url = a b\nsnowflake.role = a.b\nsnowflake.private-key = absent.p8\n";
    String[] named = {"snowflake.url (", "snowflake.role (", "snowflake.private-key ("};

    assertThatThrownBy(() -> load(dir, SHOP + wrong, Map.of()).snowflake())
        .hasMessageStartingWith("6 settings are wrong")
        .hasMessageContainingAll(named)
        .hasMessageContainingAll("snowflake.user is missing", "snowflake.database is missing");
    String others =
        "snowflake.suspend = maybe\nhttp.port = {{env:PORT}}\nsource.shop.password = {{env:PASSWORD}}";
    assertThatThrownBy(() -> load(dir, SHOP + wrong + others, Map.of()))
        .hasMessageStartingWith("6 settings are wrong")
        .hasMessageContainingAll(named)
        .hasMessageContainingAll("snowflake.suspend", "variable PORT", "variable PASSWORD");
  }

  @Test
  void aLaterPlaceAddsFoldersOfRoutesAndDropsNone() throws IOException {
    List<Path> files =
        List.of(
            SettingsFixtures.write(dir, "routes.dir = masks"),
            SettingsFixtures.write(dir, "routes.dir = {{env:MORE}}"));

    assertThat(
            SettingsLoader.foldersIn(
                SettingKey.ROUTES_DIR,
                SettingsFile.readAll(files),
                Map.of("MORE", "a, b", "FIRN_ROUTES_DIR", "c")))
        .map(Path::toString)
        .containsExactly("masks", "a", "b", "c");
  }

  @Test
  void tablesAreIncludedAndThenExcluded() {
    SourceSettings shop =
        with("source.shop.tables=public.*, \"a,b.c\"", "source.shop.exclude-tables=public.tmp_*")
            .source("shop");
    assertThat(shop.includes("Public", "Orders")).isTrue();
    assertThat(shop.includes("a,b", "c")).isTrue();
    assertThat(shop.includes("public", "tmp_1")).isFalse();
    assertThat(shop.includes("billing", "invoices")).isFalse();
  }

  @Test
  void mySqlTakesTheNamedDatabaseOrEveryUserDatabase() {
    Settings settings = with("source.one.url=mysql://u@h/crm", "source.all.url=mysql://u@h");
    assertThat(settings.source("one").includes("crm", "t")).isTrue();
    assertThat(settings.source("one").includes("other", "t")).isFalse();
    assertThat(settings.source("all").includes("other", "t")).isTrue();
    assertThat(settings.source("all").includes("mysql", "user")).isFalse();
  }

  @Test
  void choicesAndUnitsTakeAnyLetterCase() {
    Settings settings =
        with(
            "source.shop.snapshot=NEVER",
            "kafka.brokers=Embedded",
            "apply.interval=2H",
            "table.t.match=*",
            "table.t.mode=Soft_Delete");
    assertThat(settings.source("shop").snapshotsFirst()).isFalse();
    assertThat(settings.kafka().embedded()).isTrue();
    assertThat(settings.properties()).containsEntry("apply.interval", "7200000");
    assertThat(settings.tables().ruleFor(new TableId("shop", "a", "b")).mode())
        .isEqualTo(TableMode.SOFT_DELETE);
  }

  @Test
  void optionsOfDebeziumKafkaAndCamelPassThrough() {
    Settings settings =
        with(
            "source.shop.debezium.max.batch.size=8",
            "kafka.security.protocol=SSL",
            "kafka.plug.in.option=1",
            "kafka.topic.partitions=3",
            "camel.main.name=x");
    assertThat(settings.source("shop").debezium()).isEqualTo(Map.of("max.batch.size", "8"));
    assertThat(settings.kafka().client())
        .isEqualTo(Map.of("security.protocol", "SSL", "plug.in.option", "1"));
    assertThat(settings.properties()).containsEntry("camel.main.name", "x");
  }

  @ParameterizedTest
  @CsvSource({
    "snowflake.warehose, snowflake.warehouse",
    "Snowflake.User, snowflake.user",
    "snowflake.privateKey, snowflake.private-key",
    "source.shop.exclude_tables, source.shop.exclude-tables",
    "source.shop.debezum.max.batch.size, source.shop.debezium.max.batch.size",
    "kafka.broker, kafka.brokers",
    "kafka.bootstrap.servers, kafka.brokers",
    "kafka.security.protocl, kafka.security.protocol",
    "kafka.topic.partition, kafka.topic.partitions",
    "FIRN_SNOWFLAKE_USER, snowflake.user"
  })
  void anUnknownKeyGetsItsLineAndASuggestion(String key, String meant) {
    assertThatThrownBy(() -> load(dir, SHOP + key + " = hunter2", Map.of()))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll(key, "line 2", "Did you mean " + meant + "?")
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void keysThatRoutesReferToAreKnown() throws IOException {
    Settings settings =
        Settings.load(
            List.of(SettingsFixtures.write(dir, "my.topic = a")),
            Map.of("FIRN_MY_PORT", "1"),
            Set.of("my.topic", "my.port"));
    assertThat(settings.properties()).containsEntry("my.topic", "a").containsEntry("my.port", "1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      name                       | Prod             | lower-case
      http.port                  | 65536            | from 0 to 65535
      http.port                  | 80 # web         | whole number
      apply.interval             | 5                | with its unit
      apply.interval             | 0s               | longer than zero
      apply.with                 | tasks            | one of merge, task, dynamic-table
      snowflake.loader           | bulk             | one of streaming
      snowflake.file-bytes       | 16MB             | whole number
      snowflake.file-interval    | 0s               | longer than zero
      snowflake.table-name       | {schema}.x       | {table}
      snowflake.table-name       | {db}.{table}     | {table}
      kafka.brokers              | localhost        | host:port
      source.shop.tables         | orders           | schema.table
      source.shop.tables         | a.b; c.d         | commas
      source.shop.tables         | a.b # the orders | comment
      source.shop.slot           | My-Slot          | lower-case
      source.shop.bare-numeric   | 10,11            | scale
      source.shop.url            | postgresql://u@h | names no database
      source.shop.url            | mysql://h        | names no user
      source.Shop.url            | mysql://u@h      | lower-case
      topic.clicks.match         | web/clicks       | the only wildcard
      """)
  void aWrongValueIsRefusedWithItsKeyAndTheFix(String key, String value, String fix) {
    assertThatThrownBy(() -> with(key + "=" + value))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll(key, fix);
  }

  @Test
  void twoSourcesCannotShareASlot() {
    assertThatThrownBy(
            () ->
                with(
                    "source.copy.url=postgresql://u@db.example.com/other",
                    "source.copy.slot=firn_shop"))
        .hasMessageContaining("both read slot firn_shop");
  }

  @Test
  void secretsAreNeverPrinted() {
    Settings settings =
        with(
            "source.shop.url=postgresql://u:hunter2@h/d?sslpassword=hunter2",
            "source.shop.debezium.database.sslpassword=hunter2",
            "kafka.sasl.jaas.config=hunter2",
            "snowflake.url=a",
            "snowflake.user=b",
            "snowflake.warehouse=c",
            "snowflake.database=d",
            "snowflake.private-key=hunter2",
            "snowflake.private-key-passphrase=hunter2");
    assertThat(
            List.of(
                    settings,
                    settings.sources(),
                    settings.kafka(),
                    settings.snowflake(),
                    settings.describe("source.shop.url"))
                .toString())
        .doesNotContain("hunter2");
  }
}
