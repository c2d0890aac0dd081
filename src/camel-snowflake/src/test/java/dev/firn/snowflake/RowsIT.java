package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayInputStream;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import org.apache.camel.builder.RouteBuilder;
import org.junit.jupiter.api.Test;

/** The endpoint alone, as anyone's route would use it. */
class RowsIT extends SnowflakeTestSupport {
  @Test
  void eachKindOfBodyIsInTheTableWhenItsExchangeEnds() throws Exception {
    route("in", "snowflake:" + schema.toLowerCase(Locale.ROOT) + ".t");
    for (Object body :
        List.of(
            Map.of("id", 1),
            "\uFEFF{\n  \"id\": 2\n}",
            "{\"id\":3}".getBytes(UTF_8),
            "[{\"id\":4},{\"id\":5}]",
            "{\"id\":6}\r\n{\"id\":7}\r\n",
            List.of(Map.of("ID", 8), "{\"id\":9}"),
            new ObjectMapper().readTree("[{\"id\":10}]"),
            new ByteArrayInputStream("{\"id\":11}".getBytes(UTF_8)),
            List.of())) {
      template.sendBody("direct:in", body);
    }
    assertThat(ids("T")).isEqualTo(range(1, 11));
  }

  @Test
  void valuesArriveExactly() throws Exception {
    sql(
        "CREATE TABLE "
            + schema
            + ".V (N NUMBER(38,10), TS TIMESTAMP_NTZ, D DATE, B BINARY, S VARCHAR)");
    route("in", "snowflake:" + schema + ".V");
    String number = "1234567890123456789012345678.0123456789";
    template.sendBody(
        "direct:in",
        List.of(
            Map.of(
                "n",
                new BigDecimal(number),
                "ts",
                LocalDateTime.parse("1970-01-01T00:00:01.5"),
                "d",
                LocalDate.parse("1970-01-02"),
                "b",
                new byte[] {0, -1},
                "s",
                "雪\n🙂"),
            Map.of(
                "ts",
                java.sql.Timestamp.valueOf("1970-01-01 00:00:01.5"),
                "d",
                java.sql.Date.valueOf("1970-01-02")),
            "{\"n\": " + number + "}"));
    String from = " FROM " + schema + ".V WHERE ";
    assertThat(sql("SELECT N" + from + "N IS NOT NULL")).containsExactly(number, number);
    assertThat(sql("SELECT S" + from + "B = TO_BINARY('00FF', 'HEX')")).containsExactly("雪\n🙂");
    assertThat(sql("SELECT COUNT(*)" + from + "TS = '1970-01-01 00:00:01.5' AND D = '1970-01-02'"))
        .containsExactly("2");
  }

  @Test
  void aQuotedNameIsKeptAsItIs() throws Exception {
    createTable("\"My t.é\"");
    route("in", "snowflake:" + schema + ".\"My t.é\"");
    template.sendBody("direct:in", Map.of("id", 1));
    assertThat(ids("\"My t.é\"")).containsExactly(1L);
  }

  @Test
  void aBodyThatIsNoRowFailsWholeAndIsNotShown() throws Exception {
    route("in", "snowflake:" + schema + ".T");
    byte[] noise = new byte[5_000_000];
    new Random(1).nextBytes(noise);
    for (Object body :
        Arrays.asList(
            "hunter2",
            "{\"id\":1} {\"note\":\"hunter2",
            "[{\"id\":1}, \"hunter2\"]",
            "[{\"id\":1}",
            null,
            List.of(Map.of("id", 1), 7),
            Map.of("hunter2", new Object()),
            Map.of("note", noise))) {
      assertThat(
              template
                  .send("direct:in", exchange -> exchange.getMessage().setBody(body))
                  .getException())
          .isInstanceOf(IllegalArgumentException.class)
          .hasNoCause()
          .hasMessageNotContaining("hunter2");
    }
    template.sendBody("direct:in", Map.of("id", 2));
    assertThat(ids("T")).containsExactly(2L);
  }

  @Test
  void aSkippedRowFailsItsExchangeAndNoLaterOne() throws Exception {
    route("in", "snowflake:" + schema + ".T");
    assertThatThrownBy(() -> template.sendBody("direct:in", Map.of("id", "hunter2")))
        .cause()
        .hasMessageContaining("skipped 1 of the rows")
        .hasMessageNotContaining("hunter2");
    template.sendBody("direct:in", Map.of("id", 1));
    faults.skipRowOfNextAppend();
    assertThatThrownBy(() -> template.sendBody("direct:in", Map.of("id", 2)))
        .cause()
        .hasMessageContaining("skipped 1");
    assertThat(ids("T")).containsExactly(1L);
  }

  @Test
  void aMissingTableFailsExchangesUntilItIsMade() throws Exception {
    route("in", "snowflake:" + schema + ".LATER");
    assertThatThrownBy(() -> template.sendBody("direct:in", Map.of("id", 1)))
        .cause()
        .hasMessageContainingAll(schema + ".LATER", "does not exist");
    createTable("LATER");
    template.sendBody("direct:in", Map.of("id", 2));
    assertThat(ids("LATER")).containsExactly(2L);
    assertThat(component.problem()).isNull();
  }

  @Test
  void withoutWaitingAFailureShowsOnLaterExchanges() throws Exception {
    sql("CREATE VIEW " + schema + ".V AS SELECT ID FROM " + schema + ".T");
    route("in", "snowflake:" + schema + ".V?waitForCommit=false");
    template.sendBody("direct:in", Map.of("id", 1));
    await().until(() -> component.problem() != null);
    assertThatThrownBy(() -> template.sendBody("direct:in", Map.of("id", 2)))
        .cause()
        .hasMessageContaining("restart the route");
  }

  @Test
  void producersAndThreadsShareATable() throws Exception {
    route("a", "snowflake:" + schema + ".T");
    route("b", "snowflake:" + schema + ".T");
    faults.loseNextAppendReply();
    range(1, 40).stream()
        .map(id -> template.asyncSendBody(id % 2 == 0 ? "direct:a" : "direct:b", Map.of("id", id)))
        .toList()
        .forEach(SnowflakeTestSupport::assertCommits);
    assertThat(ids("T")).isEqualTo(range(1, 40));
  }

  @Test
  void aNamedChannelSkipsNothingAfterARestart() throws Exception {
    route("in", "snowflake:" + schema + ".T?channel=web-1");
    template.sendBody("direct:in", Map.of("id", 1));
    context.getRouteController().stopRoute("in");
    context.getRouteController().startRoute("in");
    template.sendBody("direct:in", Map.of("id", 2));
    assertThat(ids("T")).isEqualTo(range(1, 2));
  }

  @Test
  void aRouteMayBlockAfterTheCommit() throws Exception {
    String uri = "snowflake:" + schema + ".T";
    RouteBuilder.addRoutes(
        context,
        routes ->
            routes
                .from("direct:in")
                .to(uri)
                .process(exchange -> template.sendBody(uri, Map.of("id", 2))));
    assertCommits(template.asyncSendBody("direct:in", Map.of("id", 1)));
    assertThat(ids("T")).isEqualTo(range(1, 2));
  }

  @Test
  void theKeyItselfCanBeAnOption() throws Exception {
    context
        .getPropertiesComponent()
        .addOverrideProperty("key", Files.readString(Path.of(login.get("snowflake.private-key"))));
    route(
        "in",
        "snowflake:%s.T?url=%s&user=%s&privateKey=RAW({{key}})"
            .formatted(schema, account.url(), login.get("snowflake.user")));
    template.sendBody("direct:in", Map.of("id", 1));
    assertThat(ids("T")).containsExactly(1L);
  }

  @Test
  void aRefusedLoginIsNamed() throws Exception {
    route(
        "in",
        "snowflake:%s.T?url=%s&user=NOBODY&privateKey=%s"
            .formatted(schema, account.url(), login.get("snowflake.private-key")));
    Throwable failure = catchThrowable(() -> template.sendBody("direct:in", Map.of("id", 1)));
    assertThat(failure).cause().hasMessageContaining("refused the login of NOBODY");
    assertThat(SnowflakeFault.classify(failure)).isEqualTo(SnowflakeFault.Kind.REFUSED);
  }
}
