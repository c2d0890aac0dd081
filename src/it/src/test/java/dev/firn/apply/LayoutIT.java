package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LayoutIT {

  private static final int TYPE = 1;
  private static final int PRIMARY_KEY = 5;
  private static final int COMMENT = 9;
  private static final int POLICY = 10;

  private final ApplyFixture fixture = new ApplyFixture();

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  private String describe(String column, int property) {
    return fixture.rows("DESCRIBE TABLE PEOPLE").stream()
        .filter(row -> row.get(0).equals(column))
        .findFirst()
        .orElseThrow()
        .get(property);
  }

  @Test
  void aSchemasCollationDoesNotReachTheTable() {
    for (String schema : List.of(fixture.name, fixture.schema)) {
      fixture.sql("CREATE OR REPLACE SCHEMA " + schema + " DEFAULT_DDL_COLLATION = 'en-ci'");
    }
    people();
    assertThat(describe("NAME", TYPE)).doesNotContain("COLLATE");
  }

  private FakeTable people() {
    FakeTable people = fixture.table("people", List.of(1, "7"));
    fixture.applyAll();
    return people;
  }

  @Test
  void columnsAreAddedRenamedWidenedAndMarkedInPlace() {
    FakeTable people = people();
    people
        .add("price", ValueType.decimal(5, 2))
        .add("born", DATE)
        .define()
        .update(1, "7", "1.50", "infinity");
    fixture.applyAll();
    people.retype("price", ValueType.decimal(9, 2)).rename("born", "since").drop("name").define();
    fixture.applyAll();

    assertThat(fixture.sql("SELECT ID, NAME, PRICE, _FIRN_OVERFLOW:SINCE::VARCHAR FROM PEOPLE"))
        .containsExactly("1 7 1.50 infinity");
    assertThat(describe("PRICE", TYPE)).isEqualTo("NUMBER(9,2)");
    assertThat(describe("NAME", COMMENT)).contains("Dropped");
    assertThat(fixture.applied(people).columns()).containsOnlyKeys("id", "price", "since");
  }

  @Test
  void aRuleDropsColumns() {
    fixture.restart("table.all.dropped-columns=drop");
    people().drop("name").define();
    fixture.applyAll();

    assertThat(fixture.columns("PEOPLE")).containsExactly("ID");
  }

  @Test
  void aRetypeNeverShowsAnEmptyTableAndKeepsTags() {
    FakeTable people = people();
    fixture.sql("CREATE TAG PII");
    fixture.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME SET TAG PII = 'yes'");
    Set<String> counts = new HashSet<>();
    fixture.process.watcher = sql -> counts.addAll(fixture.sql("SELECT COUNT(*) FROM PEOPLE"));

    people.retype("name", INTEGER).define().snapshot(List.of(1, 7));
    fixture.applyAll();

    assertThat(counts).containsExactly("1");
    assertThat(fixture.sql("SELECT NAME + 1, NAME_OLD FROM PEOPLE")).containsExactly("8 7");
    assertThat(
            fixture.sql(
                "SELECT COLUMN_NAME FROM TABLE(INFORMATION_SCHEMA.TAG_REFERENCES_ALL_COLUMNS('PEOPLE', 'table'))"))
        .contains("NAME");
  }

  @Test
  void aMaskedColumnIsNeverReplacedByAnUnmaskedOne() {
    FakeTable people = people();
    fixture.sql("CREATE MASKING POLICY TEXTS AS (V VARCHAR) RETURNS VARCHAR -> V");
    fixture.sql("CREATE MASKING POLICY NUMBERS AS (V NUMBER) RETURNS NUMBER -> V");
    fixture.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME SET MASKING POLICY TEXTS");
    people.retype("name", INTEGER).define().snapshot(List.of(1, 7));
    fixture.apply();

    String staged = fixture.columns("PEOPLE").get(2);
    assertThat(fixture.applied(people).held()).contains("masking policy", staged);
    assertThat(fixture.sql("SELECT " + staged + " FROM PEOPLE")).containsExactly("null");

    fixture.sql("ALTER TABLE PEOPLE ALTER COLUMN " + staged + " SET MASKING POLICY NUMBERS");
    fixture.resume(people);
    fixture.applyAll();
    assertThat(describe("NAME", POLICY)).endsWith("NUMBERS");
  }

  @Test
  void aChangedKeyIsDeclaredAndFollowed() {
    FakeTable people = fixture.table("people", List.of(1, "Ada"), List.of(2, "Ada"));
    fixture.applyAll();
    assertThat(describe("ID", PRIMARY_KEY)).isEqualTo("Y");

    people.delete(2);
    people.key("name").define().snapshot(List.of(1, "Ada"));
    people.update(3, "Ada");
    fixture.applyAll();

    assertThat(fixture.sql("SELECT ID, NAME FROM PEOPLE")).containsExactly("3 Ada");
    assertThat(List.of(describe("ID", PRIMARY_KEY), describe("NAME", PRIMARY_KEY)))
        .containsExactly("N", "Y");
  }

  /** One table is made, and another has two columns swapped, one retyped and one dropped. */
  @Test
  void aKillAtAnyStatementIsRecovered() {
    fixture.restart("table.all.dropped-columns=drop");
    FakeTable table =
        fixture
            .capture
            .table("t")
            .add("id", INTEGER)
            .add("a", TEXT)
            .add("b", TEXT)
            .add("c", TEXT)
            .add("d", TEXT)
            .key("id")
            .define();
    table.snapshot(List.of(1, "a", "b", "3", "d"));
    fixture.applyAll();
    table
        .rename("a", "x")
        .rename("b", "a")
        .rename("x", "b")
        .retype("c", INTEGER)
        .drop("d")
        .add("e", TEXT)
        .define();
    table.beginSnapshot(CapturePhase.LOADING);
    table.read(1, "a", "b", 3, "e");
    table.endSnapshot();
    fixture.table("people", List.of(1, "Ada"));
    Checkpoint target = fixture.capture.urge();

    // Each process gets one statement further: it dies right after the first that none has run.
    Set<String> done = new HashSet<>();
    int kills = 0;
    for (; !fixture.hasReached(target); kills++) {
      assertThat(kills).isLessThan(60);
      fixture.restart();
      AtomicBoolean advanced = new AtomicBoolean();

      fixture.process.dieAt(
          sql -> {
            // Without revisions, times and the random source of the proof of ASYNC.
            String step = sql.replaceAll("', \\d+, |\"at\":\"[^\"]*\"|'\\*[-0-9a-f]{36}'", "");
            boolean writes = sql.matches("(?s)(ALTER TABLE|CREATE TABLE \"|EXECUTE).*");
            return advanced.getAndSet(writes && done.add(step));
          });
      fixture.tick();
    }

    assertThat(kills).isGreaterThan(8);
    fixture.restart();
    fixture.applyAll();
    assertThat(fixture.columns("T")).containsExactlyInAnyOrder("ID", "A", "B", "C", "E");
    assertThat(fixture.sql("SELECT A, B, C + 1, E FROM T")).containsExactly("b a 4 e");
    assertThat(fixture.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");
  }

  @Test
  void anyNameStaysAName() {
    FakeTable odd = fixture.capture.table("a.\"b\" é'\\");
    List.of(
            "order date",
            "Order Date",
            "current_date",
            "current_role",
            "_firn_seq",
            "x\"; DROP --",
            "seq",
            "it's\\")
        .forEach(name -> odd.add(name, DATE));
    odd.key("order date").define();
    Object[] row = Collections.nCopies(8, "infinity").toArray();
    odd.insert(row);
    fixture.applyAll();
    odd.update(row);
    fixture.applyAll();

    QualifiedName target = QualifiedName.of(fixture.applied(odd).target());
    assertThat(target.name()).isEqualTo("A.\"B\" É'\\");
    assertThat(fixture.applied(odd).columns().values())
        .containsExactly(
            "ORDER DATE",
            "ORDER DATE_2",
            "_CURRENT_DATE",
            "_CURRENT_ROLE",
            "_FIRN_SEQ_2",
            "X\"; DROP --",
            "SEQ",
            "IT'S\\");
    assertThat(
            fixture.sql(
                "SELECT GET(_FIRN_OVERFLOW, "
                    + Sql.text("IT'S\\")
                    + ")::VARCHAR FROM "
                    + target.sql()))
        .containsExactly("infinity");
  }

  @Test
  void aChangedNameOrLetterCaseRenamesTheTable() {
    // A live role is not asked to make databases.
    TestAccount.standIn();
    FakeTable people = people();
    fixture.sql("CREATE DATABASE " + fixture.name);
    fixture.restart(
        "table.all.name=" + fixture.name + ".MOVED.{source}_{table}",
        "table.all.letter-case=source");
    fixture.applyAll();

    assertThat(fixture.sql("SELECT \"name\" FROM " + fixture.name + ".MOVED.\"shop_people\""))
        .containsExactly("7");
    assertThat(fixture.applied(people).target()).endsWith("shop_people");
    assertThat(
            fixture.sql(
                "SHOW TABLES IN SCHEMA " + fixture.account.database() + "." + fixture.schema))
        .isEmpty();
  }

  @Test
  void theLaterOfTwoTablesWithOneNameIsHeld() {
    fixture.table("people", List.of(1, "Ada"));
    FakeTable later = fixture.table("People", List.of(2, "Bo"));
    fixture.apply();
    assertThat(fixture.applied(later).held())
        .contains("taken by shop.public.people", "table.all.name");
    fixture.restart();
    fixture.apply();
    assertThat(fixture.applied(later).held()).contains("taken by shop.public.people");

    fixture.restart("table.all.letter-case=source");
    fixture.applyAll();
    assertThat(
            fixture.sql(
                "SELECT \"name\" FROM \"people\" UNION ALL SELECT \"name\" FROM \"People\" ORDER BY 1"))
        .containsExactly("Ada", "Bo");
  }

  @Test
  void anotherPipelinesTableIsLeftAlone() throws SQLException {
    people();
    try (ApplyFixture other =
        new ApplyFixture("snowflake.table-name=" + fixture.schema + ".{table}")) {
      FakeTable rival = other.table("people", List.of(2, "Bo"));
      other.apply();
      assertThat(other.applied(rival).held()).contains("in the pipeline " + fixture.name);
    }
    assertThat(fixture.sql("SELECT ID FROM PEOPLE")).containsExactly("1");
  }

  @Test
  void aTableMadeBeforehandIsUsedWithItsExtraColumns() {
    fixture.sql("CREATE TABLE PEOPLE (NOTE VARCHAR DEFAULT 'mine', ID INT, NAME VARCHAR(20))");
    fixture.sql("INSERT INTO PEOPLE (ID, NAME) VALUES (1, 'twin'), (1, 'twin'), (9, 'stale')");
    people();

    assertThat(fixture.sql("SELECT NOTE, ID, NAME FROM PEOPLE")).containsExactly("mine 1 7");
  }

  @Test
  void aTableMadeBeforehandIsRefusedWithTheDifference() {
    fixture.sql("CREATE TABLE PEOPLE (ID VARCHAR, OWNER VARCHAR NOT NULL)");
    FakeTable people = fixture.table("people", List.of(1, "Ada"));
    fixture.apply();
    assertThat(fixture.applied(people).held())
        .contains("must be NUMBER(38,0)", "OWNER is NOT NULL", "it lacks NAME VARCHAR");
    assertThat(fixture.rows("DESCRIBE TABLE PEOPLE")).hasSize(2);

    fixture.sql("DROP TABLE PEOPLE");
    fixture.resume(people);
    fixture.tick();
    assertThat(fixture.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");
  }

  @Test
  void aColumnDroppedByHandComesBackWithASnapshot() {
    FakeTable people = people();
    fixture.sql("ALTER TABLE PEOPLE DROP COLUMN NAME");
    people.insert(2, "Bo");
    fixture.apply();
    fixture.apply();
    assertThat(fixture.applied(people).held()).contains("has lost NAME", "firn snapshot");

    people.snapshot(List.of(1, "7"), List.of(2, "Bo"));
    fixture.applyAll();
    assertThat(fixture.sql("SELECT NAME FROM PEOPLE ORDER BY ID")).containsExactly("7", "Bo");
  }

  @Test
  void aRuleHoldsATableAtEachSchemaChangeUntilItIsResumed() {
    fixture.restart("table.all.on-schema-change=hold");
    FakeTable people = people();
    fixture.resume(people);
    fixture.tick();

    for (String column : List.of("B", "C")) {
      people.add(column, TEXT).define();
      fixture.apply();
      fixture.restart();
      fixture.apply();
      assertThat(fixture.applied(people).held())
          .contains("table.all.on-schema-change", "`firn resume shop.public.people`");
      assertThat(fixture.columns("PEOPLE")).doesNotContain(column);

      fixture.resume(people);
      fixture.tick();
      assertThat(fixture.applied(people).held()).isNull();
      assertThat(fixture.columns("PEOPLE")).contains(column);
    }
  }
}
