package dev.firn.standin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What depends on time, against a stand-in whose clock the test moves. */
class SessionExpiryIT {
  private static final AtomicReference<Instant> NOW = new AtomicReference<>(Instant.EPOCH);
  private static StandIn standIn;

  private SqlClient sql;

  @BeforeAll
  static void start(@TempDir Path dir) throws IOException {
    standIn = StandIn.start(dir, new Timing(NOW::get, Duration.ofMillis(100)));
  }

  @AfterAll
  static void stop() {
    standIn.close();
  }

  @BeforeEach
  void connect() throws SQLException {
    sql = new SqlClient(standIn);
    sql.run("CREATE OR REPLACE TABLE t AS SELECT 1::INT AS n");
  }

  @AfterEach
  void disconnect() throws SQLException {
    standIn.faults().reset();
    sql.close();
  }

  @Test
  void theDriverRenewsAnExpiredTokenButAScopedOneIsRefused() throws Exception {
    RestClient rest = new RestClient(standIn.settings(), "public", "t");
    sql.run("BEGIN", "DELETE FROM t");
    pass(Duration.ofMinutes(61));
    assertThat(sql.run("SELECT COUNT(*) FROM t")).isEqualTo("0");
    assertThat(rest.open().status()).isEqualTo(401);
  }

  @Test
  void expiringTokensEndsSessionsAndRollsBack() throws Exception {
    RestClient rest = new RestClient(standIn.settings(), "public", "t");
    sql.run("BEGIN", "DELETE FROM t");
    standIn.faults().expireTokens();
    sql.refuses(390111, "COMMIT");
    assertThat(rest.open().status()).isEqualTo(401);
    try (SqlClient successor = new SqlClient(standIn)) {
      assertThat(successor.run("UPDATE t SET n = 2")).isEqualTo("1");
    }
  }

  @Test
  void anIdleTransactionThatBlocksAnotherIsRolledBack() throws Exception {
    sql.run("BEGIN", "UPDATE t SET n = 100");
    try (SqlClient successor = new SqlClient(standIn)) {
      Future<String> blocked = successor.start("UPDATE t SET n = n + 1");
      pass(Duration.ofSeconds(21));
      assertThat(blocked.get(1, TimeUnit.MINUTES)).isEqualTo("1");
      assertThat(successor.run("SELECT n FROM t")).isEqualTo("2");
    }
    sql.refuses(390111, "COMMIT");
  }

  @Test
  void theDriverPollsForASlowStatement() throws SQLException {
    standIn.faults().statementDelay(Duration.ofMillis(400));
    assertThat(sql.run("SELECT n FROM t")).isEqualTo("1");
  }

  @Test
  void theDriverCancelsAStatement() throws SQLException {
    standIn.faults().statementDelay(Duration.ofHours(1));
    try (Statement statement = sql.connection.createStatement()) {
      statement.setQueryTimeout(1);
      assertThatThrownBy(() -> statement.execute("DELETE FROM t")).hasMessageContaining("canceled");
    }
    standIn.faults().reset();
    assertThat(sql.run("SELECT n FROM t")).isEqualTo("1");
  }

  @Test
  void aRequestThatIsSentAgainRunsOnce() throws Exception {
    String jwt =
        new RestClient(standIn.settings(), "public", "t")
            .jwt("127.FIRN", Instant.now(), Duration.ofMinutes(1));
    String login =
        "{\"data\":{\"AUTHENTICATOR\":\"SNOWFLAKE_JWT\",\"LOGIN_NAME\":\"firn\",\"TOKEN\":\""
            + jwt
            + "\"}}";
    String token =
        post("/session/v1/login-request?databaseName=analytics", "", login)
            .at("/data/token")
            .asText();
    Callable<String> insert =
        () ->
            post(
                    "/queries/v1/query-request?requestId=same",
                    token,
                    "{\"sqlText\":\"INSERT INTO t VALUES (2)\"}")
                .at("/data/rowset/0/0")
                .asText();
    await().until(insert, "1"::equals);
    assertThat(insert.call()).isEqualTo("1");
    assertThat(sql.run("SELECT COUNT(*) FROM t")).isEqualTo("2");
  }

  @Test
  void aHangingRequestIsServedAfterwards() throws Exception {
    standIn.faults().hang(true);
    Future<String> query = sql.start("SELECT 1");
    await().during(Duration.ofMillis(300)).until(() -> !query.isDone());
    standIn.faults().hang(false);
    assertThat(query.get()).isEqualTo("1");
  }

  @Test
  void onlyAPlainCountOfATableNeedsNoWarehouse() throws SQLException {
    sql.run("CREATE OR REPLACE VIEW counted AS SELECT * FROM t");
    standIn.meter().reset();
    sql.run("SELECT COUNT(*) FROM t");
    assertThat(standIn.meter().warehouseStatements()).isZero();
    sql.run("SELECT COUNT(*) FROM t WHERE 1 = 1");
    sql.run("SELECT COUNT(*) FROM counted");
    assertThat(standIn.meter().warehouseStatements()).isEqualTo(2);
  }

  @Test
  void billsFromEachResumeUntilAMinuteOfIdleness() throws SQLException {
    standIn.meter().reset();
    sql.run("SELECT 1");
    assertThat(standIn.meter().billedSeconds()).isZero();
    sql.run("SELECT * FROM t");
    pass(Duration.ofSeconds(30));
    sql.run("SELECT * FROM t");
    assertThat(standIn.meter().billedSeconds()).isEqualTo(90);
    pass(Duration.ofMinutes(10));
    sql.run("SELECT * FROM t");
    assertThat(standIn.meter().billedSeconds()).isEqualTo(150);
    assertThat(standIn.meter().warehouseStatements()).isEqualTo(3);

    sql.run("ALTER WAREHOUSE firn_wh SUSPEND");
    assertThatThrownBy(() -> sql.run("ALTER WAREHOUSE firn_wh SUSPEND"))
        .hasMessageContaining("cannot be suspended");
    sql.run("SELECT * FROM t");
    assertThat(standIn.meter().billedSeconds()).as("a minute for each resume").isEqualTo(210);
  }

  private static void pass(Duration time) {
    NOW.updateAndGet(now -> now.plus(time));
  }

  private static JsonNode post(String path, String token, String body) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(standIn.settings().get("snowflake.url") + path))
            .version(HttpClient.Version.HTTP_1_1)
            .header("Authorization", "Snowflake Token=\"" + token + "\"")
            .POST(BodyPublishers.ofString(body))
            .build();
    return new ObjectMapper()
        .readTree(HttpClient.newHttpClient().send(request, BodyHandlers.ofString()).body());
  }
}
