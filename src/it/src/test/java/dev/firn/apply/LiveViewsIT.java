package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.LongValue;
import dev.firn.change.BulkChange;
import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.change.CapturePhase;
import dev.firn.change.RowFilter;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Natural;
import dev.firn.snowflake.Append;
import dev.firn.snowflake.sql.Sql;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.DefaultExchange;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** For a longer run, set the system property {@code firn.seeds}. */
class LiveViewsIT {
  private static final CamelContext CAMEL = new DefaultCamelContext(false);

  private final ApplyFixture fixture = new ApplyFixture("apply.live=true", "apply.interval=1d");
  private final String live = fixture.schema + "_LIVE";

  @AfterEach
  void close() throws SQLException {
    fixture.sql("DROP SCHEMA IF EXISTS " + live);
    fixture.close();
  }

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("firn.seeds", 3));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aViewShowsWhatTheMergeThenWrites(int seed) throws SQLException {
    Random random = new Random(seed * 7919L);
    fixture.restart("table.all.mode=" + List.of("replica", "soft-delete", "history").get(seed % 3));
    List<RandomSource> sources =
        List.of(
            new RandomSource(fixture.capture.table("keyed"), true, random),
            new RandomSource(fixture.capture.table("keyless"), false, random));
    fixture.applyAll();
    sources.forEach(source -> source.takesBulkChanges = true);
    int compared = 0;
    for (int round = 0; round < 6; round++) {
      sources.forEach(RandomSource::noteApplied);
      for (int commits = 2 + random.nextInt(4); commits > 0; commits--) {
        for (RandomSource source : sources) {
          if (random.nextInt(5) == 0) {
            source.truncate();
          } else if (round % 2 == 1 && random.nextInt(5) == 0) {
            source.alter();
            source.finishSnapshot();
          }
          source.transaction();
        }
        fixture.capture.commit();
      }
      // Not so after a change that needs a round.
      boolean isShown = commitAndStream();
      sources.forEach(source -> fixture.loader.repeat(source.table, 3));
      List<String> shown = everything(live);
      fixture.applyAll();
      if (isShown) {
        compared++;
        assertThat(shown).containsExactlyInAnyOrderElementsOf(everything(fixture.schema));
        assertThat(everything(live)).hasSameSizeAs(shown);
      }
    }
    assertThat(compared).isGreaterThan(1);
  }

  @Test
  void addedColumnsAndBulkChangesShowWithoutAWarehouse() throws SQLException {
    FakeTable people = fixture.table("people", List.of(1, "Ada"), List.of(2, "Bo"));
    fixture.applyAll();
    people.add("city", FakeTable.TEXT).define();
    people.add("home", ValueType.of(Natural.GEOGRAPHY, 0));
    people.add("desk", ValueType.of(Natural.GEOMETRY, 0));
    people.add("taste", ValueType.of(Natural.VECTOR, 3)).define();
    people.bulk(BulkChange.redefine(RowFilter.all(), Map.of("city", "Oslo")));
    people.insert(3, "Cy", "Rome");
    people.bulk(BulkChange.remove(new RowFilter.Equals("id", 1L)));
    fixture.capture.commit();
    fixture.loader.land();
    long before = TestAccount.standIn().meter().warehouseStatements();
    fixture.tick();
    steps().refitViews();
    fixture.tick();
    assertThat(TestAccount.standIn().meter().warehouseStatements()).isEqualTo(before);
    assertThat(commitAndStream()).isTrue();
    fixture.tick();

    String cities = "SELECT NAME, CITY FROM " + live + ".PEOPLE ORDER BY ID";
    assertThat(fixture.sql(cities)).containsExactly("Bo Oslo", "Cy Rome");
    assertThat(fixture.columns("PEOPLE")).containsExactly("ID", "NAME");

    // Before each statement of the round, and so between its MERGE and the view's next version.
    List<List<String>> meanwhile = new CopyOnWriteArrayList<>();
    fixture.process.watcher = sql -> meanwhile.add(fixture.sql(cities));
    fixture.applyAll();
    assertThat(meanwhile).containsOnly(List.of("Bo Oslo", "Cy Rome"));
    assertThat(fixture.columns("PEOPLE")).contains("CITY");
  }

  @Test
  void aCascadeByTextShowsOnceARoundHasFoundTheTextsPlain() throws SQLException {
    FakeTable people =
        fixture.table("people", List.of(1, "eve"), List.of(2, "bo"), List.of(3, "cy"));
    fixture.applyAll();
    CascadeRule rule = new CascadeRule(List.of(2), List.of(), List.of(), null, List.of());
    removeBy(people, new RowFilter.Equals("name", "cy"), rule, people.lastSeq(), 0, 0);
    assertThat(commitAndStream()).isFalse();
    fixture.tick();
    assertThat(fixture.applied(people).watermark()).isGreaterThanOrEqualTo(people.lastSeq());

    removeBy(people, new RowFilter.Equals("name", "eve"), rule, people.lastSeq(), 0, 0);
    commitAndStream();
    assertThat(names("PEOPLE")).containsExactly("bo");

    people.insert(3, "EVE");
    commitAndStream();
    assertThatThrownBy(() -> names("PEOPLE")).hasStackTraceContaining("again after a cascade");
  }

  @Test
  void aViewKeepsACascadeWhileTheTableAboveIsRead() throws SQLException {
    FakeTable people = fixture.table("people", List.of(1, "Ada"), List.of(2, "Bo"));
    FakeTable orders = fixture.table("orders", List.of(1, "tea"), List.of(2, "jam"));
    fixture.applyAll();
    List<Integer> id = List.of(1);
    long cascade = orders.lastSeq();
    CascadeRule first = new CascadeRule(id, List.of(), id, null, List.of());
    removeBy(people, new RowFilter.Equals("id", 1L), first, cascade, 1, 0);
    CascadeRule second = new CascadeRule(id, List.of(), List.of(), people.id, id);
    removeBy(orders, RowFilter.all(), second, cascade, 0, 1);
    assertThat(commitAndStream()).isTrue();
    assertThat(names("ORDERS")).containsExactly("jam");

    people.beginSnapshot(CapturePhase.LOADING);
    commitAndStream();
    assertThat(names("PEOPLE")).containsExactly("Bo");
    assertThat(names("ORDERS")).containsExactly("jam");

    people.read(2, "Bo");
    people.endSnapshot();
    fixture.applyAll();
    orders.insert(3, "rye");
    assertThat(commitAndStream()).isTrue();
    assertThat(names("ORDERS")).endsWith("jam", "rye");
  }

  private static void removeBy(
      FakeTable table, RowFilter filter, CascadeRule rule, long id, int effect, int cause) {
    BulkChange.Cascade cascade = new BulkChange.Cascade(rule, id, effect, cause, 0);
    table.bulk(new BulkChange(BulkChange.Kind.REMOVE, filter, Map.of(), cascade));
  }

  @Test
  void aNewColumnAwaitsARoundWhereTheSchemasTagsCannotBeRead() throws SQLException {
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    fixture.table("orders", List.of(1, "tea"));
    List<String> refused = new CopyOnWriteArrayList<>();
    fixture.process.watcher =
        sql -> {
          if (sql.contains("GET_DDL('SCHEMA'")) {
            refused.add(sql);
            throw new SQLException("Insufficient privileges", "42501", 3001);
          }
        };
    fixture.applyAll();
    people.add("born", FakeTable.DATE).define();
    assertThat(commitAndStream()).isFalse();
    assertThat(refused).as("once for all views, since it has all tables").hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"merge", "task"})
  void groupsThatOvertakeTheViewsCommitTogether(String method) throws SQLException {
    fixture.restart(
        "apply.with=" + method, "table.own.match=shop.public.orders", "table.own.apply-group=own");
    FakeTable people = fixture.table("people");
    FakeTable orders = fixture.table("orders");
    fixture.applyAll();
    people.snapshot(List.of(1, "Ada"));
    orders.insert(1, "tea");
    assertThat(commitAndStream()).isFalse();

    List<String> transactions = new CopyOnWriteArrayList<>();
    fixture.process.watcher =
        sql -> {
          if (sql.contains("BEGIN TRANSACTION") && sql.contains("_FIRN_SEQ")) {
            transactions.add(sql);
          }
        };
    fixture.applyAll();
    assertThat(transactions).singleElement().asString().contains("\"PEOPLE\"", "\"ORDERS\"");
    assertThat(names("ORDERS")).containsExactly("tea");
    assertThat(fixture.sql("SELECT DISTINCT SOURCE_TIME FROM " + fixture.name + ".FRESHNESS"))
        .hasSize(1);
  }

  @Test
  void aTagOnTheSchemaIsNoticedWithoutAWarehouse() throws SQLException {
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    fixture.applyAll();
    people.insert(2, "Bo");
    commitAndStream();
    fixture.sql("CREATE TAG SECRET");
    fixture.sql("ALTER SCHEMA " + fixture.schema + " SET TAG SECRET = 'yes'");
    long before = TestAccount.standIn().meter().warehouseStatements();
    steps().checkViews();
    assertThat(TestAccount.standIn().meter().warehouseStatements()).isEqualTo(before);
    assertThat(names("PEOPLE")).containsExactly("Ada");

    fixture.capture.commit();
    fixture.tick();
    checkViewsLater();
    assertThat(names("PEOPLE")).as("since it brings no policy").containsExactly("Ada", "Bo");
  }

  @Test
  void checkpointsArePurgedWithoutMergesAndOnceHeartbeatsEnd() throws SQLException {
    fixture.restart("table.all.mode=log");
    FakeTable events = fixture.table("events");
    fixture.applyAll();
    commitAndStream();
    fixture.pass(Duration.ofDays(7));
    events.insert(1, "seen");
    commitAndStream();
    String count = "SELECT COUNT(*) FROM " + fixture.name + ".CHECKPOINTS";
    assertThat(fixture.sql(count)).containsExactly("2");
    fixture.applyAll();
    assertThat(fixture.sql(count)).containsExactly("1");

    fixture.restart(
        "apply.live=false", "snowflake.loader=copy", "table.all.match=shop.public.events");
    fixture.table("people", List.of(1, "Ada"));
    fixture.applyAll();
    assertThat(fixture.sql(count)).containsExactly("0");
  }

  @Test
  void aChangeThatNoViewCanShowHoldsThemAllBackUntilAnEarlyRound() throws SQLException {
    FakeTable people = fixture.table("people", List.of(1, "Ada"), List.of(2, "Bo"));
    FakeTable orders = fixture.table("orders");
    fixture.applyAll();
    orders.insert(1, "tea");
    commitAndStream();
    assertThat(names("ORDERS")).containsExactly("tea");

    people.snapshot(List.of(2, "Bo"));
    orders.insert(2, "jam");
    commitAndStream();
    assertThat(names("ORDERS")).containsExactly("tea");

    fixture.tick();
    assertThat(names("ORDERS")).containsExactly("tea", "jam");
    assertThat(names("PEOPLE")).containsExactly("Bo");

    // Its column must grow first, or the view would fail.
    people.insert(3, "long");
    LongValue value = new LongValue(people.id, 2, people.lastSeq());
    fixture.controlTopic.post(ControlEntry.LONG_VALUES, value.key(), value);
    commitAndStream();
    assertThat(names("PEOPLE")).containsExactly("Bo");
    fixture.pass(Duration.ofSeconds(10));
    fixture.tick();
    assertThat(names("PEOPLE")).containsExactly("Bo", "long");
  }

  @Test
  void aGroupDoesNotOvertakeTheViewsOfAnother() {
    fixture.restart("table.often.match=shop.public.orders", "table.often.apply-interval=10m");
    FakeTable people = fixture.table("people");
    FakeTable orders = fixture.table("orders");
    fixture.applyAll();
    people.insert(1, "Ada");
    orders.insert(1, "tea");
    fixture.capture.commit();
    fixture.pass(Duration.ofMinutes(10));
    fixture.tick();
    assertThat(names("ORDERS")).isEmpty();

    // No checkpoint is streamed, so the wait runs out.
    fixture.pass(Duration.ofMinutes(1));
    fixture.tick();
    fixture.tick();
    assertThat(names("ORDERS")).containsExactly("tea");
    assertThat(names("PEOPLE")).containsExactly("Ada");
  }

  @Test
  void aViewStopsBeforeARecordThatItsLogLacks() throws SQLException {
    FakeTable people = fixture.table("people");
    fixture.applyAll();
    people.insert(1, "Ada");
    commitAndStream();
    people.insert(2, "Bo");
    fixture.loader.skip(people.lastSeq(), 1);
    people.insert(3, "Cy");
    commitAndStream();
    assertThat(names("PEOPLE")).containsExactly("Ada");

    fixture.applyAll();
    long before = TestAccount.standIn().meter().warehouseStatements();
    steps().checkViews();
    steps().refitViews();
    assertThat(TestAccount.standIn().meter().warehouseStatements()).isEqualTo(before);
    assertThat(fixture.rows("SHOW VIEWS LIKE 'LIVE_%' IN SCHEMA " + fixture.name).toString())
        .contains("SEQ > " + fixture.applied(people).watermark());
    assertThat(names("PEOPLE")).containsExactly("Ada", "Bo", "Cy");
  }

  @Test
  void aProtectedTablesViewShowsOnlyTheTable() throws SQLException {
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    fixture.applyAll();
    String isFirn = "IS_ROLE_IN_SESSION('" + fixture.sql("SELECT CURRENT_ROLE()").get(0) + "')";
    fixture.sql("CREATE ROW ACCESS POLICY OWN AS (V VARCHAR) RETURNS BOOLEAN -> " + isFirn);
    people.insert(2, "Bo");
    commitAndStream();
    assertThat(names("PEOPLE")).containsExactly("Ada", "Bo");

    fixture.sql("ALTER TABLE PEOPLE ADD ROW ACCESS POLICY OWN ON (NAME)");
    steps().checkViews();
    assertThat(names("PEOPLE")).containsExactly("Ada");

    fixture.applyAll();
    people.insert(3, "Cy");
    commitAndStream();
    assertThat(names("PEOPLE")).containsExactly("Ada", "Bo");

    fixture.sql("ALTER TABLE PEOPLE DROP ROW ACCESS POLICY OWN");
    fixture.applyAll();
    people.insert(4, "Di");
    commitAndStream();
    assertThat(names("PEOPLE")).containsExactly("Ada", "Bo", "Cy", "Di");

    fixture.sql(
        "CREATE MASKING POLICY HIDE AS (V VARCHAR) RETURNS VARCHAR -> IFF(%s, V, '*')"
            .formatted(isFirn));
    fixture.sql("CREATE TAG SECRET");
    fixture.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME SET TAG SECRET = 'yes'");
    checkViewsLater();
    assertThat(names("PEOPLE")).as("until the tag is known to bring no policy").hasSize(3);
    fixture.capture.commit();
    fixture.tick();
    checkViewsLater();
    assertThat(names("PEOPLE")).hasSize(4);

    // The tag's policy is no part of the table's definition, so a round finds it.
    fixture.sql("ALTER TAG SECRET SET MASKING POLICY HIDE");
    fixture.applyAll();
    people.insert(5, "Ed");
    commitAndStream();
    assertThat(names("PEOPLE")).hasSize(4);

    fixture.sql("DROP VIEW " + live + ".PEOPLE");
    checkViewsLater();
    fixture.tick();
    assertThat(names("PEOPLE")).hasSize(4);
  }

  @Test
  void aViewFollowsARenameThatKeepsTheSnowflakeName() throws SQLException {
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    fixture.applyAll();
    FakeTable renamed = people.renameTo("People");
    fixture.applyAll();
    renamed.insert(2, "Bo");
    commitAndStream();
    assertThat(names("PEOPLE")).containsExactly("Ada", "Bo");
  }

  @Test
  void twoTablesDoNotShareAView() {
    fixture.restart(
        "apply.live-name=" + live + ".{table}",
        "table.other.match=shop.public.staff",
        "table.other.name=" + fixture.name + ".PEOPLE");
    fixture.table("people", List.of(1, "Ada"));
    fixture.applyAll();
    fixture.table("staff", List.of(1, "Bo"));
    fixture.applyAll();
    assertThat(names("PEOPLE")).containsExactly("Ada");
    assertThat(fixture.process.stage.problem()).contains("PEOPLE is taken");
  }

  @Test
  void theGroupsOfASourceWithoutViewsWaitForNone() {
    fixture.restart(
        "table.all.live=false",
        "table.often.match=shop.public.orders",
        "table.often.apply-interval=10m");
    fixture.table("people");
    FakeTable orders = fixture.table("orders");
    fixture.applyAll();
    orders.insert(1, "tea");
    fixture.capture.commit();
    fixture.pass(Duration.ofMinutes(10));
    fixture.tick();
    assertThat(fixture.sql("SELECT NAME FROM ORDERS")).containsExactly("tea");
  }

  @Test
  void viewsFollowTheSettings() throws SQLException {
    fixture.restart("table.log.match=shop.public.events", "table.log.mode=log");
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    FakeTable events = fixture.table("events");
    fixture.sql("CREATE SCHEMA " + live);
    fixture.sql("CREATE TABLE PEOPLE (ID NUMBER)");
    fixture.sql("USE SCHEMA " + fixture.schema);
    fixture.applyAll();
    assertThat(fixture.process.stage.problem()).contains("PEOPLE is taken", "apply.live-name");

    fixture.restart("apply.live-name={schema}_LIVE.{table}_NOW");
    fixture.applyAll();
    assertThat(fixture.process.stage.problem()).isNull();
    people.insert(2, "Bo");
    events.insert(1, "seen");
    fixture.loader.land();
    assertThat(names("EVENTS_NOW")).isEmpty();
    commitAndStream();
    assertThat(names("EVENTS_NOW")).containsExactly("seen");
    assertThat(names("PEOPLE_NOW")).containsExactly("Ada", "Bo");

    fixture.sql("DROP VIEW " + live + ".PEOPLE_NOW");
    steps().checkViews();
    fixture.applyAll();
    assertThat(names("PEOPLE_NOW")).containsExactly("Ada", "Bo");

    fixture.restart("apply.live=false");
    fixture.applyAll();
    assertThatThrownBy(() -> names("PEOPLE_NOW")).hasStackTraceContaining("does not exist");
  }

  @ParameterizedTest
  @CsvSource({
    "snowflake.loader=copy, snowflake.loader = streaming",
    "apply.live-name={schema}.{table}, differs from the table's own"
  })
  void settingsThatCannotWorkAreRefused(String setting, String fix) {
    assertThatThrownBy(() -> fixture.settings(setting)).hasMessageContaining(fix);
  }

  @Test
  void freshnessMovesOnWhileTheSourceIsQuiet() throws SQLException {
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    fixture.applyAll();
    fixture.sql(
        "CREATE OR REPLACE VIEW %s.FRESHNESS COMMENT = 'The source time at which each table stands, format 1' AS SELECT 1 AS N"
            .formatted(fixture.name));
    fixture.restart();
    String times =
        "SELECT SOURCE_TIME = %1$s::TIMESTAMP_TZ, LIVE_TIME = %1$s::TIMESTAMP_TZ, HEARTBEAT_AT = %2$s::TIMESTAMP_TZ FROM %3$s.FRESHNESS";

    people.insert(2, "Bo");
    String time = Sql.text(fixture.capture.commit().sourceTime().toString());
    streamCheckpoint();
    assertThat(fixture.sql(times.formatted(time, Sql.text("" + fixture.now()), fixture.name)))
        .containsExactly("FALSE TRUE TRUE");

    fixture.applyAll();
    time = Sql.text(fixture.capture.commit().sourceTime().toString());
    fixture.pass(Duration.ofMinutes(1));
    fixture.tick();
    streamCheckpoint();
    assertThat(fixture.sql(times.formatted(time, Sql.text("" + fixture.now()), fixture.name)))
        .containsExactly("TRUE TRUE TRUE");
  }

  private LiveSteps steps() {
    return (LiveSteps) fixture.process.stage.beans().get("live-" + FakeCapture.SOURCE);
  }

  private void checkViewsLater() throws SQLException {
    fixture.pass(Duration.ofSeconds(30));
    steps().checkViews();
  }

  /** Whether the views have come to the new checkpoint. */
  private boolean commitAndStream() throws SQLException {
    long seq = fixture.capture.commit().seq();
    steps().refitViews();
    streamCheckpoint();
    return fixture
        .sql("SELECT MAX(SEQ) FROM %s.CHECKPOINTS".formatted(fixture.name))
        .contains("" + seq);
  }

  /** Does what the load route and the live route do. */
  private void streamCheckpoint() throws SQLException {
    fixture.loader.land();
    fixture.pass(Duration.ofSeconds(1));
    Exchange exchange = new DefaultExchange(CAMEL);
    if (steps().hasNews(exchange)) {
      Append append = (Append) exchange.getProperty(LiveSteps.ROW);
      String row = new String(append.rows().get(0).json(), StandardCharsets.UTF_8);
      fixture.sql(
          """
          INSERT INTO %s SELECT R:SOURCE::VARCHAR, R:POSTED_AT::VARCHAR::TIMESTAMP_TZ, R:SEQ::NUMBER,
            R:SOURCE_TIME::VARCHAR::TIMESTAMP_TZ, R:RECORDS, R:TABLE_TIMES FROM (SELECT PARSE_JSON(%s) AS R)"""
              .formatted(append.table(), Sql.text(row)));
    }
  }

  private List<String> names(String view) {
    return fixture.sql("SELECT NAME FROM %s.%s ORDER BY ID".formatted(live, view));
  }

  private List<String> everything(String schema) {
    return Stream.of("KEYED", "KEYLESS")
        .flatMap(
            table -> {
              List<String> columns =
                  fixture.rows("DESCRIBE TABLE " + schema + "." + table).stream()
                      .map(row -> row.get(0))
                      .filter(column -> !column.equals("_FIRN_APPLIED_AT"))
                      .toList();
              String query = "SELECT %s FROM %s.%s";
              return fixture
                  .sql(query.formatted(Sql.list(columns, Sql::name), schema, table))
                  .stream();
            })
        .toList();
  }
}
