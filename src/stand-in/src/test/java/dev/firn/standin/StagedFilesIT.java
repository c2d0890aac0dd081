package dev.firn.standin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import net.snowflake.client.api.connection.SnowflakeConnection;
import net.snowflake.client.api.connection.UploadStreamConfig;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StagedFilesIT {
  private static final String BY_NAME =
      " FILE_FORMAT = (TYPE = JSON BINARY_FORMAT = BASE64) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE";

  private final StandIn standIn = SharedStandIn.get();
  private SqlClient sql;
  @TempDir Path dir;

  @BeforeEach
  void connect() throws SQLException {
    sql = SqlClient.inNewSchema(standIn);
    sql.run(
        "CREATE STAGE s COMMENT = 'files'",
        "CREATE TABLE t (id INT NOT NULL, b BINARY, d TEXT DEFAULT 'x')");
  }

  @AfterEach
  void close() throws SQLException {
    standIn.faults().reset();
    sql.close();
  }

  private void put(String name, String content, String place) throws Exception {
    sql.run("PUT 'file://" + Files.writeString(dir.resolve(name), content) + "' " + place);
  }

  private String query(String statement) throws SQLException {
    try (java.sql.Statement jdbc = sql.connection.createStatement()) {
      return SqlClient.text(jdbc.executeQuery(statement));
    }
  }

  @Test
  void filesGoUpAndDownWithoutAWarehouse() throws Exception {
    put("a.json", "{}", "@s/in/ AUTO_COMPRESS = FALSE");
    put("a.json", "[]", "@s/in/ AUTO_COMPRESS = FALSE");
    put("b.json", "{}", "@%t/failed");
    sql.connection
        .unwrap(SnowflakeConnection.class)
        .uploadStream(
            "s",
            "c.json",
            new ByteArrayInputStream(new byte[] {'1'}),
            UploadStreamConfig.builder().setDestPrefix("other").setCompressData(true).build());
    assertThat(query("LIST @s")).matches("s/in/a.json,2,.*;s/other/c.json.gz,.*");
    assertThat(query("LIST @%t")).startsWith("failed/b.json.gz,");
    sql.run("GET @s/in/a.json 'file://" + dir + "/down/'");
    assertThat(dir.resolve("down/a.json")).hasContent("{}");
    assertThat(query("REMOVE '@s/in/a'")).isEqualTo("s/in/a.json,removed");
    assertThat(standIn.meter().recentStatements())
        .filteredOn(each -> each.text().contains("@s/in/"))
        .noneMatch(Meter.Statement::neededWarehouse);
    assertThat(sql.run("SHOW STAGES")).contains("files");
    sql.refuses(2003, "LIST @nowhere");
    sql.refuses(2, "LIST @s/../1/");
    sql.refuses(2, "CREATE STAGE e URL = 's3://bucket'");
  }

  @Test
  void copyLoadsAFileOnceAndWithItsTransaction() throws Exception {
    put("a.json", "{\"id\":1,\"b\":\"AQ==\"}\n{\"id\":2}\n", "@s");
    String copy = "COPY INTO t FROM @s" + BY_NAME;
    sql.run("BEGIN", copy + " PURGE = TRUE", "ROLLBACK");
    assertThat(query(copy)).startsWith("s/a.json.gz,LOADED,2,2,1,0,null");
    assertThat(query(copy)).isEqualTo("Copy executed with 0 files processed.");
    assertThat(query(copy + " FILES = ('a.json.gz')")).contains("LOAD_SKIPPED");
    assertThat(sql.run("SELECT * FROM t ORDER BY id")).isEqualTo("1,01,null;2,null,null");
    assertThat(sql.run(copy + " FORCE = TRUE")).isEqualTo("2");
    assertThat(sql.run("TRUNCATE t", copy + " PURGE = TRUE")).isEqualTo("2");
    assertThat(query("LIST @s")).isEmpty();
    sql.refuses(100112, copy + " FILES = ('a.json.gz')");
    sql.refuses(2019, "COPY INTO t FROM @s FILE_FORMAT = (TYPE = JSON)");
  }

  @Test
  void onErrorDecidesWhatABadRowCosts() throws Exception {
    put("a.json", "{\"id\":1}\n{\"id\":\"x\"}\n{\"id\":3}\n", "@s");
    for (String copy :
        List.of(
            "COPY INTO t FROM @s" + BY_NAME,
            "COPY INTO t (id, b) FROM (SELECT $1:id, TO_BINARY($1:\"b\"::VARCHAR, 'BASE64') FROM @s) FILE_FORMAT = (TYPE = JSON)")) {
      sql.run("TRUNCATE t");
      assertThatThrownBy(() -> sql.run(copy)).hasMessageContaining("a.json.gz");
      assertThat(query(copy + " ON_ERROR = SKIP_FILE")).contains("LOAD_FAILED,3,0");
      assertThat(query(copy + " ON_ERROR = CONTINUE")).contains("PARTIALLY_LOADED,3,2,3,1");
    }
    assertThat(sql.run("SELECT id, d FROM t ORDER BY id")).isEqualTo("1,x;3,x");
    assertThat(
            sql.run(
                "SELECT file_name, status, row_count FROM TABLE(information_schema.copy_history("
                    + "TABLE_NAME => 't', START_TIME => DATEADD(HOUR, -2, CURRENT_TIMESTAMP())))"))
        .isEqualTo("a.json.gz,Partially loaded,2");
  }

  @Test
  void aPipeLoadsEachNameOnceAndReportsIt() throws Exception {
    sql.refuses(1003, "CREATE PIPE p AS COPY INTO t FROM @s" + BY_NAME + " PURGE = TRUE");
    sql.run(
        "CREATE PIPE p AS COPY INTO t FROM @s" + BY_NAME,
        "ALTER PIPE p SET PIPE_EXECUTION_PAUSED = TRUE");
    put("good", "{\"id\":1}", "@s");
    put("bad", "{\"id\":2}\n{}", "@s");
    RestClient rest = new RestClient(standIn.settings(), "public", "t");
    String jwt = rest.jwt("127.FIRN", Instant.now(), Duration.ofMinutes(5));
    String pipe = "/v1/data/pipes/ANALYTICS." + sql.connection.getSchema() + ".P/";
    byte[] files = "{\"files\":[{\"path\":\"good.gz\"},{\"path\":\"bad.gz\"}]}".getBytes(UTF_8);
    Callable<Integer> insert =
        () -> rest.send("POST", pipe + "insertFiles", jwt, files, "identity").status();
    Callable<List<String>> report =
        () ->
            rest.send("GET", pipe + "insertReport", jwt, new byte[0], "identity")
                .json()
                .findValuesAsText("status");
    standIn.faults().loseNextInsertFilesReply();
    assertThatThrownBy(insert::call).isInstanceOf(IOException.class);
    assertThat(sql.run("SELECT SYSTEM$PIPE_STATUS('p')")).contains("PAUSED", ":2");
    sql.run("ALTER PIPE p SET PIPE_EXECUTION_PAUSED = FALSE");
    await().until(report, statuses -> statuses.containsAll(List.of("LOAD_FAILED", "LOADED")));
    standIn.faults().expireReports();
    assertThat(insert.call()).isEqualTo(200);
    assertThat(report.call()).isEmpty();
    assertThat(
            rest.send(
                    "GET",
                    pipe + "loadHistoryScan?startTimeInclusive=2020-01-01T00:00:00Z",
                    jwt,
                    new byte[0],
                    "identity")
                .json()
                .findValuesAsText("rowsInserted"))
        .containsExactlyInAnyOrder("0", "1");
    assertThat(sql.run("SELECT id FROM t")).isEqualTo("1");
    assertThat(rest.send("POST", pipe + "insertFiles", "no", files, "identity").status())
        .isEqualTo(401);
    sql.run("DROP PIPE p");
    assertThat(insert.call()).isEqualTo(404);
  }
}
