package dev.firn.warehouse.layout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.TableId;
import dev.firn.config.LetterCase;
import dev.firn.config.StorageSettings;
import dev.firn.config.TableMode;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.TargetMismatchException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TargetNamesTest {

  private static QualifiedName target(
      String template, @Nullable String name, boolean keepsCase, String table) {
    TableRule rule =
        new TableRule(
            TableMode.REPLICA,
            name,
            List.of(),
            List.of(),
            List.of(),
            List.of(),
            keepsCase ? LetterCase.SOURCE : LetterCase.UPPER,
            true,
            false,
            false,
            false,
            false,
            false,
            false,
            null,
            null,
            null,
            StorageSettings.NONE,
            Map.of());
    return TargetNames.of(new TableId("shop", "public", table), rule, template, "DB");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {schema}.{table}              |                  | false | people | DB.PUBLIC.PEOPLE
          {schema}.{table}              |                  | true  | People | DB."public"."People"
          {schema}.{table}              |                  | false | a.b$1  | DB.PUBLIC."A.B$1"
          raw.{source}_{schema}.{table} |                  | false | people | RAW.SHOP_PUBLIC.PEOPLE
          {source}_{table}              |                  | false | people | DB.PUBLIC.SHOP_PEOPLE
          raw.{source}.{table}          | dim_customer     | false | people | RAW.SHOP.DIM_CUSTOMER
          {schema}.{table}              | dw."Dim.{table}" | false | people | DB.DW."Dim.PEOPLE"
          """)
  void templatesAndRulesNameATable(
      String template, @Nullable String name, boolean keepsCase, String table, String expected) {
    assertThat(target(template, name, keepsCase, table)).hasToString(expected);
  }

  @Test
  void namesThatAreTooLongStayDistinct() {
    String stem = "x".repeat(300);
    QualifiedName first = target("{table}", null, false, stem + "a");

    assertThat(first.name())
        .hasSize(255)
        .isNotEqualTo(target("{table}", null, false, stem + "b").name());
  }

  @Test
  void aMalformedNameIsRefused() {
    assertThatThrownBy(() -> target("{table}", "a.b.c.d", false, "people"))
        .isInstanceOf(TargetMismatchException.class)
        .hasMessageContaining("a.b.c.d");
  }
}
