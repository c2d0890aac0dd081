package dev.firn.config;

import static dev.firn.config.SettingsFixtures.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.TableId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableRulesTest {
  @Test
  void eachSettingComesFromTheMostSpecificRuleThatHasIt() {
    TableRules rules =
        with(
                "table.all.match=*",
                "table.all.mode=history",
                "table.all.exclude-columns=ssn, \"a,b\"",
                "table.public.match=shop.public.*",
                "table.public.mode=soft-delete",
                "table.one.match=shop.public.orders",
                "table.one.key=id, day")
            .tables();
    TableRule orders = rules.ruleFor(new TableId("shop", "public", "Orders"));
    assertThat(orders.mode()).isEqualTo(TableMode.SOFT_DELETE);
    assertThat(orders.key()).containsExactly("id", "day");
    assertThat(orders.excludeColumns()).containsExactly("ssn", "a,b");
    assertThat(orders.settingName("mode")).isEqualTo("table.public.mode");
    assertThat(rules.ruleFor(new TableId("shop", "billing", "orders")).mode())
        .isEqualTo(TableMode.HISTORY);
  }

  @Test
  void aTableWithoutARuleIsAReplica() {
    TableRule rule = with().tables().ruleFor(new TableId("shop", "public", "orders"));
    assertThat(rule.mode()).isEqualTo(TableMode.REPLICA);
    assertThat(rule.settingName("key")).isEqualTo("table.<rule>.key");
  }

  @Test
  void equalPatternsThatDisagreeAreRefusedAtOnce() {
    assertThatThrownBy(
            () ->
                with(
                    "table.a.match=shop.*",
                    "table.a.mode=log",
                    "table.b.match=SHOP.*",
                    "table.b.mode=history"))
        .hasMessageContaining("table.a.mode and table.b.mode disagree");
  }

  @Test
  void overlappingPatternsTieOnlyWhereBothMatchAndNoNarrowerRuleDecides() {
    TableRules rules =
        with(
                "table.a.match=shop.public.*",
                "table.a.mode=log",
                "table.b.match=*_log",
                "table.b.mode=history",
                "table.c.match=shop.public.audit_log",
                "table.c.mode=replica")
            .tables();
    assertThat(rules.ruleFor(new TableId("shop", "public", "orders")).mode())
        .isEqualTo(TableMode.LOG);
    assertThat(rules.ruleFor(new TableId("shop", "public", "audit_log")).mode())
        .isEqualTo(TableMode.REPLICA);
    assertThatThrownBy(() -> rules.ruleFor(new TableId("shop", "public", "web_log")))
        .hasMessageContaining("disagree about shop.public.web_log");
  }

  @ParameterizedTest
  @ValueSource(strings = {"public.orders", "orders", "public.*", "shp.public.orders"})
  void aRuleThatCanMatchNothingIsRefused(String match) {
    assertThatThrownBy(() -> with("table.t.match=" + match))
        .hasMessageContainingAll("source.schema.table", "the sources are shop");
  }

  @Test
  void aRuleNeedsItsMatch() {
    assertThatThrownBy(() -> with("table.t.exclude-columns=ssn"))
        .hasMessageContaining("table.t.match is missing");
  }
}
