package dev.firn.standin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import com.github.luben.zstd.Zstd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CsvFilesIT {
  private static final String FORMAT =
      " FILE_FORMAT = (TYPE = CSV COMPRESSION = ZSTD FIELD_OPTIONALLY_ENCLOSED_BY = '\"'"
          + " ESCAPE_UNENCLOSED_FIELD = NONE NULL_IF = () EMPTY_FIELD_AS_NULL = TRUE)";
  private static final String COPY =
      "COPY INTO t (n, a, b) FROM (SELECT METADATA$FILE_ROW_NUMBER, $1, $2 FROM @s/csv/)" + FORMAT;

  private final StandIn standIn = SharedStandIn.get();
  private SqlClient sql;
  @TempDir Path dir;

  @BeforeEach
  void connect() throws SQLException {
    sql = SqlClient.inNewSchema(standIn);
    sql.run(
        "CREATE STAGE s",
        "CREATE TRANSIENT TABLE IF NOT EXISTS t (n NUMBER(38,0), at TIMESTAMP_TZ(6), v VARIANT, a VARCHAR)"
            + " DATA_RETENTION_TIME_IN_DAYS = 0 DEFAULT_DDL_COLLATION = '' COMMENT = 'x'",
        "ALTER TABLE t ADD COLUMN b VARCHAR");
  }

  @AfterEach
  void close() throws SQLException {
    standIn.faults().reset();
    sql.close();
  }

  private static byte[] packed(String csv) {
    return Zstd.compress(csv.getBytes(UTF_8), 1);
  }

  private void put(String name, byte[] content) throws Exception {
    Path file = Files.write(dir.resolve(name), content);
    sql.run("PUT 'file://" + file + "' @s/csv/ AUTO_COMPRESS = FALSE OVERWRITE = TRUE");
  }

  @Test
  void aTransformationSeesFieldsAndTheirPlace() throws Exception {
    String name = "1_500_2_2027-01-02T15h00h00.123456Z_9.csv.zst";
    put(name, packed("\uFEFFa,\"{\"\"k\"\": 1.50}\"\n\"\","));
    sql.run(
        "BEGIN",
        "DELETE FROM t WHERE n BETWEEN 500 AND 501 OR n BETWEEN 7 AND 8",
        """
        COPY INTO t (a, v, b, n, at) FROM (SELECT $1, PARSE_JSON($2), $3,
          CAST(SPLIT_PART(METADATA$FILENAME, '_', -4) AS NUMBER(38,0)) + METADATA$FILE_ROW_NUMBER - 1,
          CAST(REPLACE(SPLIT_PART(METADATA$FILENAME, '_', -2), 'h', ':') AS TIMESTAMP_TZ(6))
          FROM @s/csv/) FILES = ('%s') %s FORCE = TRUE ON_ERROR = ABORT_STATEMENT"""
            .formatted(name, FORMAT),
        "COMMIT");
    assertThat(
            sql.run(
                "SELECT n, a, TO_JSON(v), b, TO_VARCHAR(at, 'HH24:MI:SS.FF6') FROM t ORDER BY n"))
        .isEqualTo("500,a,{\"k\":1.5},null,15:00:00.123456;501,,null,null,15:00:00.123456");
    assertThat(sql.run("REMOVE @s/csv/ PATTERN = '.*/(" + name + "|other)'", "LIST @s/csv/"))
        .isEmpty();
  }

  @Test
  void everyTextComesBackAsItWasWritten() throws Exception {
    List<String> pieces =
        List.of(
            "\"",
            ",",
            "\n",
            "\r",
            "\r\n",
            "\\",
            "\\N",
            "\0",
            "\uFEFF",
            " ",
            "\t",
            "é",
            "😀",
            "#",
            "'",
            "plain text");
    SplittableRandom random = new SplittableRandom(16);
    StringBuilder csv = new StringBuilder();
    List<String> expected = new ArrayList<>();
    for (int field = 0; field < 120_000; field++) {
      StringBuilder text = new StringBuilder();
      int length = field % 50_001 == 50_000 ? 700_000 : random.nextInt(-1, 6);
      for (int i = 0; i < length; i++) {
        text.append(pieces.get(random.nextInt(pieces.size())));
      }
      String value = text.toString();
      boolean quoted = length == 0 || StringUtils.containsAny(value, "\",\n\r\uFEFF");
      csv.append(quoted ? '"' + value.replace("\"", "\"\"") + '"' : value);
      csv.append(field % 2 == 0 ? ',' : '\n');
      expected.add(length < 0 ? "null" : DigestUtils.md5Hex(value));
    }
    put("a.csv.zst", packed(csv.toString()));
    assertThat(sql.run(COPY)).isEqualTo("60000");
    assertThat(
            sql.run(
                "SELECT MD5(LISTAGG(NVL(MD5(a), 'null') || NVL(MD5(b), 'null')) WITHIN GROUP (ORDER BY n)) FROM t"))
        .isEqualTo(DigestUtils.md5Hex(String.join("", expected)));
  }

  @Test
  void sessionsLoadAndEmptyOneStagingTableAtOnce() throws Exception {
    sql.run("CREATE TABLE target (n INT)");
    List<Future<?>> sessions = new ArrayList<>();
    for (String session : List.of("a", "b", "c")) {
      FutureTask<Void> task = new FutureTask<>(() -> loadTwice(session), null);
      new Thread(task).start();
      sessions.add(task);
    }
    for (Future<?> session : sessions) {
      session.get();
    }
    assertThat(sql.run("SELECT COUNT(*), COUNT(DISTINCT n), (SELECT COUNT(*) FROM t) FROM target"))
        .isEqualTo("180000,30000,0");
  }

  private void loadTwice(String session) {
    try (SqlClient own = sql.sibling(standIn)) {
      for (String name : List.of(session + "1.csv.zst", session + "2.csv.zst")) {
        Path file = Files.write(dir.resolve(name), packed((session + ",x\n").repeat(30_000)));
        String mine = " FROM t WHERE a = '" + session + "'";
        own.run("PUT 'file://" + file + "' @s/csv/ AUTO_COMPRESS = FALSE OVERWRITE = TRUE");
        own.run(COPY + " FILES = ('" + name + "')", "BEGIN", "INSERT INTO target SELECT n" + mine);
        assertThat(own.run("DELETE" + mine)).isEqualTo("30000");
        own.run("COMMIT");
      }
    } catch (IOException | SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Test
  void aBadFileUndoesItsStatementOrIsSkipped() throws Exception {
    put("a.csv.zst", packed("1,2\n"));
    byte[] good = packed("3,4\n");
    Map.of(
            100068, packed("1,2\n\n3,4\n"),
            100080, packed("1,2\n3,4,\n"),
            100067, packed("1,\"2\n"),
            100065, packed("1,\"2\" \n"),
            100144, Zstd.compress(new byte[] {'1', ',', (byte) 0xff, '\n'}),
            100076, Arrays.copyOf(good, good.length - 1),
            2, ArrayUtils.addAll(good, good))
        .forEach(
            (code, content) -> {
              assertThatCode(() -> put("b.csv.zst", content)).doesNotThrowAnyException();
              sql.refuses(code, COPY);
            });
    put("b.csv.zst", packed("1, \"2\"\n"));
    sql.run("BEGIN");
    sql.refuses(2, COPY);
    put("b.csv.zst", packed("\n"));
    standIn.faults().failNextFile();
    sql.refuses(100112, COPY + " FILES = ('a.csv.zst')");
    assertThat(sql.run(COPY + " ON_ERROR = SKIP_FILE", "COMMIT", "SELECT a, b FROM t"))
        .isEqualTo("1,2");
    assertThat(sql.run(COPY + " FILES = ('a.csv.zst')")).isEqualTo("0");
  }

  @Test
  void whatIsNotImplementedOrDocumentedIsRefused() throws Exception {
    put("a.csv.zst", packed("1,2\n"));
    sql.refuses(2, COPY.replace("NULL_IF = ()", ""));
    sql.refuses(2, COPY.replace("ESCAPE_UNENCLOSED_FIELD = NONE", ""));
    sql.refuses(2, COPY.replace("TYPE = CSV", "TYPE = CSV SKIP_HEADER = 1"));
    sql.refuses(2, COPY + " ON_ERROR = CONTINUE");
    sql.refuses(1008, COPY.replace("NULL_IF = ()", "NULL_IF = ('')"));
    sql.refuses(1003, COPY.replace("TYPE = CSV", "TYPE = JSON"));
    sql.refuses(2300, COPY.replace("$2", "TRIM(COALESCE($2, ''))"));
    sql.refuses(100080, "COPY INTO t (a) FROM @s" + FORMAT);
    assertThat(sql.run("COPY INTO t (n, a) FROM @s" + FORMAT, "SELECT n, a FROM t"))
        .isEqualTo("1,2");
  }
}
