package dev.firn.standin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StreamingApiIT {
  private final StandIn standIn = SharedStandIn.get();
  private SqlClient sql;
  private RestClient rest;

  @BeforeEach
  void connect() throws Exception {
    sql = SqlClient.inNewSchema(standIn);
    sql.run("CREATE TABLE t (id INT NOT NULL, name VARCHAR(3) DEFAULT 'x')");
    rest = new RestClient(standIn.settings(), sql.connection.getSchema(), "t");
    standIn.faults().commitDelay(Duration.ZERO);
  }

  @AfterEach
  void disconnect() throws SQLException {
    standIn.faults().reset();
    sql.close();
  }

  @Test
  void rowsAndTheirOffsetTokenCommitTogetherAndLate() throws Exception {
    standIn.faults().commitDelay(Duration.ofHours(1));
    long streamed = standIn.meter().streamedRows();
    rest.append(
            rest.open().nextToken(), "7", "{\"id\":1}", "{\"ID\":\"2\",\"name\":null,\"other\":1}")
        .nextToken();
    assertThat(rest.status().path("last_committed_offset_token").isNull()).isTrue();
    assertThat(sql.run("SELECT COUNT(*) FROM t")).isEqualTo("0");
    assertThat(standIn.meter().streamedRows()).isEqualTo(streamed + 2);

    standIn.faults().commitDelay(Duration.ZERO);
    rest.awaitCommit("7");
    assertThat(sql.run("SELECT * FROM t ORDER BY id")).isEqualTo("1,x;2,null");
  }

  @Test
  void aLimitedChannelRefusesAnAppendWithoutSpendingItsToken() throws Exception {
    standIn.faults().commitDelay(Duration.ofHours(1));
    standIn.faults().limitChannels(true);
    long limited = standIn.meter().limitedAppends();
    byte[] fiveSecondsOfText = Zstd.compress("\n".repeat(100_000_000).getBytes(UTF_8), 1);
    String token =
        rest.appendBytes(rest.open().nextToken(), "1", fiveSecondsOfText, "zstd").nextToken();
    assertThat(rest.append(token, "2", "{}").status()).isEqualTo(429);
    assertThat(standIn.meter().limitedAppends()).isEqualTo(limited + 1);
    standIn.faults().limitChannels(false);
    assertThat(rest.append(token, "2", "{}").status()).isEqualTo(200);
    rest.open();
  }

  @Test
  void everyTypeLandsExactly() throws Exception {
    sql.run(
        """
        CREATE OR REPLACE TABLE t (i INT, d NUMBER(38,9), f FLOAT, b BOOLEAN, s VARCHAR, x BINARY, day DATE,
          t TIME(6), n TIMESTAMP_NTZ(6), z TIMESTAMP_TZ(6), v VARIANT, made DATE DEFAULT '2020-01-02',
          at TIMESTAMP_NTZ DEFAULT '2020-01-02 03:04:05', k NUMBER(5,2) DEFAULT 1.5, j INT DEFAULT 4,
          y BINARY DEFAULT X'AB', noon TIME DEFAULT '12:00')""");
    String row =
        """
        {"i":"-99999999999999999999999999999999999999","d":-12345678901234567890123456789.000000001,"f":"-inf",\
        "b":true,"s":"\\u0000😀","x":"yv4=","day":"0001-01-01","t":"23:59:59.999999","n":"1969-12-31T23:59:59.5",\
        "z":"9999-12-31T23:59:59.999999+01:00","v":{"b":[1.10,null],"a":"{}"}}""";
    rest.append(rest.open().nextToken(), "1", row);
    rest.awaitCommit("1");
    assertThat(
            sql.run(
                "SELECT i, d, f::VARCHAR, b, s, x, day::VARCHAR, TO_CHAR(t, 'HH24:MI:SS.FF6'), n, z, TO_JSON(v), made, at, k, j, y, noon FROM t"))
        .isEqualTo(
            "-99999999999999999999999999999999999999,-12345678901234567890123456789.000000001,-inf,TRUE,\0😀,CAFE,"
                + "0001-01-01,23:59:59.999999,1969-12-31 23:59:59.500,9999-12-31 22:59:59.999 Z,"
                + "{\"a\":\"{}\",\"b\":[1.1,null]},2020-01-02,2020-01-02 03:04:05.000,1.50,4,AB,12:00:00");
  }

  @Test
  void badRowsAreSkippedWhileTheTokenAdvances() throws Exception {
    rest.append(
        rest.open().nextToken(),
        "5",
        "{\"id\":\"one\"}",
        "{}",
        "{\"id\":3,\"name\":\"long\"}",
        "{\"id\":",
        "{\"id\":5}");
    rest.awaitCommit("5");
    assertThat(sql.run("SELECT id FROM t")).isEqualTo("5");
    assertThat(rest.open().json().at("/channel_status/rows_error_count").asInt()).isEqualTo(4);
  }

  @Test
  void reopeningFencesTheEarlierWriterAndDiscardsItsRows() throws Exception {
    standIn.faults().commitDelay(Duration.ofHours(1));
    String earlier = rest.append(rest.open().nextToken(), "1", "{\"id\":1}").nextToken();
    assertThat(rest.onChannel("PUT", "{\"fail_on_uncommitted_rows\":true}").status())
        .isEqualTo(409);
    String later = rest.open().nextToken();
    standIn.faults().commitDelay(Duration.ZERO);

    assertThat(rest.append(earlier, "2", "{\"id\":2}").body())
        .contains("STALE_CONTINUATION_TOKEN_SEQUENCER");
    rest.append(later, "3", "{\"id\":3}");
    rest.awaitCommit("3");
    assertThat(sql.run("SELECT id FROM t")).isEqualTo("3");
  }

  @Test
  void takesGzipAndZstdUpToFourMegabytes() throws Exception {
    ByteArrayOutputStream gzip = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(gzip)) {
      out.write("{\"id\":1}\n".getBytes(UTF_8));
    }
    String next =
        rest.appendBytes(rest.open().nextToken(), "1", gzip.toByteArray(), "gzip").nextToken();
    assertThat(rest.appendBytes(next, "2", new byte[(4 << 20) + 1], "identity").status())
        .isEqualTo(413);
    assertThat(rest.appendBytes(next, "2", new byte[9], "gzip").status()).isEqualTo(400);
    assertThat(rest.appendBytes(next, "2", "{\"id\":2}".getBytes(UTF_8), "identity").status())
        .isEqualTo(400);
    rest.appendBytes(next, "2", Zstd.compress("{\"id\":2}\n".getBytes(UTF_8)), "zstd");
    rest.awaitCommit("2");
    assertThat(sql.run("SELECT id FROM t ORDER BY id")).isEqualTo("1;2");
  }

  @Test
  void aChannelGoesWithADropOrWithItsTable() throws Exception {
    String next = rest.open().nextToken();
    assertThat(rest.onChannel("DELETE", "").status()).isEqualTo(200);
    assertThat(rest.status().isMissingNode()).isTrue();
    assertThat(rest.append(next, "1", "{}").status()).isEqualTo(404);

    rest.open();
    sql.run("CREATE OR REPLACE TABLE t (id INT)");
    assertThat(rest.status().isMissingNode()).isTrue();
    sql.run("DROP TABLE t");
    assertThat(rest.open().body()).contains("ERR_TABLE_DOES_NOT_EXIST_NOT_AUTHORIZED");
  }

  @Test
  void checksTheJwt() throws Exception {
    Instant now = Instant.now();
    Duration day = Duration.ofDays(1);
    String good = rest.jwt("127.FIRN", now, day);
    String other = rest.jwt("127.OTHER", now, day);
    String wrongSignature =
        good.substring(0, good.lastIndexOf('.')) + other.substring(other.lastIndexOf('.'));
    assertThat(rest.hostname(good).status()).isEqualTo(200);
    for (String bad :
        List.of(
            other,
            wrongSignature,
            rest.jwt("127.FIRN", now.minusSeconds(120), Duration.ofSeconds(60)),
            rest.jwt("127.FIRN", now.minusSeconds(3700), day),
            "nonsense")) {
      assertThat(rest.hostname(bad).status()).isEqualTo(401);
    }
  }

  @Test
  void faultsRefuseLoseAndSkip() throws Exception {
    Faults faults = standIn.faults();
    faults.outage(true);
    assertThat(rest.open().status()).isEqualTo(503);
    faults.outage(false);
    faults.throttleNext(1);
    assertThat(rest.open().status()).isEqualTo(429);

    String first = rest.open().nextToken();
    faults.loseNextAppendReply();
    faults.skipRowOfNextAppend();
    assertThatThrownBy(() -> rest.append(first, "2", "{\"id\":1}", "{\"id\":2}"))
        .isInstanceOf(IOException.class);
    rest.awaitCommit("2");
    assertThat(sql.run("SELECT id FROM t")).isEqualTo("2");
    assertThat(rest.status().path("rows_error_count").asInt()).isEqualTo(1);

    String second = rest.open().nextToken();
    faults.invalidateChannels();
    assertThat(rest.status().path("channel_status_code").asText())
        .isEqualTo("ERR_CHANNEL_MUST_BE_REOPENED");
    assertThat(rest.append(second, "3", "{\"id\":3}").status()).isEqualTo(400);
  }
}
