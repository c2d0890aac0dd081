package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TableOptionsIT extends SnowflakeTestSupport {
  @ParameterizedTest
  @ValueSource(strings = {"streaming", "copy"})
  void makesItsTableAndColumnsAndLeavesIgnoredFieldsOut(String loader) throws Exception {
    route(
        "in",
        "snowflake:%s.NEW?createTable=true&addColumns=true&ignoreFields=Secret, card&fileInterval=0&loader=%s"
            .formatted(schema, loader));
    template.sendBody(
        "direct:in", "{\"n\":1,\"it's \\\"x\\\"\":\"a\",\"later\":null,\"secret\":1}");
    template.sendBody("direct:in", "{\"N\":12345678901234567.5,\"later\":true,\"CARD\":\"4111\"}");

    assertThat(sql("DESCRIBE TABLE " + schema + ".NEW"))
        .containsExactly("N", "IT'S \"X\"", "LATER");
    assertThat(
            sql(
                "SELECT N::VARCHAR || IFNULL(\"IT'S \"\"X\"\"\", LATER::VARCHAR) AS R FROM %s.NEW ORDER BY R"
                    .formatted(schema)))
        .containsExactlyInAnyOrder("1a", "12345678901234567.5true");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"loader=streaming", "loader=copy&fileInterval=0", "operation=upsert&key=id"})
  void aFieldWithoutAColumnFailsItsExchange(String options) throws Exception {
    route("in", "snowflake:" + schema + ".T?" + options);
    Map.of(
            "{\"id\":1} {\"id\":2,\"extra\":\"hunter2\"}",
            "has no column for the field extra of row 2",
            "{\"id\":1,\"note\":\"a\",\"Note\":\"hunter2\"}",
            "several fields for the column NOTE")
        .forEach(
            (body, cause) ->
                assertThatThrownBy(() -> template.sendBody("direct:in", body))
                    .rootCause()
                    .hasMessageContaining(cause)
                    .hasMessageNotContaining("hunter2"));
    template.sendBody("direct:in", "{\"id\":3,\"extra\":null}");
    sql("ALTER TABLE " + schema + ".T ADD COLUMN EXTRA VARCHAR");
    template.sendBody("direct:in", "{\"id\":4,\"extra\":\"x\"}");
    assertThat(sql("SELECT ID || IFNULL(EXTRA, '-') FROM " + schema + ".T ORDER BY ID"))
        .containsExactly("3-", "4x");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"loader=streaming", "loader=copy&fileInterval=0", "operation=upsert&key=id"})
  void aNullInAVariantColumnIsSqlNull(String options) throws Exception {
    route("in", "snowflake:" + schema + ".NEW?createTable=true&" + options);
    template.sendBody(
        "direct:in", "{\"id\":1,\"n\":{\"a\":null}} {\"id\":2,\"n\":null} {\"id\":3}");
    assertThat(sql("SELECT TO_JSON(N) FROM " + schema + ".NEW WHERE N IS NOT NULL"))
        .containsExactly("{\"a\":null}");
    assertThat(sql("SELECT COUNT(*) FROM " + schema + ".NEW")).containsExactly("3");
  }

  @Test
  void theFirstInsertOutlastsAnOutage() throws Exception {
    route("in", "snowflake:" + schema + ".T");
    faults.outage(true);
    Future<?> outcome = template.asyncSendBody("direct:in", Map.of("id", 1));
    eventually(() -> assertThat(component.problem()).contains("Snowflake at"));
    faults.outage(false);
    assertCommits(outcome);
    assertThat(ids("T")).containsExactly(1L);
  }

  @Test
  void upsertsAndDeletesByKey() throws Exception {
    sql(
        "CREATE TABLE %s.K (ID NUMBER(18,0), AREA VARCHAR, NOTE VARCHAR(5), B BINARY, D VARCHAR DEFAULT 'd')"
            .formatted(schema));
    route("in", "snowflake:" + schema + ".K?operation=Upsert&key=id, area");
    String rows =
        "SELECT ID || AREA || IFNULL(NOTE, '-') || IFNULL(HEX_ENCODE(B), '-') || D FROM %s.K ORDER BY ID"
            .formatted(schema);
    String first =
        """
        {"id":1,"area":"x","note":"old","b":"AP8="} {"id":2,"area":"x","note":"two"}
        {"id":1,"area":"x","note":"'?'"} {"id":3,"area":"x"} {"id":"3","area":"x"}""";
    template.sendBody("direct:in", first);
    template.sendBody("direct:in", first);
    assertThat(sql(rows)).containsExactly("1x'?'00FFd", "2xtwo-d", "3x--d");

    template.sendBody(
        "direct:in", "{\"id\":1,\"area\":\"x\"} {\"id\":2,\"area\":\"x\",\"note\":null}");
    template.sendBodyAndHeader(
        "direct:in", Map.of("id", 3, "area", "x"), "CamelSnowflakeOperation", "delete");
    Map.of(
            "{\"id\":4,\"area\":\"x\"} {\"id\":5}", "Row 2 has no value for AREA",
            "{\"id\":4,\"area\":\"x\"} {\"id\":5,\"area\":\"x\",\"note\":\"hunter2\"}", "too short")
        .forEach(
            (body, cause) ->
                assertThatThrownBy(() -> template.sendBody("direct:in", body))
                    .rootCause()
                    .hasMessageContaining(cause)
                    .hasMessageNotContaining("hunter2"));
    assertThat(sql(rows)).containsExactly("1x'?'00FFd", "2x--d");
  }

  @Test
  void appendsAreRefusedWhereTheseOptionsWouldBeIgnored() throws Exception {
    route("in", "snowflake:" + schema + ".T?ignoreFields=id");
    assertThatThrownBy(() -> send(append("T", "s", 0, 1)))
        .rootCause()
        .hasMessageContaining("sent as they are");
  }
}
