package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.AppliedCheckpoint;
import dev.firn.buffer.state.Section;
import dev.firn.config.Settings;
import dev.firn.warehouse.Block;
import dev.firn.warehouse.Dml;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.StatementTimeout;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a round asks of the warehouse, and when. */
class BillIT {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private final Rig rig = new Rig();
  private final List<String> sent = new CopyOnWriteArrayList<>();

  @AfterEach
  void close() throws SQLException {
    rig.close();
  }

  /** Applies, and returns the one request that wrote rows. */
  private String transaction() {
    sent.clear();
    rig.applier.watcher = sent::add;
    rig.applyAll();
    List<String> writing =
        sent.stream().filter(sql -> sql.contains("INTO \"" + database() + "\"")).toList();
    assertThat(writing).hasSize(1);
    return writing.get(0);
  }

  private String database() {
    return rig.account.database();
  }

  private String into(String verb, String table) {
    return "%s INTO \"%s\".\"%s\".\"%s\"".formatted(verb, database(), rig.schema, table);
  }

  private void passAndTick(Duration time) {
    rig.capture.commit();
    rig.pass(time);
    rig.tick();
  }

  @Test
  void newKeysAreInsertedAndOthersMergedWithinTheirRange() {
    FakeTable people = rig.table("people", List.of(1, "Ada"), List.of(5, "Bo"), List.of(9, "Cy"));
    assertThat(transaction()).contains(into("INSERT", "PEOPLE")).doesNotContain(" OVER ");

    people.insert(3, "Di");
    assertThat(transaction()).contains(into("INSERT", "PEOPLE")).doesNotContain(" OVER ");

    long watermark = rig.applied(people).watermark();
    people.update(3, "Dee");
    people.delete(5);
    assertThat(transaction())
        .contains(
            into("MERGE", "PEOPLE"),
            "t.\"ID\" BETWEEN 3 AND 5",
            "SEQ > " + watermark + " AND SEQ <= ");

    people.insert(4, "Ed");
    people.update(4, "Eddy");
    assertThat(transaction()).contains(into("INSERT", "PEOPLE"));

    // Its delete was filtered out, so the table still has the key that the source creates.
    people.filtered();
    people.insert(9, "Cyd");
    assertThat(transaction()).contains(into("MERGE", "PEOPLE"));
    assertThat(rig.sql("SELECT ID, NAME FROM PEOPLE ORDER BY ID"))
        .containsExactly("1 Ada", "3 Dee", "4 Eddy", "9 Cyd");
  }

  @Test
  void aRangeHoldsEveryKeyOrIsLeftOut() {
    FakeTable stock =
        rig.capture
            .table("stock")
            .add("shop", TEXT)
            .add("day", DATE)
            .add("n", INTEGER)
            .key("shop", "day")
            .define()
            .snapshot(
                List.of("B'\\$$", "2024-01-02", 0),
                List.of("a", "2024-01-01", 0),
                List.of("a", "infinity", 0),
                List.of("z\0", "2024-01-01", 0));
    rig.applyAll();

    stock.update("a", "2024-01-01", 1);
    stock.update("B'\\$$", "2024-01-02", 1);
    assertThat(transaction()).contains("t.\"DAY\" BETWEEN");

    stock.update("a", "2024-01-01", 2);
    stock.update("a", "infinity", 2);
    assertThat(transaction()).doesNotContain("t.\"DAY\" BETWEEN");

    stock.update("z\0", "2024-01-01", 3);
    assertThat(transaction()).contains("t.\"DAY\" BETWEEN").doesNotContain("t.\"SHOP\" BETWEEN");
    assertThat(rig.sql("SELECT N FROM STOCK ORDER BY N")).containsExactly("1", "2", "2", "3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge", "task"})
  void noTextKeyIsInAnyStatement(String way) {
    rig.restart("apply.with=" + way, "table.all.mode=history");
    FakeTable users =
        rig.capture.table("users").add("mail", TEXT).add("n", INTEGER).key("mail").define();
    users.snapshot(List.of("ada@private.example", 0));
    rig.applier.watcher = sent::add;
    rig.applyAll();
    users.insert("bo@private.example", 0);
    rig.applyAll();
    users.update("ada@private.example", 1);
    rig.applyAll();

    assertThat(rig.sql("SELECT COUNT(*) FROM USERS")).containsExactly("3");
    assertThat(sent).noneMatch(sql -> sql.contains("private.example"));
  }

  @Test
  void aRowThatLandsAgainAfterTheCountIsInsertedOnce() {
    FakeTable people = rig.table("people", List.of(1, "Ada"), List.of(2, "Bo"));
    AtomicBoolean landed = new AtomicBoolean();
    rig.applier.watcher =
        sql -> {
          if (sql.contains(into("INSERT", "PEOPLE")) && !landed.getAndSet(true)) {
            rig.loader.repeat(people, 1);
          }
        };
    rig.applyAll();
    assertThat(landed).isTrue();
    assertThat(rig.sql("SELECT NAME FROM PEOPLE ORDER BY ID")).containsExactly("Ada", "Bo");
  }

  @Test
  void manyTablesStartInFewRequestsAndThenCostNothingWhileQuiet() {
    List<FakeTable> quiet =
        IntStream.range(0, 24)
            .mapToObj(i -> i == 0 ? rig.table("quiet0", List.of(1, "x")) : rig.table("quiet" + i))
            .toList();
    FakeTable busy = rig.table("busy", List.of(0, "x"));
    transaction();
    assertThat(sent).hasSizeLessThan(quiet.size());
    assertThat(rig.sql("SHOW PRIMARY KEYS IN SCHEMA " + rig.schema)).hasSize(quiet.size() + 1);

    for (int day = 1; day <= 3; day++) {
      busy.update(0, "day " + day);
      rig.pass(Duration.ofHours(25));
      transaction();
      // A log is emptied once its retention is over, and that is the last that is heard of it.
      assertThat(String.join("\n", sent).toLowerCase(Locale.ROOT).contains("quiet"))
          .as("day %s", day)
          .isEqualTo(day == 1);
    }
    assertThat(rig.sql("SELECT COUNT(*) FROM " + rig.log(quiet.get(0)))).containsExactly("0");

    rig.restart("apply.interval=10s");
    rig.applyAll();
    sent.clear();
    rig.applier.watcher = sent::add;
    passAndTick(Duration.ofSeconds(10));
    assertThat(sent).as("so soon after a listing of so many tables").isEmpty();
  }

  @Test
  void theShardsOfATableAreLookedAtTogether() {
    rig.restart("table.all.shared=true", "table.all.name=" + rig.schema + ".ALL_OF_THEM");
    int shards = 24;
    IntStream.range(0, shards).forEach(i -> rig.table("shard" + i));
    rig.applier.watcher = sent::add;
    rig.applyAll();
    assertThat(sent).hasSizeLessThan(shards);
  }

  @Test
  void intervalsEndByTheClockAndEachMovesItsOwnTables() {
    rig.restart(
        "source.shop.apply-interval=10m",
        "table.fast.match=shop.public.orders",
        "table.fast.apply-interval=5m");
    FakeTable orders = rig.table("orders");
    FakeTable people = rig.table("people");
    rig.pass(MINUTE.multipliedBy(3));
    rig.applyAll();
    Instant loaded = rig.capture.time();
    String counts = "SELECT (SELECT COUNT(*) FROM ORDERS), (SELECT COUNT(*) FROM PEOPLE)";
    String behind =
        "SELECT SOURCE_TABLE FROM %s.FRESHNESS WHERE SOURCE_TIME = %s::TIMESTAMP_TZ"
            .formatted(rig.name, Sql.text(loaded.toString()));

    orders.insert(1, "tea");
    people.insert(1, "Ada");
    passAndTick(MINUTE);
    assertThat(rig.sql(counts)).containsExactly("0 0");
    passAndTick(MINUTE);
    assertThat(rig.sql(counts)).containsExactly("1 0");
    assertThat(rig.sql(behind)).containsExactly("shop.public.people");
    assertThat(timeOnTheBoard(people)).isEqualTo(loaded);
    assertThat(timeOnTheBoard(orders)).isEqualTo(rig.capture.time());

    rig.restart();
    passAndTick(MINUTE.multipliedBy(5));
    assertThat(rig.sql(counts)).containsExactly("1 1");

    // A table that changes its group does not pass for as fresh as the one that it has left.
    orders.insert(2, "jam");
    rig.restart("table.fast.apply-interval=1h");
    passAndTick(Duration.ZERO);
    assertThat(rig.sql(counts)).containsExactly("2 1");
  }

  private Instant timeOnTheBoard(FakeTable table) {
    return requireNonNull(
            rig.board
                .read(Section.APPLIED)
                .get(AppliedCheckpoint.keyOf(rig.applied(table).group())))
        .sourceTime();
  }

  @Test
  void groupsRunSideBySideAndARivalWithOtherGroupsRepeatsNothing() {
    Settings ungrouped = rig.settings();
    rig.restart("table.own.match=shop.public.visits", "table.own.apply-group=Web");
    FakeTable people = rig.table("people");
    FakeTable visits = rig.capture.table("visits").add("page", TEXT).define().snapshot();
    rig.applyAll();

    people.insert(1, "Ada");
    visits.insert("home");
    AtomicInteger underWay = new AtomicInteger();
    rig.applier.watcher =
        sql -> {
          if (sql.contains("BEGIN TRANSACTION")) {
            underWay.incrementAndGet();
            Awaitility.await()
                .atMost(Duration.ofSeconds(40))
                .pollInterval(Duration.ofMillis(10))
                .until(() -> underWay.get() == 2);
          }
        };
    rig.applyAll();
    assertThat(underWay).hasValue(2);

    visits.insert("shop");
    rig.capture.urge();
    rig.loader.land();
    try (Applier rival = new Applier(rig, ungrouped)) {
      rig.applier.watcher =
          sql -> {
            if (sql.contains("BEGIN TRANSACTION")) {
              rival.poll();
            }
          };
      rig.applier.poll();
      assertThat(rival.stage.applied()).isEqualTo(1);
    }
    assertThat(rig.sql("SELECT PAGE FROM VISITS")).containsExactlyInAnyOrder("home", "shop");
  }

  @Test
  void aTaskRunsForEachGroupAndLeavesToFirnWhatItsBodyCannotHold() {
    rig.restart(
        "apply.with=task", "table.own.match=shop.public.people", "table.own.apply-group=crm");
    rig.table("people", List.of(1, "Ada"));
    rig.table("orders", List.of(1, "tea"));
    // The notes are stored with the watermarks, and make their group's transaction long.
    List.of("a", "b", "c").forEach(name -> rig.table(name).note("x".repeat(200_000)));
    rig.applier.watcher = sent::add;
    rig.applyAll();

    assertThat(rig.sql("SELECT NAME FROM PEOPLE UNION ALL SELECT NAME FROM ORDERS"))
        .containsExactlyInAnyOrder("Ada", "tea");
    assertThat(
            sent.stream()
                .filter(sql -> sql.contains("MODIFY AS"))
                .map(sql -> sql.contains(into("INSERT", "PEOPLE"))))
        .containsExactly(true, false);
    assertThat(sent.stream().map(String::length)).allMatch(length -> length < 1_000_000);
  }

  @Test
  void manyChangedTablesGoInSmallBlocksOfOneTransaction() {
    rig.restart("table.all.mode=history");
    List<FakeTable> tables = IntStream.range(0, 6).mapToObj(i -> rig.table("t" + i)).toList();
    for (FakeTable table : tables) {
      IntStream.range(0, 30).forEach(i -> table.add("c" + i, TEXT));
      table.define().insert(1, "a");
    }
    rig.applyAll();
    tables.forEach(table -> table.update(1, "b"));
    rig.applier.watcher = sent::add;
    rig.applyAll();

    assertThat(sent).containsOnlyOnce("BEGIN", "COMMIT");
    assertThat(sent.stream().filter(sql -> sql.startsWith("EXECUTE IMMEDIATE")).map(String::length))
        .hasSizeGreaterThan(1)
        .allMatch(length -> length < 100_000);
    assertThat(Block.largest().fits()).isTrue();
    assertThat(Block.largest().sql(true).length()).isGreaterThan(99_000);
  }

  @Test
  void theLowerOfTheSessionsTimeoutAndTheWarehousesCounts() throws SQLException {
    var unused = TestAccount.standIn();
    String warehouse = rig.name.toUpperCase(Locale.ROOT);
    rig.sql("CREATE WAREHOUSE " + warehouse);
    try (Lanes lanes = new Lanes(() -> rig.account.connect("apply-test"), rig::now)) {
      Session session = lanes.first();
      assertThat(
              session.query(
                  "SHOW PARAMETERS LIKE 'STATEMENT_TIMEOUT%'", row -> row.getString("value")))
          .containsExactly("86400");
      assertThat(StatementTimeout.in(warehouse, session)).isEqualTo(86_400);

      rig.sql("ALTER WAREHOUSE " + warehouse + " SET STATEMENT_TIMEOUT_IN_SECONDS = 60");

      assertThat(StatementTimeout.in(warehouse, session)).isEqualTo(60);
    } finally {
      rig.sql("DROP WAREHOUSE " + warehouse);
    }
  }

  @Test
  void whatRunsOutOfTimeIsSplitAndThenWaitsForAPerson() {
    FakeTable slow = rig.table("slow", List.of(1, "a"));
    FakeTable people = rig.table("people", List.of(1, "a"));
    rig.applyAll();
    slow.update(1, "b");
    people.update(1, "b");
    rig.applier.watcher =
        sql -> {
          if (sql.contains(into("MERGE", "SLOW"))) {
            sent.add(sql);
            throw new SQLException(
                "Statement reached its statement or warehouse timeout", "57014", 630);
          }
        };
    rig.apply();
    passAndTick(Duration.ofDays(1));

    assertThat(sent).as("the block, and then the statement alone").hasSize(2);
    assertThat(rig.applied(slow).held()).contains("STATEMENT_TIMEOUT_IN_SECONDS", "firn resume");
    assertThat(rig.sql("SELECT NAME FROM PEOPLE")).containsExactly("b");
  }

  @Test
  void aTransactionTooLongForOneRequestIsStillOne() throws SQLException {
    rig.sql("CREATE TABLE T (N NUMBER NOT NULL)");
    String insert =
        "INSERT INTO " + rig.schema + ".T SELECT %s /* " + "x".repeat(500_000) + " */ WHERE TRUE";
    try (Lanes lanes = new Lanes(() -> rig.account.connect("apply-test"), rig::now)) {
      Session session = lanes.first();
      List<Dml> failing =
          List.of(new Dml(insert.formatted(1), 1L), new Dml(insert.formatted("NULL"), null));
      assertThat(Block.of(failing)).hasSize(2);
      assertThat(session.transact(failing).map(Block.Stop::statement)).contains(1);
      assertThat(
              session.transact(
                  List.of(new Dml(insert.formatted(2), 1L), new Dml(insert.formatted(3), 1L))))
          .isEmpty();
    }
    assertThat(rig.sql("SELECT N FROM T ORDER BY N")).containsExactly("2", "3");
  }
}
