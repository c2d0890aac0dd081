package dev.firn.source.mysql.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import dev.firn.source.mysql.BinlogTail;
import dev.firn.source.mysql.MySqlTestDatabase;
import dev.firn.testing.Servers;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MySqlChangeStreamIT {

  private static MySqlTestDatabase database(boolean gtids) {
    MySqlTestDatabase db =
        new MySqlTestDatabase(gtids ? Servers.mysql() : Servers.mysqlWithoutGtids());
    db.run("CREATE TABLE t (id int PRIMARY KEY, v longtext)");
    return db;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void resumingAfterEveryBatchLosesAndRepeatsNothing(boolean gtids) throws Exception {
    try (MySqlTestDatabase db = database(gtids).set("debezium.max.batch.size", "500")) {
      Map<String, String> sourceState = db.tail().stop();
      db.run(
          "INSERT INTO t VALUES (0, 'first');"
              + MySqlTestDatabase.fill("t", 2000, "n, REPEAT('x', 20)"));
      db.run(
          "FLUSH BINARY LOGS; CREATE TABLE u AS SELECT * FROM t WHERE id < 900; ALTER TABLE t DROP v");
      db.run(
          "SET @a = 0 /*!80020 , binlog_transaction_compression = ON */; BEGIN; UPDATE u SET v = 'y'; DELETE FROM t WHERE id < 900; COMMIT; TRUNCATE t");
      List<String> whole;
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        whole = tail.eventLines();
      }
      assertThat(whole).hasSize(2001 + 901 + 1 + 1800 + 1);
      List<String> pieces = new ArrayList<>();
      int partial = 0;
      while (!pieces.contains("Truncated t")) {
        try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
          LogBatch batch = tail.next();
          batch.events().forEach(event -> pieces.add(BinlogTail.describe(event)));
          if (!batch.betweenTransactions()) {
            partial++;
            assertThat(origins(batch.events())).hasSize(1);
          }
          sourceState = tail.sourceState;
        }
      }
      assertThat(pieces).isEqualTo(whole);
      assertThat(partial).isGreaterThan(3);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTransactionHasOneOriginAtTheTimeOfItsCommit(boolean gtids) throws Exception {
    try (MySqlTestDatabase db = database(gtids);
        BinlogTail tail = db.tail()) {
      db.run("BEGIN; INSERT INTO t VALUES (1, 'a'); INSERT INTO t VALUES (2, 'b')");
      Instant beforeCommit =
          Instant.parse(db.text("SELECT DATE_FORMAT(NOW(6), '%Y-%m-%dT%T.%fZ')"));
      db.run("COMMIT; DELETE FROM t");
      List<ChangeOrigin> origins = origins(tail.catchUp());
      assertThat(origins).hasSize(2).extracting(ChangeOrigin::transaction).doesNotHaveDuplicates();
      assertThat(origins.get(0).time()).isAfter(beforeCommit).isBefore(origins.get(1).time());
      tail.pollUntil(
          batch -> batch.sourceTime() != null && batch.sourceTime().isAfter(origins.get(1).time()));
    }
  }

  @Test
  void batchesAreBoundedInBytes() throws Exception {
    try (MySqlTestDatabase db = database(true);
        BinlogTail tail = db.tail()) {
      db.run(
          MySqlTestDatabase.fill("t", 12, "n, REPEAT('x', 2000000)")
              + "; INSERT INTO t VALUES (0, REPEAT('y', 17000000))");
      assertThat(tail.next().events()).hasSizeLessThan(6);
      assertThat(
              (String)
                  tail.rows().stream().reduce((one, next) -> next).orElseThrow().after().get("v"))
          .hasSize(17_000_000);
    }
  }

  @Test
  void twoStreamsShareAServer() throws Exception {
    try (MySqlTestDatabase db = database(true);
        BinlogTail one = db.tail();
        BinlogTail other = db.tail()) {
      db.run("INSERT INTO t VALUES (1, 'a')");
      assertThat(one.eventLines()).containsExactly("c t {id=1, v=a}").isEqualTo(other.eventLines());
    }
  }

  @Test
  void aRivalWithTheSameServerIdIsAnOutageAndNoGap() throws Exception {
    try (MySqlTestDatabase db = database(true).set("debezium.database.server.id", "4242");
        BinlogTail ended = db.tail();
        BinlogTail rival = db.tail()) {
      assertOutage(ended, "server_id");
      db.run("INSERT INTO t VALUES (1, 'a')");
      assertThat(rival.eventLines()).containsExactly("c t {id=1, v=a}");
    }
  }

  @Test
  void aServerThatHangsUpIsAnOutage() throws Exception {
    try (MySqlTestDatabase db = database(true);
        BinlogTail tail = db.tail()) {
      db.run(
          "KILL "
              + db.text(
                  "SELECT MAX(ID) FROM information_schema.PROCESSLIST WHERE COMMAND LIKE 'Binlog Dump%'"));
      assertOutage(tail, "Cannot reach");
    }
  }

  private static void assertOutage(BinlogTail tail, String words) {
    assertThatThrownBy(() -> tail.pollUntil(batch -> false))
        .isInstanceOfSatisfying(
            SourceException.class, e -> assertThat(e.kind()).isEqualTo(SourceException.Kind.OUTAGE))
        .hasMessageContaining(words);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SET binlog_format = STATEMENT; UPDATE t SET v = 'b'",
        "SET binlog_row_image = MINIMAL; UPDATE t SET v = 'b'"
      })
  void changesWithoutUsableRowsRequestASnapshot(String sql) throws Exception {
    try (MySqlTestDatabase db = database(true)) {
      db.run("INSERT INTO t VALUES (1, 'a')");
      try (BinlogTail tail = db.tail()) {
        db.run(sql);
        assertThat(tail.eventLines()).containsExactly("SnapshotNeeded t");
      }
    }
  }

  @Test
  void aHangingServerIsAnOutage() throws Exception {
    try (MySqlTestDatabase db = database(true);
        ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      db.set("url", "mysql://firn@127.0.0.1:" + silent.getLocalPort() + "?socketTimeout=200");
      assertFails(db, SourceException.Kind.OUTAGE, "source.s.url");
    }
  }

  @Test
  void refusalsNameTheFix() throws Exception {
    try (MySqlTestDatabase db = database(false)) {
      db.run("SET GLOBAL binlog_row_image = MINIMAL");
      try {
        assertFails(db, SourceException.Kind.REFUSED, "SET PERSIST binlog_row_image = 'FULL'");
      } finally {
        db.run("SET GLOBAL binlog_row_image = FULL");
      }
      String address = "@127.0.0.1:" + db.server.port();
      assertFails(
          db.set("url", "mysql://firn" + address + "/absent"),
          SourceException.Kind.REFUSED,
          "source.s.url names the database absent");
      db.unlogged(
          "CREATE USER weak IDENTIFIED BY 'secret'; GRANT SELECT, LOCK TABLES ON *.* TO weak");
      assertFails(
          db.set("url", "mysql://weak" + address),
          SourceException.Kind.REFUSED,
          "lacks REPLICATION SLAVE");
      assertFails(
          db.set("url", "mysql://firn" + address + "?sslMode=VERIFY_CA"),
          SourceException.Kind.REFUSED,
          "sslMode");
      assertFails(
          db.set("url", "mysql://firn" + address).set("password", "wrong"),
          SourceException.Kind.REFUSED,
          "source.s.password");
    }
  }

  private static void assertFails(MySqlTestDatabase db, SourceException.Kind kind, String words) {
    assertThatThrownBy(db::tail)
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(SourceException.class, e -> assertThat(e.kind()).isEqualTo(kind));
  }

  private static List<ChangeOrigin> origins(List<SourceEvent> events) {
    return events.stream()
        .filter(SourceEvent.RowChanged.class::isInstance)
        .map(event -> ((SourceEvent.RowChanged) event).origin())
        .distinct()
        .toList();
  }
}
