package dev.firn.e2e;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLIntegrityConstraintViolationException;
import java.sql.Statement;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** MySQL's foreign keys change rows that its binlog omits. */
class CascadesIT {

  /** Each mode has its own copy of these, with its letter in place of the @. */
  private static final String SCHEMA =
      """
      CREATE TABLE @org (id int PRIMARY KEY, owner int);
      CREATE TABLE @usr (id int PRIMARY KEY, org int, boss int, pinned int, code char(4) UNIQUE,
        FOREIGN KEY (org) REFERENCES @org (id) ON DELETE CASCADE ON UPDATE CASCADE,
        FOREIGN KEY (boss) REFERENCES @usr (id) ON DELETE CASCADE ON UPDATE CASCADE);
      CREATE TABLE @doc (id int PRIMARY KEY, org int, author int, editor int,
        FOREIGN KEY (org) REFERENCES @org (id) ON DELETE CASCADE ON UPDATE SET NULL,
        FOREIGN KEY (author) REFERENCES @usr (id) ON DELETE SET NULL ON UPDATE CASCADE,
        FOREIGN KEY (editor) REFERENCES @usr (id) ON DELETE SET NULL ON UPDATE SET NULL);
      CREATE TABLE @tag (doc int, day date, note varchar(9), extra json, raw varbinary(4), PRIMARY KEY (doc, day),
        FOREIGN KEY (doc) REFERENCES @doc (id) ON DELETE CASCADE ON UPDATE CASCADE);
      CREATE TABLE @vote (id int PRIMARY KEY, doc int, day date,
        FOREIGN KEY (doc, day) REFERENCES @tag (doc, day) ON DELETE CASCADE ON UPDATE CASCADE);
      CREATE TABLE @badge (code char(4), n int, FOREIGN KEY (code) REFERENCES @usr (code) ON DELETE CASCADE);
      ALTER TABLE @org ADD FOREIGN KEY (owner) REFERENCES @usr (id) ON DELETE SET NULL ON UPDATE CASCADE;
      ALTER TABLE @usr ADD FOREIGN KEY (pinned) REFERENCES @doc (id) ON DELETE SET NULL ON UPDATE CASCADE""";

  /** The columns to compare, and how many of the first are the key. */
  private record Shape(String columns, int keyColumns) {}

  private static final Map<String, Shape> TABLES =
      new TreeMap<>(
          Map.of(
              "org", new Shape("id, owner", 1),
              "usr", new Shape("id, org, boss, pinned, code", 1),
              "doc", new Shape("id, org, author, editor", 1),
              "tag", new Shape("doc, day, note", 2),
              "vote", new Shape("id, doc, day", 1),
              "badge", new Shape("code, n", 2)));

  private static final Map<String, String> LIVE_ROWS =
      Map.of("r", "TRUE", "s", "NOT _FIRN_DELETED", "h", "_FIRN_CURRENT");

  /**
   * A # is a number, a ? a number or NULL, and a ~ one of two. Those that MySQL refuses are
   * skipped.
   */
  private static final List<String> INSERTS =
      List.of(
          "INSERT INTO @org VALUES (#, NULL)",
          "INSERT INTO @usr VALUES (#, ?, ?, NULL, '#')",
          "INSERT INTO @usr VALUES (#, ?, NULL, NULL, '#')",
          "INSERT INTO @doc VALUES (#, ?, ?, ?)",
          "INSERT INTO @doc VALUES (#, ?, NULL, NULL)",
          "INSERT INTO @tag VALUES (#, '2024-01-0~', ?, '[#]', x'0#')",
          "INSERT INTO @vote VALUES (#, ?, '2024-01-0~')",
          "INSERT INTO @badge VALUES ('#', ~), ('#', 1)",
          "UPDATE @org SET owner = ? WHERE id = #",
          "UPDATE @usr SET boss = ? WHERE id = #",
          "UPDATE @usr SET pinned = ? WHERE id = #",
          "UPDATE @doc SET author = ?, editor = ? WHERE id = #");

  private static final List<String> CASCADES =
      List.of(
          "DELETE FROM @org WHERE id = #",
          "DELETE FROM @usr WHERE id = #",
          "DELETE FROM @doc WHERE id = #",
          "DELETE FROM @tag WHERE doc = # AND day = '2024-01-0~'",
          "DELETE FROM @badge WHERE code = '#' ORDER BY n LIMIT 1",
          "UPDATE @org SET id = # WHERE id = #",
          "UPDATE @usr SET id = # WHERE id = #",
          "UPDATE @doc SET id = # WHERE id = #",
          "UPDATE @doc SET id = # WHERE id = #",
          "UPDATE @tag SET day = '2024-01-0~' WHERE doc = # ORDER BY day LIMIT 1",
          "DELETE /*+ SET_VAR(foreign_key_checks = OFF) */ FROM @doc WHERE id = #",
          "DELETE /*+ SET_VAR(foreign_key_checks = OFF) */ FROM @usr WHERE id = #");

  private final Random random = new Random(Long.getLong("firn.seed", 1));

  /** The letters of those that have a copy. */
  private Set<String> modes = LIVE_ROWS.keySet();

  /** By table, every row that the source has had since the first load, and each key's last. */
  private final Map<String, Set<String>> versions = new HashMap<>();

  private final Map<String, Map<List<String>, String>> lastRows = new HashMap<>();

  @Test
  void everyModeFollowsRandomCascadesWithoutARead() throws Exception {
    try (Rig rig = rig();
        Connection source = rig.source.connect()) {
      rig.set("apply.with", System.getProperty("firn.method", "merge"));
      createInEachMode(rig, SCHEMA);
      work(source, 100);
      versions.clear();
      lastRows.clear();
      remember(source);
      rig.load();
      Map<String, Long> reads = reads(rig);

      for (int round = Integer.getInteger("firn.rounds", 1); round > 0; round--) {
        // Stopped, so that one round has them all, and many depend on each other.
        rig.stop();
        work(source, 300);
        rig.start();
        rig.assertExact();
        assertThat(reads(rig)).isEqualTo(reads);
        TABLES.keySet().forEach(table -> assertRows(rig, "", table));
      }
    }
  }

  @Test
  void liveViewsFollowRandomCascadesWithoutARound() throws Exception {
    try (Rig rig = rig().set("apply.live", "true").set("apply.interval", "1d");
        Connection source = rig.source.connect()) {
      int rounds = Integer.getInteger("firn.rounds", 1);
      // A history's rows tell the most, and each view takes the stand-in a while.
      modes = rounds > 1 ? modes : Set.of("h");
      // Only a round follows a cascade that comes back to a table, or the first by a text.
      String acyclic =
          SCHEMA
              .substring(0, SCHEMA.indexOf("ALTER TABLE"))
              .replaceFirst(",\\s+FOREIGN KEY \\(boss\\).*", ");")
              .replace("char(4)", "int");
      createInEachMode(rig, acyclic);
      work(source, 120);
      versions.clear();
      lastRows.clear();
      remember(source);
      rig.start();
      for (int round = 0; round < rounds; round++) {
        rig.assertExact();
        List<Long> merged = watermarks(rig);
        work(source, 60);
        Instant done = Instant.now();
        Rig.eventually(() -> assertThat(rig.status("hvote").liveTime()).isAfter(done));
        TABLES.keySet().forEach(table -> assertRows(rig, rig.schema() + "_LIVE.", table));
        assertThat(rig.buffer().state().tableStates().values())
            .anyMatch(table -> table.lastBulkSeq() > Collections.max(merged));
        assertThat(watermarks(rig)).isEqualTo(merged);

        assertThat(rig.firn("status").out()).contains("(live view ");
      }
    }
  }

  private static List<Long> watermarks(Rig rig) {
    return rig.buffer().controlTopic().read(ControlEntry.APPLIED_TABLES).values().stream()
        .map(AppliedTable::watermark)
        .sorted()
        .toList();
  }

  private void createInEachMode(Rig rig, String schema) {
    Map<String, String> names = Map.of("r", "replica", "s", "soft-delete", "h", "history");
    for (String mode : modes) {
      TABLES.keySet().forEach(table -> rig.rule(mode + table, "mode", names.get(mode)));
      rig.source.execute(schema.replace("@", mode));
    }
  }

  private static Rig rig() throws IOException {
    return new Rig(LocalEngine.MYSQL).set("source.src.snapshot-records", "chunks");
  }

  private void work(Connection source, int statements) throws SQLException {
    for (int i = 0; i < statements; i++) {
      List<String> kinds = random.nextInt(5) == 0 ? CASCADES : INSERTS;
      String kind = kinds.get(random.nextInt(kinds.size()));
      for (int attempt = 0; attempt < 20; attempt++) {
        String sql = kind.chars().mapToObj(this::fill).collect(Collectors.joining());
        if (changesRows(source, sql.replace("@", "h"))) {
          for (String mode : modes) {
            assertThat(mode.equals("h") || changesRows(source, sql.replace("@", mode))).isTrue();
          }
          remember(source);
          break;
        }
      }
    }
  }

  private static boolean changesRows(Connection source, String sql) throws SQLException {
    try (Statement statement = source.createStatement()) {
      return statement.executeUpdate(sql) > 0;
    } catch (SQLIntegrityConstraintViolationException e) {
      return false;
    }
  }

  private String fill(int letter) {
    return switch (letter) {
      case '#' -> "" + (1 + random.nextInt(6));
      case '?' -> random.nextInt(5) == 0 ? "NULL" : fill('#');
      case '~' -> "" + (1 + random.nextInt(2));
      default -> Character.toString(letter);
    };
  }

  private void remember(Connection source) throws SQLException {
    for (var table : TABLES.entrySet()) {
      Shape shape = table.getValue();
      for (String row : Database.rows(source, select(table.getKey(), "h", "TRUE"))) {
        versions.computeIfAbsent(table.getKey(), first -> new HashSet<>()).add(row);
        lastRows
            .computeIfAbsent(table.getKey(), first -> new HashMap<>())
            .put(List.of(row.split("\\|", -1)).subList(0, shape.keyColumns), row);
      }
    }
  }

  private static String select(String table, String mode, String condition) {
    return "SELECT %s FROM %s WHERE %s"
        .formatted(requireNonNull(TABLES.get(table)).columns, mode + table, condition);
  }

  private void assertRows(Rig rig, String schema, String table) {
    List<String> present = rig.source.query(select(table, "h", "TRUE"));
    for (String mode : modes) {
      assertThat(rig.warehouse(select(table, schema + mode, requireNonNull(LIVE_ROWS.get(mode)))))
          .as(mode + table)
          .containsExactlyInAnyOrderElementsOf(present);
    }
    assertThat(new HashSet<>(rig.warehouse(select(table, schema + "h", "TRUE"))))
        .as("the versions of " + table)
        .isEqualTo(versions.get(table));
    if (modes.contains("s")) {
      assertThat(new HashSet<>(rig.warehouse(select(table, schema + "s", "TRUE"))))
          .as("the last values of " + table)
          .isEqualTo(new HashSet<>(requireNonNull(lastRows.get(table)).values()));
    }
  }

  /** Where each table's last snapshot began. None may be due. */
  private static Map<String, Long> reads(Rig rig) {
    Map<String, Long> reads = new HashMap<>();
    for (String mode : LIVE_ROWS.keySet()) {
      TABLES.keySet().forEach(table -> reads.put(mode + table, lastRead(rig, mode + table)));
    }
    return reads;
  }

  private static long lastRead(Rig rig, String table) {
    assertThat(rig.captured(table).lostVersions()).as(table).isNull();
    return requireNonNull(rig.captured(table).baseline()).startSeq();
  }

  @Test
  void aSnapshotGoesOnWhileRowsThatItHasInHandAreRemoved() throws IOException {
    try (Rig rig = rig().set("source.src.snapshot-rows-per-second", "5000")) {
      rig.source.execute(
          "CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p SELECT n FROM "
              + rig.source.numbers(2000),
          "CREATE TABLE t (id int PRIMARY KEY, a int, b int, FOREIGN KEY (a) REFERENCES p (id) ON DELETE CASCADE, FOREIGN KEY (b) REFERENCES p (id) ON DELETE SET NULL)",
          "INSERT INTO t SELECT n, 1 + n % 2000, 1 + n % 1999 FROM " + rig.source.numbers(15_000));
      rig.start();
      List<Integer> deleted = new ArrayList<>();
      Rig.eventually(
          () -> {
            for (int i = 0; i < 5; i++) {
              deleted.add(deleted.size() + 1);
              rig.source.execute("DELETE FROM p WHERE id = " + deleted.size());
            }
            assertThat(rig.captured("t").phase()).isEqualTo(CapturePhase.STREAMING);
          });
      String sums = "SELECT COUNT(*), SUM(id), SUM(a), SUM(b) FROM t";
      rig.awaitWarehouse(sums, rig.source.query(sums).get(0));
      assertThat(rig.captured("t").lostVersions()).isNull();
    }
  }

  @Test
  void whatCannotBeProvedIsReadWithTheReason() throws IOException {
    try (Rig rig = rig().set("source.src.refresh-interval", "1s")) {
      rig.set("source.src.exclude-tables", "*.unseen");
      String child =
          "CREATE TABLE %s (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES %s (id) ON DELETE CASCADE); INSERT INTO %1$s VALUES (1), (2)";
      String named =
          "CREATE TABLE %s (id int PRIMARY KEY, name varchar(9), FOREIGN KEY (name) REFERENCES p (name) ON DELETE CASCADE); INSERT INTO %1$s VALUES (1, '%s'), (2, 'bob')";
      rig.source.execute(
          "CREATE TABLE p (id int PRIMARY KEY, name varchar(9) UNIQUE); INSERT INTO p VALUES (1, 'eve'), (2, 'bob')",
          named.formatted("plain", "eve"),
          named.formatted("cased", "EVE"),
          named.formatted("accented", "ève"),
          child.formatted("below_cased", "cased"),
          child.formatted("unseen", "p"),
          child.formatted("below_unseen", "unseen"),
          child.formatted("paused", "p"),
          child.formatted("below_paused", "paused"));
      rig.load();
      assertThat(rig.firn("pause", rig.name("paused")).code()).isZero();
      rig.source.execute("DELETE FROM p WHERE id = 1");

      Map.of(
              "cased", "letter case",
              "accented", "not plain ASCII",
              "below_cased", "does not have the rows of " + rig.name("cased"),
              "below_unseen", "unseen, which is not copied",
              "below_paused", "does not have the rows of " + rig.name("paused"))
          .forEach(
              (table, reason) -> {
                rig.awaitWarehouse("SELECT ID FROM " + table, "2");
                assertThat(rig.captured(table).lostVersions()).asString().contains(reason);
              });
      rig.awaitWarehouse("SELECT ID FROM plain", "2");
      assertThat(rig.captured("plain").lostVersions()).isNull();
    }
  }
}
