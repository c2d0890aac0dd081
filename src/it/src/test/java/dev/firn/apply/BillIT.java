package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.buffer.control.AppliedCheckpoint;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.config.Settings;
import dev.firn.snowflake.sql.Sql;
import dev.firn.standin.Meter;
import dev.firn.warehouse.ScriptingBlock;
import dev.firn.warehouse.StatementTimeout;
import dev.firn.warehouse.TransactionStep;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a round asks of the warehouse, and when. */
class BillIT {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private final ApplyFixture fixture = new ApplyFixture();
  private final List<String> sent = new CopyOnWriteArrayList<>();

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  /** Applies, and returns the one request that wrote rows. */
  private String transaction() {
    sent.clear();
    fixture.process.watcher = sent::add;
    fixture.applyAll();
    List<String> writing =
        sent.stream()
            .filter(sql -> sql.contains("INTO \"%s\".\"%s\"".formatted(database(), fixture.schema)))
            .toList();
    assertThat(writing).hasSize(1);
    return writing.get(0);
  }

  private String database() {
    return fixture.account.database();
  }

  private String into(String verb, String table) {
    return "%s INTO \"%s\".\"%s\".\"%s\"".formatted(verb, database(), fixture.schema, table);
  }

  private void passAndTick(Duration time) {
    fixture.capture.commit();
    fixture.pass(time);
    fixture.tick();
  }

  @Test
  void newKeysAreInsertedAndOthersMergedWithinTheirRange() {
    FakeTable people =
        fixture.table("people", List.of(1, "Ada"), List.of(5, "Bo"), List.of(9, "Cy"));
    assertThat(transaction()).contains(into("INSERT", "PEOPLE")).doesNotContain(" OVER ");

    people.insert(3, "Di");
    assertThat(transaction()).contains(into("INSERT", "PEOPLE")).doesNotContain(" OVER ");

    long watermark = fixture.applied(people).watermark();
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
    assertThat(fixture.sql("SELECT ID, NAME FROM PEOPLE ORDER BY ID"))
        .containsExactly("1 Ada", "3 Dee", "4 Eddy", "9 Cyd");
  }

  @Test
  void aRangeHoldsEveryKeyOrIsLeftOut() {
    FakeTable stock =
        fixture
            .capture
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
    fixture.applyAll();

    stock.update("a", "2024-01-01", 1);
    stock.update("B'\\$$", "2024-01-02", 1);
    assertThat(transaction()).contains("t.\"DAY\" BETWEEN");

    stock.update("a", "2024-01-01", 2);
    stock.update("a", "infinity", 2);
    assertThat(transaction()).doesNotContain("t.\"DAY\" BETWEEN");

    stock.update("z\0", "2024-01-01", 3);
    assertThat(transaction()).contains("t.\"DAY\" BETWEEN").doesNotContain("t.\"SHOP\" BETWEEN");
    assertThat(fixture.sql("SELECT N FROM STOCK ORDER BY N")).containsExactly("1", "2", "2", "3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge", "task"})
  void noTextKeyIsInAnyStatement(String method) {
    fixture.restart("apply.with=" + method, "table.all.mode=history");
    FakeTable users =
        fixture.capture.table("users").add("mail", TEXT).add("n", INTEGER).key("mail").define();
    users.snapshot(List.of("ada@private.example", 0));
    fixture.process.watcher = sent::add;
    fixture.applyAll();
    users.insert("bo@private.example", 0);
    fixture.applyAll();
    users.update("ada@private.example", 1);
    fixture.applyAll();

    assertThat(fixture.sql("SELECT COUNT(*) FROM USERS")).containsExactly("3");
    assertThat(sent).noneMatch(sql -> sql.contains("private.example"));
  }

  @Test
  void aRowThatLandsAgainAfterTheCountIsInsertedOnce() {
    FakeTable people = fixture.table("people", List.of(1, "Ada"), List.of(2, "Bo"));
    AtomicBoolean landed = new AtomicBoolean();
    fixture.process.watcher =
        sql -> {
          if (sql.contains(into("INSERT", "PEOPLE")) && !landed.getAndSet(true)) {
            fixture.loader.repeat(people, 1);
          }
        };
    fixture.applyAll();
    assertThat(landed).isTrue();
    assertThat(fixture.sql("SELECT NAME FROM PEOPLE ORDER BY ID")).containsExactly("Ada", "Bo");
  }

  @Test
  void manyTablesStartInFewRequestsAndThenCostNothingWhileQuiet() {
    // The proof's requests do not grow with the tables.
    fixture.restart("apply.async=false");
    List<FakeTable> quiet =
        IntStream.range(0, 24)
            .mapToObj(
                i -> i == 0 ? fixture.table("quiet0", List.of(1, "x")) : fixture.table("quiet" + i))
            .toList();
    FakeTable busy = fixture.table("busy", List.of(0, "x"));
    transaction();
    assertThat(sent).hasSizeLessThanOrEqualTo(quiet.size());
    assertThat(fixture.sql("SHOW PRIMARY KEYS IN SCHEMA " + fixture.schema))
        .hasSize(quiet.size() + 1);

    for (int day = 1; day <= 3; day++) {
      busy.update(0, "day " + day);
      fixture.pass(Duration.ofHours(25));
      transaction();
      // A log is emptied once its retention is over, and that is the last that is heard of it.
      assertThat(String.join("\n", sent).toLowerCase(Locale.ROOT).contains("quiet"))
          .as("day %s", day)
          .isEqualTo(day == 1);
    }
    assertThat(fixture.sql("SELECT COUNT(*) FROM " + fixture.log(quiet.get(0))))
        .containsExactly("0");

    fixture.restart("apply.interval=10s");
    fixture.applyAll();
    sent.clear();
    fixture.process.watcher = sent::add;
    passAndTick(Duration.ofSeconds(10));
    assertThat(sent).as("so soon after a listing of so many tables").isEmpty();
  }

  @Test
  void theShardsOfATableAreLookedAtTogether() {
    fixture.restart("table.all.shared=true", "table.all.name=" + fixture.schema + ".ALL_OF_THEM");
    int shards = 24;
    IntStream.range(0, shards).forEach(i -> fixture.table("shard" + i));
    fixture.process.watcher = sent::add;
    fixture.applyAll();
    assertThat(sent).hasSizeLessThan(shards);
  }

  @Test
  void intervalsEndByTheClockAndEachMovesItsOwnTables() {
    fixture.restart(
        "source.shop.apply-interval=10m",
        "table.fast.match=shop.public.orders",
        "table.fast.apply-interval=5m");
    FakeTable orders = fixture.table("orders");
    FakeTable people = fixture.table("people");
    fixture.pass(MINUTE.multipliedBy(3));
    fixture.applyAll();
    Instant loaded = fixture.capture.time();
    String counts = "SELECT (SELECT COUNT(*) FROM ORDERS), (SELECT COUNT(*) FROM PEOPLE)";
    String behind =
        "SELECT SOURCE_TABLE FROM %s.FRESHNESS WHERE SOURCE_TIME = %s::TIMESTAMP_TZ"
            .formatted(fixture.name, Sql.text(loaded.toString()));

    orders.insert(1, "tea");
    people.insert(1, "Ada");
    passAndTick(MINUTE);
    assertThat(fixture.sql(counts)).containsExactly("0 0");
    passAndTick(MINUTE);
    assertThat(fixture.sql(counts)).containsExactly("1 0");
    assertThat(fixture.sql(behind)).containsExactly("shop.public.people");
    assertThat(timeOnTheControlTopic(people)).isEqualTo(loaded);
    assertThat(timeOnTheControlTopic(orders)).isEqualTo(fixture.capture.time());

    fixture.restart();
    passAndTick(MINUTE.multipliedBy(5));
    assertThat(fixture.sql(counts)).containsExactly("1 1");

    // A table that changes its group does not pass for as fresh as the one that it has left.
    orders.insert(2, "jam");
    fixture.restart("table.fast.apply-interval=1h");
    passAndTick(Duration.ZERO);
    assertThat(fixture.sql(counts)).containsExactly("2 1");
  }

  private Instant timeOnTheControlTopic(FakeTable table) {
    return requireNonNull(
            fixture
                .controlTopic
                .read(ControlEntry.APPLIED)
                .get(AppliedCheckpoint.keyOf(fixture.applied(table).group())))
        .sourceTime();
  }

  @Test
  void groupsRunSideBySideAndARivalWithOtherGroupsRepeatsNothing() {
    Settings ungrouped = fixture.settings();
    fixture.restart("table.own.match=shop.public.visits", "table.own.apply-group=Web");
    FakeTable people = fixture.table("people");
    FakeTable visits = fixture.capture.table("visits").add("page", TEXT).define().snapshot();
    fixture.applyAll();

    people.insert(1, "Ada");
    visits.insert("home");
    AtomicInteger underWay = new AtomicInteger();
    fixture.process.watcher =
        sql -> {
          if (sql.contains("BEGIN TRANSACTION")) {
            underWay.incrementAndGet();
            Awaitility.await()
                .atMost(Duration.ofSeconds(40))
                .pollInterval(Duration.ofMillis(10))
                .until(() -> underWay.get() == 2);
          }
        };
    fixture.applyAll();
    assertThat(underWay).hasValue(2);

    visits.insert("shop");
    fixture.capture.urge();
    fixture.loader.land();
    try (ApplyProcess rival = new ApplyProcess(fixture, ungrouped)) {
      fixture.process.watcher =
          sql -> {
            if (sql.contains("BEGIN TRANSACTION")) {
              rival.poll();
            }
          };
      fixture.process.poll();
      assertThat(rival.stage.applied()).isEqualTo(1);
    }
    assertThat(fixture.sql("SELECT PAGE FROM VISITS")).containsExactlyInAnyOrder("home", "shop");
  }

  @Test
  void aTaskRunsForEachGroupAndLeavesToFirnWhatItsBodyCannotHold() {
    fixture.restart(
        "apply.with=task", "table.own.match=shop.public.people", "table.own.apply-group=crm");
    fixture.table("people", List.of(1, "Ada"));
    fixture.table("orders", List.of(1, "tea"));
    // The notes are stored with the watermarks, and make their group's transaction long.
    List.of("a", "b", "c").forEach(name -> fixture.table(name).note("x".repeat(200_000)));
    fixture.process.watcher = sent::add;
    fixture.applyAll();

    assertThat(fixture.sql("SELECT NAME FROM PEOPLE UNION ALL SELECT NAME FROM ORDERS"))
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
    fixture.restart("table.all.mode=history");
    List<FakeTable> tables = IntStream.range(0, 6).mapToObj(i -> fixture.table("t" + i)).toList();
    for (FakeTable table : tables) {
      IntStream.range(0, 30).forEach(i -> table.add("c" + i, TEXT));
      table.define().insert(1, "a");
    }
    fixture.applyAll();
    tables.forEach(table -> table.update(1, "b"));
    fixture.process.watcher = sent::add;
    fixture.applyAll();

    assertThat(sent).containsOnlyOnce("BEGIN", "COMMIT");
    assertThat(sent.stream().filter(sql -> sql.startsWith("EXECUTE IMMEDIATE")).map(String::length))
        .hasSizeGreaterThan(1)
        .allMatch(length -> length < 100_000);
    assertThat(ScriptingBlock.largest().fits()).isTrue();
    assertThat(ScriptingBlock.largest().sql(true).length()).isGreaterThan(99_000);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void mergesRunSideBySideOnlyWhereChildJobsRollBack(boolean detached) {
    TestAccount.standIn().faults().detachChildJobs(detached);
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    FakeTable orders = fixture.table("orders", List.of(1, "tea"));
    fixture.applyAll();
    people.update(1, "Bo");
    orders.update(1, "jam");

    assertThat(transaction().contains("ASYNC")).isEqualTo(!detached);
    assertThat(fixture.sql("SELECT NAME FROM PEOPLE UNION ALL SELECT NAME FROM ORDERS"))
        .containsExactlyInAnyOrder("Bo", "jam");
    assertThat(fixture.sql("SELECT DISTINCT SOURCE FROM " + fixture.name + ".APPLY_STATE"))
        .containsExactly("shop");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aBlockThatIsRefusedOrFailsAfterItsChildJobsIsSentInTurn(boolean refused) {
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    FakeTable orders = fixture.table("orders", List.of(1, "tea"));
    fixture.applyAll();
    people.update(1, "Bo");
    orders.update(1, "jam");
    String rename = "ALTER TABLE IF EXISTS %1$s.%2$s RENAME TO %1$s.%3$s";
    fixture.process.watcher =
        sql -> {
          fixture.sql(rename.formatted(fixture.name, "AWAY", "APPLY_STATE"));
          if (sql.contains("ASYNC")) {
            sent.add(sql);
            if (refused) {
              throw new SQLException("SQL compilation error", "42000", 1003);
            }
            fixture.sql(rename.formatted(fixture.name, "APPLY_STATE", "AWAY"));
          }
        };
    fixture.applyAll();
    assertThat(sent).hasSize(1);
    assertThat(fixture.sql("SELECT NAME FROM PEOPLE")).containsExactly("Bo");
  }

  @Test
  void childJobsKeepTheOrderOfTheirLaneAndNoneOutlastsAFailure() throws SQLException {
    fixture.sql("CREATE TABLE T (N NUMBER NOT NULL)");
    String table = fixture.schema + ".T";
    String insert = "INSERT INTO " + table + " VALUES (%s)";
    TransactionStep good = new TransactionStep(insert.formatted(1), 1L).inLane("good");
    try (ApplySessionPool sessions =
        new ApplySessionPool(() -> fixture.account.connect("apply-test"), fixture::now)) {
      ApplySession session = sessions.primary();
      for (TransactionStep bad :
          List.of(
              new TransactionStep(insert.formatted("NULL"), null),
              new TransactionStep(insert.formatted(2), 5L))) {
        assertThat(session.transact(List.of(good.inLane("first"), bad.inLane("bad"), good)))
            .map(ScriptingBlock.Stop::statement)
            .contains(1);
      }
      assertThat(fixture.sql("SELECT N FROM T")).isEmpty();

      TransactionStep then = new TransactionStep("UPDATE " + table + " SET N = N + 1", null);
      List<TransactionStep> steps = List.of(good, then.inLane("good"), good.inLane("other"));
      assertThat(session.transact(steps)).isEmpty();
    }
    assertThat(fixture.sql("SELECT N FROM T")).containsExactly("2", "2");
  }

  @Test
  void theWarehouseIsSuspendedUnlessARoundOrAnyoneElseNeedsIt() {
    Meter meter = TestAccount.standIn().meter();
    // The stand-in's warehouses share their state, and other tests grant the usual one.
    String warehouse = fixture.name.toUpperCase(Locale.ROOT);
    fixture.sql("CREATE WAREHOUSE " + warehouse);
    fixture.restart("apply.interval=1m");
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    Runnable poll = fixture.suspending(warehouse);
    Supplier<Boolean> isSuspended =
        () -> {
          poll.run();
          return !meter.isStarted();
        };
    Runnable round =
        () -> {
          people.update(1, fixture.now().toString());
          passAndTick(MINUTE);
        };
    try {
      fixture.applyAll();
      fixture.pass(Duration.ofSeconds(55));
      assertThat(isSuspended.get()).as("with a round due").isFalse();
      passAndTick(Duration.ofSeconds(4));
      assertThat(isSuspended.get()).as("after that round had no work").isTrue();

      round.run();
      meter.warehouseStarted();
      passAndTick(MINUTE);
      poll.run();
      meter.warehouseFinished();
      assertThat(isSuspended.get()).as("after another's statement").isFalse();

      fixture.restart("apply.interval=1h");
      people.update(1, "Bo");
      fixture.applyAll();
      assertThat(isSuspended.get()).as("in the minute that is paid").isFalse();
      fixture.sql("GRANT USAGE ON WAREHOUSE " + warehouse + " TO ROLE SYSADMIN");
      fixture.pass(MINUTE);
      assertThat(isSuspended.get()).as("while another role may use it").isFalse();
    } finally {
      fixture.sql("DROP WAREHOUSE " + warehouse);
    }
  }

  @Test
  void theLowerOfTheSessionsTimeoutAndTheWarehousesCounts() throws SQLException {
    var unused = TestAccount.standIn();
    String warehouse = fixture.name.toUpperCase(Locale.ROOT);
    fixture.sql("CREATE WAREHOUSE " + warehouse);
    try (ApplySessionPool sessions =
        new ApplySessionPool(() -> fixture.account.connect("apply-test"), fixture::now)) {
      ApplySession session = sessions.primary();
      assertThat(
              session.query(
                  "SHOW PARAMETERS LIKE 'STATEMENT_TIMEOUT%'", row -> row.getString("value")))
          .containsExactly("86400");
      assertThat(StatementTimeout.in(warehouse, session)).isEqualTo(86_400);

      fixture.sql("ALTER WAREHOUSE " + warehouse + " SET STATEMENT_TIMEOUT_IN_SECONDS = 60");

      assertThat(StatementTimeout.in(warehouse, session)).isEqualTo(60);
    } finally {
      fixture.sql("DROP WAREHOUSE " + warehouse);
    }
  }

  @Test
  void whatRunsOutOfTimeIsSplitAndThenWaitsForAPerson() {
    FakeTable slow = fixture.table("slow", List.of(1, "a"));
    FakeTable people = fixture.table("people", List.of(1, "a"));
    fixture.applyAll();
    slow.update(1, "b");
    people.update(1, "b");
    fixture.process.watcher =
        sql -> {
          if (sql.contains(into("MERGE", "SLOW"))) {
            sent.add(sql);
            throw new SQLException(
                "Statement reached its statement or warehouse timeout", "57014", 630);
          }
        };
    fixture.apply();
    passAndTick(Duration.ofDays(1));

    assertThat(sent).as("the block, and then the statement alone").hasSize(2);
    assertThat(fixture.applied(slow).held())
        .contains("STATEMENT_TIMEOUT_IN_SECONDS", "firn resume");
    assertThat(fixture.sql("SELECT NAME FROM PEOPLE")).containsExactly("b");
  }

  @Test
  void aTransactionTooLongForOneRequestIsStillOne() throws SQLException {
    fixture.sql("CREATE TABLE T (N NUMBER NOT NULL)");
    String insert =
        "INSERT INTO "
            + fixture.schema
            + ".T SELECT %s /* "
            + "x".repeat(500_000)
            + " */ WHERE TRUE";
    try (ApplySessionPool sessions =
        new ApplySessionPool(() -> fixture.account.connect("apply-test"), fixture::now)) {
      ApplySession session = sessions.primary();
      List<TransactionStep> failing =
          List.of(
              new TransactionStep(insert.formatted(1), 1L),
              new TransactionStep(insert.formatted("NULL"), null));
      assertThat(ScriptingBlock.of(failing)).hasSize(2);
      assertThat(session.transact(failing).map(ScriptingBlock.Stop::statement)).contains(1);
      assertThat(
              session.transact(
                  List.of(
                      new TransactionStep(insert.formatted(2), 1L),
                      new TransactionStep(insert.formatted(3), 1L))))
          .isEmpty();
    }
    assertThat(fixture.sql("SELECT N FROM T ORDER BY N")).containsExactly("2", "3");
  }
}
