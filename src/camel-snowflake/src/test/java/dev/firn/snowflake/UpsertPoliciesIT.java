package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.standin.SharedStandIn;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UpsertPoliciesIT extends SnowflakeTestSupport {
  private final String table = schema + ".K";

  @BeforeEach
  void upsertTwoRows() throws Exception {
    sql("CREATE TABLE %s (MAIL VARCHAR, NOTE VARCHAR, N INT NOT NULL)".formatted(table));
    route("in", "snowflake:" + table + "?operation=upsert&key=mail");
    send("upsert", "{'mail':'ada@x','note':'one','n':1} {'mail':'bob@x','note':'two','n':2}");
  }

  private void send(String operation, String rows) {
    template.sendBodyAndHeader(
        "direct:in", rows.replace('\'', '"'), "CamelSnowflakeOperation", operation);
  }

  private void mask(String column, String body) throws SQLException {
    sql("CREATE MASKING POLICY %s.P AS (V VARCHAR) RETURNS VARCHAR -> %s".formatted(schema, body));
    sql("ALTER TABLE %s MODIFY COLUMN %s SET MASKING POLICY %s.P".formatted(table, column, schema));
  }

  private List<String> rows() throws SQLException {
    return sql("SELECT MAIL || NOTE || N FROM " + table + " ORDER BY 1");
  }

  @Test
  void aMaskIsNeverWrittenOverAValue() throws SQLException {
    mask("NOTE", "'***'");
    send("upsert", "{'mail':'ada@x','n':3} {'mail':'bob@x','note':'new','n':4}");
    sql("ALTER MASKING POLICY " + schema + ".P SET BODY -> V");
    assertThat(rows()).containsExactly("ada@xone3", "bob@xnew4");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {"upsert | '***'", "delete | '***'", "upsert | REPLACE(V, 'ada', '*')"})
  void aMaskedKeyFailsTheExchangeUntilTheRoleIsExempt(String operation, String body)
      throws SQLException {
    mask("MAIL", body);
    assertRefused(operation);
    sql(
        "ALTER MASKING POLICY %s.P SET BODY -> IFF(IS_ROLE_IN_SESSION('FIRN'), V, '')"
            .formatted(schema));
    assertThat(rows()).containsExactly("ada@xone1", "bob@xtwo2");
    send(operation, "{'mail':'ada@x','n':3}");
    assertThat(rows()).doesNotContain("ada@xone1").hasSize(operation.equals("upsert") ? 2 : 1);
  }

  @Test
  void aHiddenRowIsNeitherDoubledNorMissed() throws SQLException {
    sql("CREATE ROW ACCESS POLICY %s.R AS (N INT) RETURNS BOOLEAN -> N <> 1".formatted(schema));
    sql("ALTER TABLE %s ADD ROW ACCESS POLICY %s.R ON (N)".formatted(table, schema));
    assertRefused("upsert");
    assertRefused("delete");
    sql("ALTER TABLE " + table + " DROP ALL ROW ACCESS POLICIES");
    assertThat(rows()).containsExactly("ada@xone1", "bob@xtwo2");
  }

  @Test
  void noKeyOrValueIsInAStatementsText() {
    send("delete", "{'mail':'ada@x'}");
    assertThat(SharedStandIn.get().meter().recentStatements())
        .filteredOn(statement -> statement.text().contains(table))
        .anyMatch(statement -> statement.text().startsWith("MERGE"))
        .noneMatch(statement -> statement.text().matches("(?s).*(ada@x|two).*"));
  }

  private void assertRefused(String operation) {
    assertThatThrownBy(() -> send(operation, "{'mail':'ada@x','n':3}"))
        .rootCause()
        .hasMessageContainingAll("policy", "IS_ROLE_IN_SESSION")
        .hasMessageNotContaining("ada");
  }
}
