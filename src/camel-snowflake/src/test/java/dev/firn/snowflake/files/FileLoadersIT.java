package dev.firn.snowflake.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.snowflake.Append;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.SnowflakeConfiguration;
import dev.firn.snowflake.SnowflakeTestSupport;
import dev.firn.snowflake.Wiretap;
import dev.firn.snowflake.auth.UserPublicKey;
import dev.firn.snowflake.channel.FileBatch;
import dev.firn.snowflake.files.StagedFileChannels.LoadMethod;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The copy and snowpipe loaders. Stopping a route without draining leaves what a crash would. */
class FileLoadersIT extends SnowflakeTestSupport {
  private void start(String id, String loader, String more) throws Exception {
    route(
        id,
        "snowflake:%s?waitForCommit=false&drainTimeout=0&fileInterval=0&loader=%s%s"
            .formatted(schema, loader, more));
  }

  private List<String> staged(String suffix) throws SQLException {
    return sql("LIST @" + schema + ".FIRN_FILES").stream()
        .filter(name -> name.endsWith(suffix))
        .toList();
  }

  /** Leaves a file on the stage as a process does that dies before or after it has been loaded. */
  private StagedFile dieWith(Append append, String loader, boolean loaded) {
    try (SnowflakeSessionPool sql = newSessionPool()) {
      QualifiedName name = QualifiedName.parse(schema + ".T", List.of());
      InternalStage stage = InternalStage.of(sql, null, name);

      SnowpipeApi api = new SnowpipeApi(newRestClient());
      StagedFileChannels.FileLoader files =
          new StagedFileChannels.FileLoader(
              sql, api, 0, loader.equals("snowpipe") ? LoadMethod.PIPE : LoadMethod.COPY);
      StagedFileChannels table = new StagedFileChannels(files, name, stage, null);
      ChannelFolder folder = new ChannelFolder(table, "PARTITION_0");
      folder.open();
      StagedFile file =
          folder.stage(new FileBatch(append.stream(), -1, List.of(), append.rows(), true));
      String path = path(name, file);
      if (loaded && file.isPiped()) {
        SnowpipeLoad.FileWatch watch = table.pipe.watch(file, path, false);
        eventually(() -> assertThat(watch.look()).isPresent());
      } else if (loaded) {
        assertThat(table.copy.run(table.copy.statement(() -> Path.of("")), path)).isPresent();
      }
      return file;
    }
  }

  @ParameterizedTest
  @CsvSource({"copy, copy", "snowpipe, snowpipe", "snowpipe, copy"})
  void aRestartFinishesWhatIsOnTheStageAndLandsNothingTwice(String before, String after)
      throws Exception {
    dieWith(append("T", "s", 0, 9), before, false);
    start("first", after, "");
    assertCommits(send("first", append("T", "s", 0, 4), append("T", "s", 5, 14)));
    dieWith(append("T", "s", 15, 19), before, true);
    // It still takes the channel for its own.
    assertCommits(send("first", append("T", "s", 15, 22)));
    start("second", after, "&flushRows=2");
    assertCommits(send("second", append("T", "s", 3, 30)));

    assertThat(ids("T")).isEqualTo(range(0, 30));
    assertThat(staged(".json.gz")).isEmpty();
    assertThat(staged("")).hasSize(2);
    assertThat(component.problem()).isNull();

    assertCommits(send("second", append("T", "other", 30, 30)));
    assertThat(ids("T")).endsWith(30L, 30L);
  }

  @Test
  void aPipesHistoryIsReadSeldomAndItsRateLimitStopsNothing() {
    try (SnowflakeSessionPool sql = newSessionPool()) {
      faults.pipeDelay(Duration.ZERO);
      QualifiedName name = QualifiedName.parse(schema + ".T", List.of());
      StagedFile file = dieWith(append("T", "s", 0, 9), "snowpipe", true);
      SnowpipeApi api = new SnowpipeApi(newRestClient());
      for (int restart = 0; restart < 8; restart++) {
        assertThat(new SnowpipeLoad(sql, api, name).watch(file, path(name, file), true).look())
            .contains(new FileLoadResult(10));
      }
      faults.expireReports();
      SnowpipeLoad pipe = new SnowpipeLoad(sql, api, name);
      for (int retry = 0; retry < 8; retry++) {
        assertThat(pipe.watch(file, path(name, file), true).look())
            .contains(new FileLoadResult(10));
      }
      Optional<FileLoadResult> outcome = Optional.empty();
      for (int restart = 0; restart < 8; restart++) {
        outcome = new SnowpipeLoad(sql, api, name).watch(file, path(name, file), true).look();
      }
      assertThat(outcome).as("past the limit, the file waits").isEmpty();
    }
  }

  private static String path(QualifiedName name, StagedFile file) {
    return "firn/" + SafeNames.of(name) + "/" + SafeNames.of("PARTITION_0") + "/" + file.name();
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy", "snowpipe"})
  void rivalsWithOtherBoundariesLandEachRowOnce(String loader) throws Exception {
    List<CompletableFuture<Void>> outcomes = new ArrayList<>();
    for (int rival = 0; rival < 3; rival++) {
      start("rival" + rival, loader, "&fileBytes=1&flushRows=" + (17 + 6 * rival));
    }
    for (int rival = 0; rival < 3; rival++) {
      outcomes.add(send("rival" + rival, append("T", "s", 0, 99)));
    }
    faults.expireTokens();
    outcomes.forEach(SnowflakeTestSupport::assertCommits);

    assertThat(ids("T")).isEqualTo(range(0, 99));
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy", "snowpipe"})
  void aFileWithARefusedRowIsKeptAndReportedUntilItIsRemoved(String loader) throws Exception {
    String uri = "snowflake:" + schema + ".T?fileInterval=0&loader=" + loader;
    route("in", uri);
    assertThatThrownBy(() -> template.sendBody("direct:in", "{\"id\":1} {\"id\":\"hunter2\"}"))
        .rootCause()
        .hasMessageContaining("did not load all rows");
    context.getRouteController().stopRoute("in");
    context.getRouteController().startRoute("in");
    new ChannelReports(component, account).watchKeptFiles(schema + ".T");
    eventually(() -> assertThat(component.problem()).as("before any row").contains("kept"));
    template.sendBody("direct:in", Map.of("id", 2, "note", "\\N"));

    assertThat(ids("T")).containsExactly(1L, 2L);
    assertThat(sql("SELECT NOTE FROM " + schema + ".T WHERE ID = 2")).containsExactly("\\N");
    assertThat(staged(".json.gz")).isEmpty();
    assertThat(sql("LIST @" + schema + ".%T")).singleElement().asString().contains("loaded-1-of-2");
    String problem = component.problem();
    assertThat(problem).contains("may lack rows of 1 kept file").doesNotContain("hunter2");
    start("other", loader, "");
    CompletableFuture<Void> failing = send("other", append("MISSING", "s", 0, 0));
    eventually(() -> assertThat(failing).isCompletedExceptionally());
    assertThat(component.problem()).as("a failure comes first").contains("MISSING");
    context.getRouteController().stopRoute("other");
    sql(problem.substring(problem.indexOf("REMOVE"), problem.length() - 1));
    eventually(() -> assertThat(component.problem()).isNull());
  }

  @Test
  void aUsersOwnParametersChangeNothing() throws Exception {
    String user = schema.replace('.', '_');
    sql(
        "CREATE USER %s RSA_PUBLIC_KEY = '%s' AUTOCOMMIT = FALSE"
            .formatted(user, UserPublicKey.of(login.get("snowflake.private-key"), null).base64()));
    sql("GRANT ROLE FIRN TO USER " + user);
    route(
        "in",
        "snowflake:%s.T?fileInterval=0&loader=copy&url=%s&user=%s&privateKey=%s&role=FIRN&warehouse=FIRN_WH"
            .formatted(schema, account.url(), user, login.get("snowflake.private-key")));
    template.sendBody("direct:in", Map.of("id", 1));
    assertThat(ids("T")).containsExactly(1L);

    sql(
        "ALTER USER %s SET QUOTED_IDENTIFIERS_IGNORE_CASE = TRUE ROWS_PER_RESULTSET = 1 TIMESTAMP_INPUT_FORMAT = 'DD/MM/YYYY'"
            .formatted(user));
    context.getRouteController().stopRoute("in");
    context.getRouteController().startRoute("in");
    template.sendBody("direct:in", Map.of("id", 2));
    assertThat(ids("T")).containsExactly(1L, 2L);
    context.getRouteController().stopRoute("in");
    sql("DROP USER " + user);
  }

  @ParameterizedTest
  @CsvSource({"copy, ~", "snowpipe, MINE"})
  void aUsersStageOddNamesDefaultsAndBytes(String loader, String stage) throws Exception {
    String table = schema + ".\"it's odd\"";
    sql("CREATE STAGE " + schema + ".MINE");
    sql(
        "CREATE TABLE "
            + table
            + " (ID NUMBER(38,2), B BINARY, V VARIANT, D VARCHAR DEFAULT 'kept')");
    context.getRegistry().bind("options", options(loader, stage));
    template.sendBody(
        "snowflake:" + table + "?configuration=#bean:options",
        List.of(
            Map.of("id", new BigDecimal("12345678901234567890.25"), "b", new byte[] {0, -1}),
            "{\"id\": 2, \"b\": \"AQ==\", \"v\": null}",
            Map.of("ID", 1, "v", Map.of("a", "é\n"))));

    assertThat(
            sql(
                "SELECT ID || '|' || IFNULL(HEX_ENCODE(B), V:a::VARCHAR) || '|' || D FROM "
                    + table
                    + " ORDER BY ID"))
        .containsExactly("1.00|é\n|kept", "2.00|01|kept", "12345678901234567890.25|00FF|kept");
    assertThat(sql("SELECT COUNT(V) FROM " + table)).containsExactly("1");
    assertThatThrownBy(() -> staged("")).hasMessageContaining("does not exist");
  }

  private static SnowflakeConfiguration options(String loader, String stage) {
    SnowflakeConfiguration options = new SnowflakeConfiguration();
    options.setLoader(loader);
    options.setStage(stage);
    options.setFileInterval(Duration.ZERO);
    return options;
  }

  @Test
  void fullMemorySendsAFileAndIdlenessSendsNothing() throws Exception {
    try (Wiretap tap = new Wiretap(account.url())) {
      route(
          "in",
          "snowflake:%s?waitForCommit=false&loader=copy&fileInterval=24h&maxUncommittedBytes=2000&url=%s&user=%s&privateKey=%s&warehouse=%s"
              .formatted(
                  schema,
                  tap.url(),
                  login.get("snowflake.user"),
                  login.get("snowflake.private-key"),
                  account.warehouse()));
      assertThat(tap.requests("")).isEmpty();
      assertCommits(send(append("T", "s", 0, 99)));
      assertCommits(send(append("T", "s", 100, 199)));
      int sent = tap.requests("query-request").size();
      assertCommits(send(append("T", "s", 0, 199)));
      CompletableFuture<Void> small = send(append("T", "s", 200, 200));

      assertThat(ids("T")).isEqualTo(range(0, 199));
      assertThat(tap.requests("query-request")).hasSize(sent);
      context.getRouteController().stopRoute("in");
      assertCommits(small);
    }
  }

  @Test
  void aMissingTableOrANewerFormatFailsTheChannel() throws Exception {
    start("in", "copy", "");
    assertFails(send(append("ABSENT", "s", 0, 1)), "ABSENT");
    try (SnowflakeSessionPool sql = newSessionPool()) {
      QualifiedName name = QualifiedName.parse(schema + ".T", List.of());
      InternalStage.of(sql, null, name)
          .putMarker(
              "firn/" + SafeNames.of(name) + "/" + SafeNames.of("PARTITION_0") + "/",
              "2_later.mark");
    }
    assertFails(send(append("T", "s", 0, 1)), "have format 2");
  }
}
