package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.snowflake.rest.SnowflakeRestClient;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.streaming.StreamingApi;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes over the wire, and answers that the stand-in never gives. */
class RequestsIT extends SnowflakeTestSupport {
  private static final String APPEND = "/rows?";
  private static final String STATUS = ":bulk-channel-status";

  private Wiretap tap;

  @BeforeEach
  void listen() throws IOException {
    tap = new Wiretap(account.url());
    component.getConfiguration().setUrl(tap.url());
    component.getConfiguration().setUser(login.get("snowflake.user"));
    component.getConfiguration().setPrivateKey(login.get("snowflake.private-key"));
    component.getConfiguration().setWaitForCommit(false);
    component.getConfiguration().setDrainTimeout(Duration.ZERO);
  }

  @AfterEach
  void close() {
    tap.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"flushRows=3", "flushBytes=27"})
  void fullBatchesDoNotWaitForTheInterval(String limit) throws Exception {
    route("in", "snowflake:" + schema + "?flushInterval=1h&" + limit);
    Future<Void> full = send(append("T", "a", 0, 5));
    Future<Void> rest = send(append("T", "a", 6, 6));
    assertCommits(full);
    assertThat(rest).isNotDone();
    assertThat(tap.requests(APPEND))
        .map(request -> request.replaceAll(".*&start(.*)&requestId.*", "$1").replace("%3A", ":"))
        .containsExactly(
            "OffsetToken=1:a:0&endOffsetToken=1:a:2", "OffsetToken=1:a:3&endOffsetToken=1:a:5");
  }

  @Test
  void onlyTablesWithPendingRowsAreAskedAbout() throws Exception {
    createTable("OTHER");
    route("in", "snowflake:" + schema);
    assertCommits(send());
    assertThat(tap.requests("")).isEmpty();
    assertCommits(send(append("T", "a", 0, 5)));
    List<String> whenDone = tap.requests("/T-STREAMING");
    faults.commitDelay(Duration.ofMillis(400));
    assertCommits(send(append("OTHER", "a", 0, 5)));
    assertThat(tap.requests("/T-STREAMING")).isEqualTo(whenDone);
    assertThat(tap.requests("/oauth/token")).hasSize(1);
  }

  @Test
  void aThrottledAppendIsRepeatedWithoutOpeningTheChannelAgain() throws Exception {
    route("in", "snowflake:" + schema);
    tap.answer(APPEND, 429, "");
    Future<Void> outcome = send(append("T", "a", 0, 5));
    await().until(() -> tap.requests(APPEND).size() > 1);
    tap.passAll();
    assertCommits(outcome);
    assertThat(tap.requests("PUT")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {429, 503})
  void aRetryWaitsAsLongAsSnowflakeAsks(int status) throws Exception {
    route("in", "snowflake:" + schema);
    tap.answer(APPEND, status, "");
    tap.retryAfter("1");
    long began = System.nanoTime();
    Future<Void> outcome = send(append("T", "a", 0, 5));
    await().until(() -> !tap.requests(APPEND).isEmpty());
    tap.passAll();
    assertCommits(outcome);
    assertThat(Duration.ofNanos(System.nanoTime() - began)).isGreaterThan(Duration.ofSeconds(1));
  }

  @Test
  void aTokenIsRenewedBeforeItsOwnExpiry() {
    faults.tokenLife(Duration.ofMinutes(10));
    AtomicReference<Instant> now = new AtomicReference<>(Instant.now());
    StreamingApi api =
        new StreamingApi(
            new SnowflakeRestClient(
                account.login().newHttpClient(),
                component.getConfiguration().account(account.database()).login(),
                Duration.ofSeconds(30),
                now::get));
    QualifiedName table = QualifiedName.parse(schema + ".T", List.of());
    api.statuses(table, List.of());
    now.set(now.get().plusSeconds(400));
    api.statuses(table, List.of());
    assertThat(tap.requests("/oauth/token")).hasSize(1);
    now.set(now.get().plusSeconds(190));
    api.statuses(table, List.of());
    assertThat(tap.requests("/oauth/token")).hasSize(2);
  }

  @Test
  void rowsThatAreTakenButNeverCommittedAreReportedAndSentAgain() throws Exception {
    route("in", "snowflake:" + schema + "?commitTimeout=400ms");
    tap.answer(APPEND, 200, "{\"next_continuation_token\":\"0\"}");
    Future<Void> outcome = send(append("T", "a", 0, 5));
    await().untilAsserted(() -> assertThat(component.problem()).contains("commits none"));
    tap.passAll();
    assertCommits(outcome);
    assertThat(ids("T")).isEqualTo(range(0, 5));
  }

  @Test
  void aChannelThatNeverComesFreeIsTakenByForce() throws Exception {
    route("in", "snowflake:" + schema + "?commitTimeout=500ms");
    route("other", "snowflake:" + schema);
    faults.commitDelay(Duration.ofHours(1));
    template.sendBody("direct:other", append("T", "a", 0, 2));
    await().until(() -> !tap.requests(APPEND).isEmpty());
    context.getRouteController().stopRoute("other");
    Future<Void> outcome = send(append("T", "a", 0, 5));
    await().until(() -> tap.requests(APPEND).size() > 1);
    faults.commitDelay(Duration.ZERO);
    assertCommits(outcome);
    assertThat(ids("T")).isEqualTo(range(0, 5));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      /rows?               | 403 | {"message":"hunter2"}                                                                       | has INSERT
      /rows?               | 400 | {"code":"ERR_NEW","message":"hunter2"}                                                      | HTTP 400 ERR_NEW
      /rows?               | 401 | {}                                                                                          | refused the login
      :bulk-channel-status | 200 | {"channel_statuses":{"PARTITION_0":{"channel_status_code":"ERR_PIPE_IN_INVALID_STATE"}}}    | ERR_PIPE_IN_INVALID_STATE
      PUT                  | 200 | {"next_continuation_token":"0","channel_status":{"last_committed_offset_token":"2:a:3"}}    | newer release
      /hostname            | 200 | {"hostname":"127.1"}                                                                        | plain http
      """)
  void whatRetryingCannotMendFailsTheChannel(
      String request, int status, String answer, String cause) throws Exception {
    route("in", "snowflake:" + schema);
    tap.answer(request, status, answer);
    assertFails(send(append("T", "a", 0, 5)), cause);
    assertThat(component.problem()).doesNotContain("hunter2");
  }

  @Test
  void aDefaultPipeThatIsNotMadeYetHasNoChannels() throws Exception {
    route("in", "snowflake:" + schema);
    tap.answer(STATUS, 404, "");
    SnowflakeAccount tapped =
        component.getConfiguration().account(schema.substring(0, schema.indexOf('.')));
    assertThat(new ChannelReports(component, tapped).tokens(schema + ".T", List.of("A"))).isEmpty();
  }

  @Test
  void aProducersOwnChannelIsDroppedWhenItStops() throws Exception {
    route("in", "snowflake:" + schema + ".T?drainTimeout=1m");
    template.sendBody("direct:in", Map.of("id", 1));
    context.getRouteController().stopRoute("in");
    await()
        .untilAsserted(
            () ->
                assertThat(tap.requests("DELETE"))
                    .singleElement()
                    .asString()
                    .contains("/channels/CAMEL_"));
    assertThat(tap.requests(STATUS)).isNotEmpty();
    assertThat(ids("T")).containsExactly(1L);
  }
}
