package dev.firn.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.demo.database.LocalMySql;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.testing.Servers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests that purge or reset a shared server's binlog are safe because tests run one at a time. */
class MySqlGapIT {

  private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY)";

  private static MySqlTestDatabase database(boolean gtids) {
    MySqlTestDatabase db =
        new MySqlTestDatabase(gtids ? Servers.mysql() : Servers.mysqlWithoutGtids());
    db.run(TABLE);
    return db;
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPurgedBinlogIsAGap(boolean gtids) throws Exception {
    try (MySqlTestDatabase db = database(gtids)) {
      Map<String, String> sourceState = db.tail().stop();
      db.run("INSERT INTO t VALUES (1)");
      purge(db);
      assertGap(db, sourceState, "purged");
    }
  }

  @Test
  void purgingWhatWasReadIsNoGapWithGtids() throws Exception {
    try (MySqlTestDatabase db = database(true)) {
      Map<String, String> sourceState = db.tail().stop();
      purge(db);
      db.run("INSERT INTO t VALUES (1)");
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.eventLines()).containsExactly("c t {id=1}");
      }
    }
  }

  @Test
  void aBinlogThatWasBegunAgainIsAGapEvenWhenItHasGrownPastThePlace() throws Exception {
    try (MySqlTestDatabase db = database(false)) {
      String reset = saysMaster(db) ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS";
      db.run(reset + "; INSERT INTO t VALUES (1)");
      Map<String, String> sourceState = db.tail().stop();
      String second = db.text("SELECT NOW()");
      await().until(() -> !db.text("SELECT NOW()").equals(second));
      db.run(reset);
      assertGap(db, sourceState, "earlier point");
      db.run("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)");
      assertGap(db, sourceState, "earlier point");
    }
  }

  @Test
  void anotherServerIsAGap() throws Exception {
    try (MySqlTestDatabase one = database(true);
        MySqlTestDatabase other = new MySqlTestDatabase(Servers.mysqlWithoutGtids(), one.name)) {
      assertGap(other, one.tail().stop(), "another server");
      assertGap(one, other.tail().stop(), "another than");
    }
  }

  /** On a server of its own, since one tagged GTID rules out resuming by GTIDs for good. */
  @Test
  void transactionsWithTaggedGtidsArriveOnceAcrossARestart(@TempDir Path dir) throws Exception {
    try (LocalMySql server = LocalMySql.start(dir, "innodb-flush-method=nosync");
        MySqlTestDatabase db = new MySqlTestDatabase(server)) {
      db.run(TABLE);
      Map<String, String> sourceState;
      try (BinlogTail tail = db.tail()) {
        db.run("SET gtid_next = 'AUTOMATIC:batch'; INSERT INTO t VALUES (1)");
        assertThat(tail.eventLines()).containsExactly("c t {id=1}");
        sourceState = tail.sourceState;
      }
      db.run("INSERT INTO t VALUES (2); SET gtid_next = AUTOMATIC; INSERT INTO t VALUES (3)");
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.eventLines()).containsExactly("c t {id=2}", "c t {id=3}");
      }
    }
  }

  @Test
  void aReplicaTakesOverInTheMiddleOfATransaction(@TempDir Path dir) throws Exception {
    try (MySqlTestDatabase primary = database(true).set("debezium.max.batch.size", "100");
        LocalMySql server =
            LocalMySql.start(
                dir,
                "server-id=2",
                "binlog-checksum=NONE",
                "binlog-ignore-db=ignored",
                "binlog-row-event-max-size=1024",
                "innodb-flush-method=nosync")) {
      List<String> expected = new ArrayList<>();
      Map<String, String> sourceState;
      String before = primary.text("SELECT @@gtid_executed");
      try (BinlogTail tail = primary.tail()) {
        primary.run("INSERT INTO t VALUES (0);" + MySqlTestDatabase.fill("t", 5000, "n"));
        do {
          tail.next().events().forEach(event -> expected.add(BinlogTail.describe(event)));
        } while (expected.size() < 2);
        sourceState = tail.sourceState;
      }
      assertThat(expected).hasSizeLessThan(5000);
      try (MySqlTestDatabase replica = new MySqlTestDatabase(server, primary.name)) {
        assertThatThrownBy(replica::tail).hasMessageContaining("source.s.binlog-filters = accept");
        replica.set("binlog-filters", "accept");
        replica.unlogged(TABLE);
        replica.run("SET GLOBAL gtid_purged = '" + before + "'");
        assertGap(replica, sourceState, "replica that is behind");
        replica.run(
            "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = 'firn', SOURCE_PASSWORD = 'secret', SOURCE_AUTO_POSITION = 1, SOURCE_SSL = 1; START REPLICA"
                .formatted(primary.server.port()));
        assertThat(
                replica.text(
                    "SELECT WAIT_FOR_EXECUTED_GTID_SET('%s', 60)"
                        .formatted(primary.text("SELECT @@gtid_executed"))))
            .isEqualTo("0");
        replica.run("STOP REPLICA; RESET REPLICA ALL; INSERT INTO t VALUES (5001)");
        // The position is by then in the replica's binlog, but before what was already delivered.
        sourceState = new BinlogTail(replica.source(), sourceState).stop();
        try (BinlogTail tail = new BinlogTail(replica.source(), sourceState)) {
          expected.addAll(tail.eventLines());
          server.kill();
          assertThatThrownBy(tail::next)
              .isInstanceOfSatisfying(
                  SourceException.class,
                  e -> assertThat(e.kind()).isEqualTo(SourceException.Kind.OUTAGE));
          sourceState = tail.sourceState;
        }
        assertThat(expected)
            .isEqualTo(
                IntStream.rangeClosed(0, 5001).mapToObj(id -> "c t {id=" + id + "}").toList());
        assertThatThrownBy(replica::tail).hasMessageContaining("Cannot reach source s");
      }
      server.restart();
      try (MySqlTestDatabase restarted =
              new MySqlTestDatabase(server, primary.name).set("binlog-filters", "accept");
          BinlogTail tail = new BinlogTail(restarted.source(), sourceState)) {
        restarted.run("DELETE FROM t WHERE id = 1");
        assertThat(tail.eventLines()).containsExactly("d t {id=1}");
      }
      try (MySqlTestDatabase ignored = new MySqlTestDatabase(server, "ignored")) {
        ignored.run(TABLE);
        assertThat(ignored.table("t").feed()).isEqualTo(SourceTable.RowImage.NONE);
      }
    }
  }

  /** A file stays for as long as the server has not noticed that its reader has gone. */
  static void purge(MySqlTestDatabase db) {
    db.run("FLUSH BINARY LOGS");
    String last = db.text(saysMaster(db) ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS");
    await()
        .until(
            () -> {
              db.run("PURGE BINARY LOGS TO '" + last + "'");
              return db.text("SHOW BINARY LOGS").equals(last);
            });
  }

  private static boolean saysMaster(MySqlTestDatabase db) {
    return db.text("SELECT VERSION()").matches("8\\.0\\..*|.*MariaDB.*");
  }

  private static void assertGap(
      MySqlTestDatabase db, Map<String, String> sourceState, String words) {
    assertThatThrownBy(() -> new BinlogTail(db.source(), sourceState))
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(
            SourceException.class, e -> assertThat(e.kind()).isEqualTo(SourceException.Kind.GAP));
  }
}
