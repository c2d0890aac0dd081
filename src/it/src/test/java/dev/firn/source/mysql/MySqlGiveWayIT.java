package dev.firn.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.testing.Servers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Each statement here waits for a read whose consumer has stalled, and would time out. */
class MySqlGiveWayIT {

  private static final String MIGRATION = "ALTER TABLE t ADD note int";

  /** With more rows than the sockets' buffers hold. */
  private static MySqlTestDatabase database(String engine) {
    MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
    db.unlogged(
        "CREATE TABLE t (n int, v longtext) ENGINE = %s; %s"
            .formatted(engine, MySqlTestDatabase.fill("t", 30, "n, REPEAT('x', 1000000)")));
    db.run("SET lock_wait_timeout = 20");
    return db.asUserOfSetup();
  }

  @Test
  void aConsistentReadGivesWay() throws Exception {
    try (MySqlTestDatabase db = database("InnoDB");
        TableReader reader = db.source().reader();
        TableReader.ConsistentRead consistent = reader.openConsistentRead(db.table("t"))) {
      assertThat(consistent.next(1).rows()).hasSize(1);
      db.unlogged(MIGRATION);
      assertGivesWay(() -> consistent.next(Integer.MAX_VALUE));
    }
  }

  /** Migration tools wait briefly, so that writes do too, and try again. */
  @Test
  void aMigrationThatWaitsOnlyASecondGetsItsTurn() throws Exception {
    try (MySqlTestDatabase db = database("InnoDB");
        TableReader reader = db.source().reader();
        TableReader.ConsistentRead consistent = reader.openConsistentRead(db.table("t"))) {
      assertThat(consistent.next(1).rows()).hasSize(1);
      db.run("SET lock_wait_timeout = 1");
      await()
          .atMost(Duration.ofSeconds(30))
          .pollInterval(Duration.ofSeconds(1))
          .ignoreExceptions()
          .untilAsserted(() -> db.unlogged(MIGRATION));
      assertGivesWay(() -> consistent.next(Integer.MAX_VALUE));
    }
  }

  @Test
  void aMyIsamTableIsLockedOnlyWhileTheServerSendsIt() throws Exception {
    try (MySqlTestDatabase db = database("MyISAM");
        TableReader reader = db.source().reader()) {
      try (TableReader.ConsistentRead consistent = reader.openConsistentRead(db.table("t"))) {
        db.unlogged("UPDATE t SET n = 0 LIMIT 1");
        assertThatThrownBy(() -> consistent.next(1)).hasMessageContaining("Give it a primary key");
      }
      try (TableReader.ConsistentRead consistent = reader.openConsistentRead(db.table("t"))) {
        assertThat(consistent.next(1).rows()).hasSize(1);
        db.unlogged("UPDATE t SET n = 0; " + MIGRATION);
        assertThat(consistent.next(Integer.MAX_VALUE).rows())
            .hasSize(29)
            .noneMatch(row -> row.get("n").equals(0L));
      }
    }
  }

  @Test
  void aScanGivesWayAndTheInspectorGoesOn() throws Exception {
    try (MySqlTestDatabase db = database("InnoDB");
        SourceInspector inspector = db.source().inspector()) {
      SourceTable table = db.table("t");
      assertGivesWay(
          () ->
              inspector.scan(
                  table,
                  row -> {
                    if (row.get(0).equals(1L)) {
                      db.unlogged(MIGRATION);
                    }
                  }));
      assertThat(inspector.count(table)).isEqualTo(30);
    }
  }

  /**
   * The server is busy and sends nothing, so closing the connection would not end its query. Nor
   * would a KILL of the session that a proxy has named.
   */
  @Test
  void aQueryThatSendsNothingGivesWay() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql()).asUserOfSetup();
        SessionIdChangingProxy proxy = new SessionIdChangingProxy(db.server.port());
        SourceInspector inspector =
            db.set(
                    "url",
                    db.server
                        .url(db.name)
                        .replace("root@", db.name + "@")
                        .replace(":" + db.server.port(), ":" + proxy.port()))
                .source()
                .inspector()) {
      db.unlogged("CREATE TABLE t (n int); INSERT INTO t VALUES (1); SET lock_wait_timeout = 20");
      SourceTable table = db.table("t");
      CompletableFuture<Void> scan =
          CompletableFuture.runAsync(
              () ->
                  assertGivesWay(
                      () -> inspector.scan(table, "BENCHMARK(1e12, MD5(n)) = 0", row -> {})));
      String running =
          "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE IN ('executing', 'Sending data') AND INFO LIKE '%%BENCHMARK%%' AND USER = '%s'"
              .formatted(db.name);
      await().until(() -> db.text(running).equals("1"));
      db.unlogged(MIGRATION);
      scan.join();
    }
  }

  private static void assertGivesWay(ThrowingCallable read) {
    assertThatThrownBy(read)
        .isInstanceOfSatisfying(
            SourceException.class,
            e -> assertThat(e.kind()).isEqualTo(SourceException.Kind.GAVE_WAY));
  }
}
