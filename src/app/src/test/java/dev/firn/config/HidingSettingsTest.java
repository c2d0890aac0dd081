package dev.firn.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.TableId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Settings that keep data back either work or are refused. */
class HidingSettingsTest {
  private static Settings settings(String... keysAndValues) {
    Map<String, String> given =
        new HashMap<>(
            Map.of(
                "source.shop.url",
                "postgresql://firn@localhost/shop",
                "source.crm.url",
                "mysql://firn@localhost"));
    for (int i = 0; i < keysAndValues.length; i += 2) {
      given.put(keysAndValues[i], keysAndValues[i + 1]);
    }
    return Settings.of(given);
  }

  @Test
  void exclusionsOfAllRulesAddUp() {
    TableRules rules =
        settings(
                "table.all.match",
                "shop.*",
                "table.all.exclude-columns",
                "ssn",
                "table.named.match",
                "*.users",
                "table.named.exclude-columns",
                "pin",
                "table.users.match",
                "shop.public.users",
                "table.users.exclude-columns",
                "hash, ssn")
            .tables();

    assertThat(rules.ruleFor(new TableId("shop", "public", "users")).excludeColumns())
        .containsExactlyInAnyOrder("ssn", "pin", "hash");
    assertThat(rules.ruleFor(new TableId("shop", "old", "users")).excludeColumns())
        .containsExactlyInAnyOrder("ssn", "pin");
    assertThat(rules.ruleFor(new TableId("shop", "public", "firms")).excludeColumns())
        .containsExactly("ssn");
  }

  @ParameterizedTest
  @ValueSource(chars = {0xa0, 0x2007, 0x202f, 0x3000, 0x200b, 0xfeff, 0x2060, '\t'})
  void anInvisibleSpaceIsNoPartOfAName(char space) {
    Settings settings =
        settings(
            "source.shop.exclude-tables", "public.a," + space + "public.b" + space,
            "table.t.match", "shop.public.s," + space + "shop.public.t",
            "table.t.exclude-columns", "ssn" + space + "," + space + "\"card no\"");

    assertThat(settings.source("shop").includes("public", "b")).isFalse();
    assertThat(settings.tables().ruleFor(new TableId("shop", "public", "t")).excludeColumns())
        .containsExactly("ssn", "card no");
  }

  @Test
  void aSecondLineDoesNotReplaceAnExclusion(@TempDir Path dir) throws IOException {
    Path file =
        Files.writeString(
            dir.resolve("firn.properties"),
            "table.t.match = *\ntable.t.exclude-columns = ssn\ntable.t.exclude-columns = card\n");

    assertThatThrownBy(() -> Settings.load(List.of(file), Map.of()))
        .hasMessageContainingAll("line 3", "line 2", "Write both lists on one line");
  }

  @ParameterizedTest
  @CsvSource({
    "shop, column.exclude.list, table.<rule>.exclude-columns",
    "crm, column.include.list, table.<rule>.include-columns",
    "shop, column.mask.with.4.chars, firn-mask-action",
    "crm, column.truncate.to.2.chars, firn-mask-action",
    "shop, column.mask.hash.v2.SHA-256.with.salt.x, firn-hash-action",
    "shop, schema.exclude.list, source.shop.exclude-tables",
    "crm, database.include.list, source.crm.tables",
    "shop, skipped.operations, soft-delete",
    "shop, slot.name, source.shop.slot",
    "crm, slot.failover, Remove it",
    "shop, max.batchsize, Did you mean max.batch.size?"
  })
  void anOptionOfDebeziumThatWouldDoNothingIsRefused(String source, String option, String advice) {
    String name = "source." + source + ".debezium." + option;

    assertThatThrownBy(() -> settings(name, "hunter2"))
        .hasMessageContainingAll(name, advice)
        .hasMessageNotContaining("hunter2");
  }

  @Test
  void soIsSuchAnOptionOfTheEndpoint() {
    SourceSettings shop = settings().source("shop");

    assertThat(DebeziumOptions.refusalOfEndpointOption(shop, "maxQueueSizeInBytes")).isEmpty();
    assertThat(DebeziumOptions.refusalOfEndpointOption(shop, "columnExcludeList"))
        .get()
        .asString()
        .contains("exclude-columns");
    assertThat(
            DebeziumOptions.refusalOfEndpointOption(
                shop, "additionalProperties.column.mask.with.4.chars"))
        .get()
        .asString()
        .contains("firn-mask-action");
  }
}
