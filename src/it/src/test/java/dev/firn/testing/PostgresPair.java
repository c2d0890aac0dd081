package dev.firn.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A PostgreSQL 18 primary with a database, and a standby that can take over from it. */
public final class PostgresPair implements AutoCloseable {
  public final Database db;
  public volatile LocalPostgres primary;
  public volatile LocalPostgres standby;

  private final Path dir;

  /** Each server's directory has the name of the physical slot through which it follows. */
  private final Map<LocalPostgres, String> names = new LinkedHashMap<>();

  public PostgresPair(Path dir) throws IOException {
    this.dir = dir;
    primary = LocalPostgres.start(Servers.newestPostgresBin(), dir.resolve("node0"), "fsync=off");
    names.put(primary, "node0");
    db = new Database(primary);
    addStandby();
  }

  public void addStandby() throws IOException {
    String name = "node" + names.size();
    standby = primary.startStandby(dir.resolve(name), "fsync=off");
    names.put(standby, name);
    awaitReplay();
  }

  public String url(LocalPostgres first, LocalPostgres second) {
    return first
        .url(db.name())
        .replace(":" + first.port(), ":%d,127.0.0.1:%d".formatted(first.port(), second.port()));
  }

  /** Has the standby keep copies of failover slots. */
  public void syncSlots() {
    set(standby, "hot_standby_feedback", "on");
    set(standby, "sync_replication_slots", "on");
  }

  /** Has the primary send a failover slot only what the standby has. */
  public void holdSlotsBack() {
    set(primary, "synchronized_standby_slots", names.get(standby));
  }

  /** Something must be reading the slot. */
  public void awaitSyncedSlot() {
    Rig.eventually(
        () -> {
          run(
              primary,
              "SELECT pg_log_standby_snapshot()",
              "SELECT pg_logical_emit_message(true, '', '')");
          // This wakes the worker, which can sleep for 30 seconds.
          run(standby, "SELECT pg_reload_conf()");
          assertThat(
                  run(standby, "SELECT 1 FROM pg_replication_slots WHERE synced AND NOT temporary"))
              .isNotEmpty();
        });
  }

  public void awaitReplay() {
    String end = run(primary, "SELECT pg_logical_emit_message(true, '', '')").get(0);
    Rig.eventually(
        () ->
            assertThat(run(standby, "SELECT pg_last_wal_replay_lsn() >= '%s'".formatted(end)))
                .containsExactly("t"));
  }

  /** The standby gets no more WAL. */
  public void cutStandbyOff() {
    set(standby, "primary_conninfo", "");
    Rig.eventually(
        () -> assertThat(run(standby, "SELECT pid FROM pg_stat_wal_receiver")).isEmpty());
  }

  /** A fast shutdown, which lets the standby have all WAL. */
  public void shutDownPrimary() throws Exception {
    String pid = Files.readAllLines(data(primary).resolve("postmaster.pid")).get(0);
    ProcessHandle postmaster = ProcessHandle.of(Long.parseLong(pid)).orElseThrow();
    assertThat(new ProcessBuilder("sh", "-c", "kill -INT " + postmaster.pid()).start().waitFor())
        .isZero();
    Rig.eventually(() -> assertThat(postmaster.isAlive()).isFalse());
  }

  /** The two trade places. The former primary is left as it is, up or down. */
  public void promote() {
    LocalPostgres former = primary;
    assertThat(run(standby, "SELECT pg_promote()")).containsExactly("t");
    primary = standby;
    standby = former;
    db.moveTo(primary);
  }

  /** Starts a former primary that was shut down cleanly, as a standby. */
  public void rejoin() throws IOException {
    run(
        primary,
        "SELECT pg_create_physical_replication_slot('%s', true)".formatted(names.get(standby)));
    Files.createFile(data(standby).resolve("standby.signal"));
    Files.write(
        data(standby).resolve("postgresql.auto.conf"),
        List.of(
            "primary_conninfo = 'host=127.0.0.1 port=%d user=%s password=%s'"
                .formatted(primary.port(), primary.user(), primary.password()),
            "primary_slot_name = " + names.get(standby),
            "synchronized_standby_slots = ''"),
        StandardOpenOption.APPEND);
    standby.restart();
    awaitReplay();
  }

  public void set(LocalPostgres server, String name, String value) {
    run(server, "ALTER SYSTEM SET %s = '%s'".formatted(name, value), "SELECT pg_reload_conf()");
    Rig.eventually(() -> assertThat(run(server, "SHOW " + name)).containsExactly(value));
  }

  /** Returns the rows of the last query. */
  public List<String> run(LocalPostgres server, String... statements) {
    try (Connection connection = server.connect(db.name())) {
      List<String> rows = List.of();
      for (String sql : statements) {
        if (sql.matches("(SELECT|SHOW) .*")) {
          rows = Database.rows(connection, sql);
        } else {
          Database.send(connection, sql);
        }
      }
      return rows;
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private Path data(LocalPostgres server) {
    return dir.resolve(names.get(server)).resolve("data");
  }

  @Override
  public void close() {
    names.keySet().forEach(LocalPostgres::close);
  }
}
