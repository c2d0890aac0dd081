package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceEvent.RowChanged;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.admin.PostgresCheckup;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class PostgresConnectionIT {

  private static final String SLOTS =
      " FROM pg_replication_slots WHERE database = current_database()";

  private final Database db = Database.of(LocalEngine.POSTGRES);
  private final SourceSettings settings = Settings.of(db.settings()).source("src");

  @BeforeEach
  void createTable() {
    db.execute("CREATE TABLE t (id int PRIMARY KEY)");
  }

  @AfterEach
  void dropSlots() {
    db.close();
  }

  @Test
  void anEnumWithoutLabelsStopsNothing() {
    db.execute(
        "CREATE TYPE later AS ENUM (); CREATE DOMAIN wrapped AS later; CREATE TYPE public.text AS ENUM ()",
        "ALTER TABLE t ADD e later, ADD d wrapped, ADD a later[]");
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      db.execute(
          "CREATE TYPE running AS ENUM (); ALTER TABLE t ADD r running",
          "INSERT INTO t (id, a) VALUES (1, '{}')");
      assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
      assertStreams(fixture.open(), 2);
    }
  }

  @Test
  void aProxyMayGiveItsOwnProcessId() throws Exception {
    try (ServerSocket proxy = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      inBackground(() -> serveWithAnotherPid(proxy));
      String url =
          "postgresql://postgres@localhost:%d/%s?sslmode=disable"
              .formatted(proxy.getLocalPort(), db.name());
      try (PostgresStreamFixture fixture = new PostgresStreamFixture(db, "url", url)) {
        fixture.open().drain();
        // The second reading of the catalog comes after the first look at the walsender.
        for (String table : List.of("one", "two")) {
          db.execute("CREATE TABLE %s (id int PRIMARY KEY)".formatted(table));
          fixture.pollUntil(batch -> !batch.events().isEmpty());
        }
        assertStreams(fixture, 1);
      }
    }
  }

  @Test
  void isNeverASynchronousStandby() {
    try (PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      fixture.open().drain();
      db.execute("ALTER SYSTEM SET synchronous_standby_names = '*'", "SELECT pg_reload_conf()");
      try {
        // It lets go even though nothing polls.
        Rig.eventually(() -> assertThat(db.query("SELECT active" + SLOTS)).containsExactly("f"));
        assertOutage(() -> fixture.pollUntil(batch -> false), "synchronous_standby_names = '*'");
        assertOutage(fixture::open, "Commits would wait for Firn");
        assertThat(PostgresCheckup.of(settings, List.of(settings)).findings())
            .filteredOn(CheckupFinding::fault)
            .singleElement()
            .asString()
            .contains("synchronous_standby_names");
      } finally {
        db.execute("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()");
      }
      Rig.eventually(() -> assertThat(db.query("SHOW synchronous_standby_names")).contains(""));
      assertStreams(fixture.open(), 1);
    }
  }

  @Test
  void aWalsenderThatHangsIsNamedAndBypassed() throws Exception {
    // Before it opens again, a tap would wait for the slots of its own database to be free.
    try (Database other = Database.of(LocalEngine.POSTGRES);
        PostgresStreamFixture fixture =
            new PostgresStreamFixture(other, new PostgresSource(settings, Duration.ofSeconds(3)))) {
      fixture.open().drain();
      String walsender = db.query("SELECT active_pid" + SLOTS).get(0);
      signal("STOP", walsender);
      try {
        db.execute("INSERT INTO t VALUES (1)");
        assertOutage(() -> fixture.pollUntil(batch -> false), "hangs: process " + walsender);
        assertOutage(fixture::open, "still holds the slot");
        Rig.eventually(() -> assertThat(opens(fixture)).isTrue());
        assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain())).hasSize(1);
      } finally {
        signal("CONT", walsender);
      }
      assertOutage(() -> fixture.pollUntil(batch -> false), "is free again");
      assertStreams(fixture.open(), 2);
      assertThat(db.query("SELECT slot_name" + SLOTS)).containsExactly(settings.slot());
    }
  }

  @Test
  void aQuietSourceIsNoHang() {
    try (PostgresStreamFixture fixture =
        new PostgresStreamFixture(db, new PostgresSource(settings, Duration.ofSeconds(3)))) {
      fixture.open().drain();
      // Heartbeats are five seconds apart.
      fixture.pollUntil(batch -> batch.sourceTime() != null);
      assertStreams(fixture, 1);
    }
  }

  private static boolean opens(PostgresStreamFixture fixture) {
    try {
      fixture.open();
      return true;
    } catch (SourceException notYet) {
      return false;
    }
  }

  private void assertStreams(PostgresStreamFixture fixture, int id) {
    db.execute("INSERT INTO t (id) VALUES (%d)".formatted(id));
    assertThat(PostgresStreamFixture.only(RowChanged.class, fixture.drain()))
        .extracting(change -> change.after().get("id"))
        .containsExactly((long) id);
  }

  private static void assertOutage(ThrowingCallable call, String message) {
    assertThatExceptionOfType(SourceException.class)
        .isThrownBy(call)
        .withMessageContaining(message)
        .returns(SourceException.Kind.OUTAGE, SourceException::kind);
  }

  private static void signal(String name, String pid) throws Exception {
    assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid).start().waitFor())
        .isZero();
  }

  private Void serveWithAnotherPid(ServerSocket proxy) throws IOException {
    while (true) {
      Socket client = proxy.accept();
      Socket server = new Socket(proxy.getInetAddress(), db.server().port());
      inBackground(
          () -> {
            try (server) {
              return client.getInputStream().transferTo(server.getOutputStream());
            }
          });
      inBackground(
          () -> {
            try (client) {
              return relay(new DataInputStream(server.getInputStream()), client.getOutputStream());
            }
          });
    }
  }

  /** Changes the process id in BackendKeyData, as Neon's proxy does. */
  private static long relay(DataInputStream from, OutputStream to) throws IOException {
    byte kind;
    do {
      kind = from.readByte();
      int length = from.readInt();
      ByteBuffer message = ByteBuffer.allocate(1 + length).put(kind).putInt(length);
      message.put(from.readNBytes(length - Integer.BYTES));
      to.write((kind == 'K' ? message.putInt(5, 1_987_654_321) : message).array());
    } while (kind != 'K');
    return from.transferTo(to);
  }

  private static void inBackground(Callable<?> work) {
    Thread thread = new Thread(new FutureTask<>(work));
    thread.setDaemon(true);
    thread.start();
  }
}
