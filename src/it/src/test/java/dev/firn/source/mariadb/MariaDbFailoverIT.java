package dev.firn.source.mariadb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.demo.database.LocalMariaDb;
import dev.firn.source.SourceException;
import dev.firn.source.mysql.BinlogTail;
import dev.firn.source.mysql.MySqlTestDatabase;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Finding the place again by MariaDB's GTIDs. */
class MariaDbFailoverIT {

  private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY)";

  @Test
  void aReplicaTakesOverThoughItsDomainsAreInAnotherOrder(@TempDir Path dir) throws Exception {
    try (MySqlTestDatabase primary =
            new MySqlTestDatabase(Servers.mariadb()).set("debezium.max.batch.size", "100");
        LocalMariaDb server =
            LocalMariaDb.start(
                dir,
                "server-id=2",
                "log-slave-updates",
                "binlog-checksum=NONE",
                "innodb-flush-method=nosync");
        MySqlTestDatabase replica =
            new MySqlTestDatabase(server, primary.name).set("debezium.max.batch.size", "100")) {
      primary.unlogged(TABLE);
      replica.unlogged(TABLE);
      // The replica is made from a backup, so its binlog never has this idle domain.
      String state = primary.text("SELECT @@gtid_binlog_state");
      primary.run("SET gtid_domain_id = 9; CREATE TABLE idle (id int); DROP TABLE idle");
      replica.run(
          "SET GLOBAL gtid_binlog_state = '%s', GLOBAL gtid_slave_pos = '%s'"
              .formatted(state, primary.text("SELECT @@gtid_binlog_pos")));
      List<String> read = new ArrayList<>();
      Map<String, String> sourceState;
      try (BinlogTail tail = primary.tail()) {
        primary.run("SET gtid_domain_id = 7; INSERT INTO t VALUES (0)");
        read.addAll(tail.eventLines());
        primary.run("SET gtid_domain_id = 0; INSERT INTO t SELECT seq FROM seq_1_to_5000");
        tail.next().events().forEach(event -> read.add(BinlogTail.describe(event)));
        sourceState = tail.sourceState;
      }
      assertThat(read).hasSizeLessThan(5000);
      assertGap(replica, sourceState, "replica that is behind");

      // What Firn has read whole comes last in the replica's binlog.
      replica.run(
          "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = 'firn', MASTER_PASSWORD = 'secret', MASTER_USE_GTID = slave_pos, IGNORE_DOMAIN_IDS = (7); START SLAVE"
              .formatted(primary.server.port()));
      assertThat(
              replica.text(
                  "SELECT MASTER_GTID_WAIT('%s', 60)"
                      .formatted(primary.text("SELECT @@last_gtid"))))
          .isEqualTo("0");
      MariaDbEngine engine = new MariaDbEngine();
      assertThat(engine.writable(replica.settings()).orElseThrow().rank())
          .isLessThan(engine.writable(primary.settings()).orElseThrow().rank());
      replica.run("SET GLOBAL read_only = ON");
      assertThat(engine.writable(replica.settings())).isEmpty();
      replica.run(
          "STOP SLAVE; RESET SLAVE ALL; SET gtid_domain_id = 7, server_id = 1, gtid_seq_no = 1; INSERT INTO t VALUES (0); SET server_id = 2; INSERT INTO t VALUES (5001)");
      try (BinlogTail tail = new BinlogTail(replica.source(), sourceState)) {
        tail.next().events().forEach(event -> read.add(BinlogTail.describe(event)));
        sourceState = tail.sourceState;
      }
      try (BinlogTail tail = new BinlogTail(replica.source(), sourceState)) {
        read.addAll(tail.eventLines());
        sourceState = tail.sourceState;
      }
      assertThat(read)
          .isEqualTo(IntStream.rangeClosed(0, 5001).mapToObj(id -> "c t {id=" + id + "}").toList());

      purge(replica);
      replica.run("DELETE FROM t WHERE id = 1");
      try (BinlogTail tail = new BinlogTail(replica.source(), sourceState)) {
        assertThat(tail.eventLines())
            .as("after a purge of nothing unread")
            .containsExactly("d t {id=1}");
        sourceState = tail.sourceState;
      }
      replica.run("DELETE FROM t WHERE id = 2");
      purge(replica);
      assertGap(replica, sourceState, "purged");
    }
  }

  /** A file stays while it has a reader, and until a checkpoint has passed it. */
  private static void purge(MySqlTestDatabase db) {
    db.run("FLUSH BINARY LOGS");
    String last = db.text("SHOW MASTER STATUS");
    Rig.eventually(
        () -> {
          db.run("PURGE BINARY LOGS TO '" + last + "'");
          assertThat(db.text("SHOW BINARY LOGS")).isEqualTo(last);
        });
  }

  private static void assertGap(
      MySqlTestDatabase db, Map<String, String> sourceState, String words) {
    assertThatThrownBy(() -> new BinlogTail(db.source(), sourceState))
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(
            SourceException.class, e -> assertThat(e.kind()).isEqualTo(SourceException.Kind.GAP));
  }
}
