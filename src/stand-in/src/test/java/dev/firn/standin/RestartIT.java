package dev.firn.standin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Properties;
import org.duckdb.DuckDBDriver;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RestartIT {
  /** Serves until it is killed, or its parent has gone. */
  public static void main(String[] arguments) throws IOException {
    try (StandIn standIn = StandIn.start(Path.of(arguments[0]))) {
      System.out.println("Serving " + standIn.settings().get("snowflake.url"));
      System.in.readAllBytes();
    }
  }

  @Test
  void filesStreamsAndTasksSurviveARestart(@TempDir Path dir) throws Exception {
    String copy = "COPY INTO t FROM @s";
    try (StandIn first = StandIn.start(dir);
        SqlClient sql = new SqlClient(first)) {
      first.faults().pipeDelay(Duration.ofHours(1));
      sql.run(
          "CREATE TABLE t (v VARIANT)",
          "CREATE TABLE sink (v VARIANT)",
          "CREATE STREAM news ON TABLE t",
          "CREATE STAGE s FILE_FORMAT = (TYPE = JSON)",
          "CREATE PIPE p AS " + copy,
          "CREATE TASK k WAREHOUSE = firn_wh SCHEDULE = '1 HOUR' AS INSERT INTO sink SELECT v FROM news",
          "ALTER TASK k RESUME",
          "PUT file://" + Files.writeString(dir.resolve("a"), "1") + " @s",
          copy,
          "PUT file://" + Files.writeString(dir.resolve("b"), "2") + " @s");
      RestClient rest = new RestClient(first.settings(), "public", "t");
      rest.send(
          "POST",
          "/v1/data/pipes/ANALYTICS.PUBLIC.P/insertFiles",
          rest.jwt("127.FIRN", Instant.now(), Duration.ofMinutes(5)),
          "{\"files\":[{\"path\":\"b.gz\"}]}".getBytes(UTF_8),
          "identity");
    }
    try (StandIn again = StandIn.start(dir);
        SqlClient sql = new SqlClient(again)) {
      assertThat(sql.run(copy + "/a")).isEqualTo("0");
      await().until(() -> sql.run("SELECT COUNT(*) FROM t"), "2"::equals);
      again.runScheduled();
      assertThat(sql.run("SELECT v::INT FROM sink ORDER BY 1")).isEqualTo("1;2");
    }
  }

  @Test
  void aDirectoryFromBeforeRolesOpens(@TempDir Path dir) throws Exception {
    try (Connection duck =
            new DuckDBDriver()
                .connect("jdbc:duckdb:" + dir.resolve("warehouse.duckdb"), new Properties());
        Statement old = duck.createStatement()) {
      old.execute(
          """
        CREATE TABLE last_object_id AS SELECT 1 AS id;
        CREATE TABLE entries AS SELECT 1::BIGINT AS id, '{"id":1,"kind":"DATABASE","name":{"parts":["ANALYTICS"]},
          "createdAtMillis":0,"comment":"old","columns":[],"primaryKey":[],"query":null}' AS entry""");
    }
    try (StandIn standIn = StandIn.start(dir);
        SqlClient sql = new SqlClient(standIn)) {
      assertThat(sql.run("CREATE SCHEMA s", "SHOW DATABASES")).endsWith("ANALYTICS,old,FIRN");
    }
  }

  @Test
  void whatHasCommittedSurvivesAKill(@TempDir Path dir) throws Exception {
    Path home = dir.resolve("account");
    Map<String, String> settings;
    try (StandIn first = StandIn.start(home)) {
      settings = first.settings();
      assertThatThrownBy(() -> StandIn.start(home)).hasMessageContaining("is in use");
    }
    Path log = dir.resolve("log");
    Process child = ChildJvm.of(RestartIT.class, log, home.toString()).start();
    SqlClient before;
    String continuation;
    try {
      await().atMost(Duration.ofMinutes(2)).until(() -> Files.readString(log).contains("Serving"));
      before = new SqlClient(settings);
      before.run(
          "CREATE TABLE t (id INT COMMENT 'kept', gone INT)",
          "INSERT INTO t VALUES (1, 1), (2, 2)");
      before.run(
          "ALTER TABLE t ADD COLUMN v VARCHAR DEFAULT 'x'",
          "ALTER TABLE t DROP COLUMN gone",
          "DELETE FROM t WHERE id = 2");
      RestClient rest = new RestClient(settings, "public", "t");
      continuation = rest.append(rest.open().nextToken(), "9", "{\"id\":3}").nextToken();
      rest.awaitCommit("9");
      before.run("BEGIN", "DELETE FROM t");
    } finally {
      child.destroyForcibly().waitFor();
    }

    try (StandIn again = StandIn.start(home);
        SqlClient after = new SqlClient(again)) {
      assertThat(again.settings()).isEqualTo(settings);
      before.refuses(390111, "COMMIT");
      before.close();
      RestClient rest = new RestClient(settings, "public", "t");
      assertThat(rest.status().path("last_committed_offset_token").asText()).isEqualTo("9");
      assertThat(rest.append(continuation, "10", "{\"id\":4}").status()).isEqualTo(400);
      after.run("INSERT INTO t VALUES (5, 'y')", "UPDATE t SET v = 'z' WHERE id = 5");
      assertThat(after.run("SELECT * FROM t ORDER BY id")).isEqualTo("1,x;3,x;5,z");
      assertThat(after.run("DESCRIBE TABLE t")).contains("kept");
    }
  }
}
