package dev.firn.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import dev.firn.source.TableReader;
import dev.firn.testing.Servers;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MySqlXaIT {

  private static MySqlTestDatabase database(boolean gtids) {
    MySqlTestDatabase db =
        new MySqlTestDatabase(gtids ? Servers.mysql() : Servers.mysqlWithoutGtids());
    db.run("CREATE TABLE t (id int PRIMARY KEY, v longtext)");
    return db;
  }

  private static String prepare(String xid, String sql) {
    return "XA START '%s'; %s; XA END '%1$s'; XA PREPARE '%1$s'".formatted(xid, sql);
  }

  private static String onePhase(String xid, String sql) {
    return "XA START '%s'; %s; XA END '%1$s'; XA COMMIT '%1$s' ONE PHASE".formatted(xid, sql);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void changesArriveAtTheirCommitAsOneTransaction(boolean gtids) throws Exception {
    try (MySqlTestDatabase db = database(gtids);
        Connection first = db.server.connect(db.name);
        Connection second = db.server.connect(db.name);
        BinlogTail tail = db.tail()) {
      MySqlTestDatabase.run(
          first, prepare("a", "INSERT INTO t VALUES (1, 'a'); UPDATE t SET v = 'A' WHERE id = 1"));
      MySqlTestDatabase.run(second, prepare("b", "INSERT INTO t VALUES (2, 'b')"));
      db.run(prepare("c", "INSERT INTO t VALUES (3, 'c')") + "; XA ROLLBACK 'c'");
      List<SourceEvent> beforeCommits = tail.catchUp();
      MySqlTestDatabase.run(second, "XA COMMIT 'b'");
      db.run(onePhase("c", "INSERT INTO t VALUES (4, 'd')"));
      MySqlTestDatabase.run(first, "XA COMMIT 'a'");

      List<SourceEvent> events = tail.catchUp();
      assertThat(beforeCommits).isEmpty();
      assertThat(events)
          .extracting(BinlogTail::describe)
          .containsExactly(
              "c t {id=2, v=b}", "c t {id=4, v=d}", "c t {id=1, v=a}", "u t {id=1, v=A}");
      assertThat(origins(events)).hasSize(3).extracting(ChangeOrigin::time).isSorted();
      tail.pollUntil(batch -> !tail.sourceState.containsKey("mysql/prepared"));
    }
  }

  @ParameterizedTest
  @CsvSource({"true, OFF", "false, ON"})
  void resumingAfterEveryBatchLosesAndRepeatsNothing(boolean gtids, String compression)
      throws Exception {
    try (MySqlTestDatabase db =
            database(gtids)
                .set("debezium.max.batch.size", "500")
                .set("debezium.database.server.id", "77");
        Connection manager = db.server.connect(db.name)) {
      Map<String, String> sourceState = db.tail().stop();
      String compress =
          "SET @a = 0 /*!80020 , binlog_transaction_compression = " + compression + " */; ";
      MySqlTestDatabase.run(
          manager, compress + prepare("x", MySqlTestDatabase.fill("t", 1500, "n, 'secret'")));
      db.run("FLUSH BINARY LOGS; INSERT INTO t VALUES (0, 'secret')");
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.eventLines()).hasSize(1);
        sourceState = tail.sourceState;
      } finally {
        MySqlTestDatabase.run(manager, "XA COMMIT 'x'");
      }
      assertThat(sourceState.get("mysql/prepared")).isNotNull().doesNotContain("secret");
      db.run(compress + onePhase("x", MySqlTestDatabase.fill("t", 1500, "1500 + n, 'secret'")));
      db.run("TRUNCATE t");

      List<String> expected = new ArrayList<>();
      int partial = 0;
      while (!expected.contains("Truncated t")) {
        try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
          LogBatch batch = tail.next();
          batch.events().forEach(event -> expected.add(BinlogTail.describe(event)));
          partial += batch.betweenTransactions() ? 0 : 1;
          sourceState = tail.sourceState;
        }
      }
      assertThat(expected.subList(0, expected.size() - 1))
          .isEqualTo(
              IntStream.rangeClosed(1, 3000).mapToObj("c t {id=%d, v=secret}"::formatted).toList());
      assertThat(partial).isGreaterThan(2);
      assertThat(sourceState).doesNotContainKey("mysql/prepared");
    }
  }

  @Test
  void oneThatIsTooLargeToKeepArrivesWhole() throws Exception {
    try (MySqlTestDatabase db = database(true).set("debezium.database.server.id", "77");
        BinlogTail tail = db.tail()) {
      db.run(
          prepare("x", MySqlTestDatabase.fill("t", 10, "n, REPEAT('x', 1000000)"))
              + "; XA COMMIT 'x'");
      db.run(onePhase("x", "DELETE FROM t"));
      List<SourceEvent> events = tail.catchUp();
      assertThat(events.size()).isEqualTo(20);
      assertThat(origins(events)).hasSize(2);
      db.run("INSERT INTO t VALUES (0, 'a')");
      assertThat(tail.eventLines()).containsExactly("c t {id=0, v=a}");
    }
  }

  @Test
  void aConsistentReadHoldsJustThoseThatCommittedBeforeIt() throws Exception {
    try (MySqlTestDatabase db = database(false);
        BinlogTail tail = db.tail();
        TableReader reader = db.source().reader()) {
      db.run(prepare("x", "INSERT INTO t VALUES (1, 'a')"));
      try {
        assertThatThrownBy(() -> reader.openConsistentRead(db.table("t")))
            .hasMessageContaining("stays open");
      } finally {
        db.run("XA COMMIT 'x'");
      }
      try (TableReader.ConsistentRead consistent = reader.openConsistentRead(db.table("t"))) {
        db.run(prepare("x", "INSERT INTO t VALUES (2, 'b')") + "; XA COMMIT 'x'");
        assertThat(consistent.next(1000).rows()).hasSize(1);
        assertThat(origins(tail.catchUp())).map(consistent::includes).containsExactly(true, false);
      }
    }
  }

  @Test
  void whatTheBinlogLacksRequestsASnapshotAtTheCommit() throws Exception {
    try (MySqlTestDatabase db = database(true);
        BinlogTail tail = db.tail()) {
      db.run("SET binlog_format = STATEMENT; " + prepare("x", "INSERT INTO t VALUES (1, 'a')"));
      tail.catchUp();
      db.run("XA COMMIT 'x'");
      assertThat(tail.eventLines()).containsExactly("SnapshotNeeded t");
    }
  }

  @Test
  void oneThatWasPreparedBeforeTheFirstStartRequestsASnapshot() throws Exception {
    try (MySqlTestDatabase db = database(true)) {
      db.run(prepare("x", "INSERT INTO t VALUES (1, 'a')"));
      try (BinlogTail tail = db.tail()) {
        db.run("XA COMMIT 'x'");
        assertThat(tail.eventLines()).containsExactly("SnapshotNeeded t");
      }
    }
  }

  @Test
  void oneWhoseBinlogWasPurgedRequestsASnapshot() throws Exception {
    try (MySqlTestDatabase db = database(true);
        Connection manager = db.server.connect(db.name)) {
      Map<String, String> sourceState;
      try (BinlogTail tail = db.tail()) {
        MySqlTestDatabase.run(manager, prepare("x", "INSERT INTO t VALUES (1, 'a')"));
        db.run("INSERT INTO t VALUES (2, 'b')");
        tail.catchUp();
        sourceState = tail.sourceState;
      }
      MySqlGapIT.purge(db);
      MySqlTestDatabase.run(manager, "XA COMMIT 'x'");
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.eventLines()).containsExactly("SnapshotNeeded t");
        assertThat(tail.sourceState).doesNotContainKey("mysql/prepared");
      }
    }
  }

  private static List<ChangeOrigin> origins(List<SourceEvent> events) {
    return events.stream()
        .map(event -> ((SourceEvent.RowChanged) event).origin())
        .distinct()
        .toList();
  }
}
