package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.ValueType;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.Target;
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

  private final Rig rig = new Rig();

  @AfterEach
  void close() throws SQLException {
    rig.close();
  }

  private String describe(String column, int property) {
    return rig.rows("DESCRIBE TABLE PEOPLE").stream()
        .filter(row -> row.get(0).equals(column))
        .findFirst()
        .orElseThrow()
        .get(property);
  }

  @Test
  void aSchemasCollationDoesNotReachTheTable() {
    for (String schema : List.of(rig.name, rig.schema)) {
      rig.sql("CREATE OR REPLACE SCHEMA " + schema + " DEFAULT_DDL_COLLATION = 'en-ci'");
    }
    people();
    assertThat(describe("NAME", TYPE)).doesNotContain("COLLATE");
  }

  private FakeTable people() {
    FakeTable people = rig.table("people", List.of(1, "7"));
    rig.applyAll();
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
    rig.applyAll();
    people.retype("price", ValueType.decimal(9, 2)).rename("born", "since").drop("name").define();
    rig.applyAll();

    assertThat(rig.sql("SELECT ID, NAME, PRICE, _FIRN_OVERFLOW:SINCE::VARCHAR FROM PEOPLE"))
        .containsExactly("1 7 1.50 infinity");
    assertThat(describe("PRICE", TYPE)).isEqualTo("NUMBER(9,2)");
    assertThat(describe("NAME", COMMENT)).contains("Dropped");
    assertThat(rig.applied(people).columns()).containsOnlyKeys("id", "price", "since");
  }

  @Test
  void aRuleDropsColumns() {
    rig.restart("table.all.dropped-columns=drop");
    people().drop("name").define();
    rig.applyAll();

    assertThat(rig.columns("PEOPLE")).containsExactly("ID");
  }

  @Test
  void aRetypeNeverShowsAnEmptyTableAndKeepsTags() {
    FakeTable people = people();
    rig.sql("CREATE TAG PII");
    rig.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME SET TAG PII = 'yes'");
    Set<String> counts = new HashSet<>();
    rig.applier.watcher = sql -> counts.addAll(rig.sql("SELECT COUNT(*) FROM PEOPLE"));

    people.retype("name", INTEGER).define().snapshot(List.of(1, 7));
    rig.applyAll();

    assertThat(counts).containsExactly("1");
    assertThat(rig.sql("SELECT NAME + 1, NAME_OLD FROM PEOPLE")).containsExactly("8 7");
    assertThat(
            rig.sql(
                "SELECT COLUMN_NAME FROM TABLE(INFORMATION_SCHEMA.TAG_REFERENCES_ALL_COLUMNS('PEOPLE', 'table'))"))
        .contains("NAME");
  }

  @Test
  void aMaskedColumnIsNeverReplacedByAnUnmaskedOne() {
    FakeTable people = people();
    rig.sql("CREATE MASKING POLICY TEXTS AS (V VARCHAR) RETURNS VARCHAR -> V");
    rig.sql("CREATE MASKING POLICY NUMBERS AS (V NUMBER) RETURNS NUMBER -> V");
    rig.sql("ALTER TABLE PEOPLE ALTER COLUMN NAME SET MASKING POLICY TEXTS");
    people.retype("name", INTEGER).define().snapshot(List.of(1, 7));
    rig.apply();

    String staged = rig.columns("PEOPLE").get(2);
    assertThat(rig.applied(people).held()).contains("masking policy", staged);
    assertThat(rig.sql("SELECT " + staged + " FROM PEOPLE")).containsExactly("null");

    rig.sql("ALTER TABLE PEOPLE ALTER COLUMN " + staged + " SET MASKING POLICY NUMBERS");
    rig.resume(people);
    rig.applyAll();
    assertThat(describe("NAME", POLICY)).endsWith("NUMBERS");
  }

  @Test
  void aChangedKeyIsDeclaredAndFollowed() {
    FakeTable people = rig.table("people", List.of(1, "Ada"), List.of(2, "Ada"));
    rig.applyAll();
    assertThat(describe("ID", PRIMARY_KEY)).isEqualTo("Y");

    people.delete(2);
    people.key("name").define().snapshot(List.of(1, "Ada"));
    people.update(3, "Ada");
    rig.applyAll();

    assertThat(rig.sql("SELECT ID, NAME FROM PEOPLE")).containsExactly("3 Ada");
    assertThat(List.of(describe("ID", PRIMARY_KEY), describe("NAME", PRIMARY_KEY)))
        .containsExactly("N", "Y");
  }

  /** One table is made, and another has two columns swapped, one retyped and one dropped. */
  @Test
  void aKillAtAnyStatementIsRecovered() {
    rig.restart("table.all.dropped-columns=drop");
    FakeTable table =
        rig.capture
            .table("t")
            .add("id", INTEGER)
            .add("a", TEXT)
            .add("b", TEXT)
            .add("c", TEXT)
            .add("d", TEXT)
            .key("id")
            .define();
    table.snapshot(List.of(1, "a", "b", "3", "d"));
    rig.applyAll();
    table
        .rename("a", "x")
        .rename("b", "a")
        .rename("x", "b")
        .retype("c", INTEGER)
        .drop("d")
        .add("e", TEXT)
        .define();
    table.beginSnapshot(Phase.LOADING);
    table.read(1, "a", "b", 3, "e");
    table.endSnapshot();
    rig.table("people", List.of(1, "Ada"));
    Checkpoint target = rig.capture.urge();

    // Each process gets one statement further: it dies right after the first that none has run.
    Set<String> done = new HashSet<>();
    int kills = 0;
    for (; !rig.hasReached(target); kills++) {
      assertThat(kills).isLessThan(60);
      rig.restart();
      AtomicBoolean advanced = new AtomicBoolean();

      rig.applier.dieAt(
          sql -> {
            String step = sql.replaceAll("', \\d+, |\"at\":\"[^\"]*\"", "");
            boolean writes = sql.matches("(?s)(ALTER TABLE|CREATE TABLE \"|EXECUTE).*");
            return advanced.getAndSet(writes && done.add(step));
          });
      rig.tick();
    }

    assertThat(kills).isGreaterThan(8);
    rig.restart();
    rig.applyAll();
    assertThat(rig.columns("T")).containsExactlyInAnyOrder("ID", "A", "B", "C", "E");
    assertThat(rig.sql("SELECT A, B, C + 1, E FROM T")).containsExactly("b a 4 e");
    assertThat(rig.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");
  }

  @Test
  void anyNameStaysAName() {
    FakeTable odd = rig.capture.table("a.\"b\" é'\\");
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
    rig.applyAll();
    odd.update(row);
    rig.applyAll();

    Target target = Target.of(rig.applied(odd).target());
    assertThat(target.name()).isEqualTo("A.\"B\" É'\\");
    assertThat(rig.applied(odd).columns().values())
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
            rig.sql(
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
    rig.sql("CREATE DATABASE " + rig.name);
    rig.restart(
        "table.all.name=" + rig.name + ".MOVED.{source}_{table}", "table.all.letter-case=source");
    rig.applyAll();

    assertThat(rig.sql("SELECT \"name\" FROM " + rig.name + ".MOVED.\"shop_people\""))
        .containsExactly("7");
    assertThat(rig.applied(people).target()).endsWith("shop_people");
    assertThat(rig.sql("SHOW TABLES IN SCHEMA " + rig.account.database() + "." + rig.schema))
        .isEmpty();
  }

  @Test
  void theLaterOfTwoTablesWithOneNameIsHeld() {
    rig.table("people", List.of(1, "Ada"));
    FakeTable later = rig.table("People", List.of(2, "Bo"));
    rig.apply();
    assertThat(rig.applied(later).held()).contains("taken by shop.public.people", "table.all.name");
    rig.restart();
    rig.apply();
    assertThat(rig.applied(later).held()).contains("taken by shop.public.people");

    rig.restart("table.all.letter-case=source");
    rig.applyAll();
    assertThat(
            rig.sql(
                "SELECT \"name\" FROM \"people\" UNION ALL SELECT \"name\" FROM \"People\" ORDER BY 1"))
        .containsExactly("Ada", "Bo");
  }

  @Test
  void anotherPipelinesTableIsLeftAlone() throws SQLException {
    people();
    try (Rig other = new Rig("snowflake.table-name=" + rig.schema + ".{table}")) {
      FakeTable rival = other.table("people", List.of(2, "Bo"));
      other.apply();
      assertThat(other.applied(rival).held()).contains("in the pipeline " + rig.name);
    }
    assertThat(rig.sql("SELECT ID FROM PEOPLE")).containsExactly("1");
  }

  @Test
  void aTableMadeBeforehandIsUsedWithItsExtraColumns() {
    rig.sql("CREATE TABLE PEOPLE (NOTE VARCHAR DEFAULT 'mine', ID INT, NAME VARCHAR(20))");
    rig.sql("INSERT INTO PEOPLE (ID, NAME) VALUES (1, 'twin'), (1, 'twin'), (9, 'stale')");
    people();

    assertThat(rig.sql("SELECT NOTE, ID, NAME FROM PEOPLE")).containsExactly("mine 1 7");
  }

  @Test
  void aTableMadeBeforehandIsRefusedWithTheDifference() {
    rig.sql("CREATE TABLE PEOPLE (ID VARCHAR, OWNER VARCHAR NOT NULL)");
    FakeTable people = rig.table("people", List.of(1, "Ada"));
    rig.apply();
    assertThat(rig.applied(people).held())
        .contains("must be NUMBER(38,0)", "OWNER is NOT NULL", "it lacks NAME VARCHAR");
    assertThat(rig.rows("DESCRIBE TABLE PEOPLE")).hasSize(2);

    rig.sql("DROP TABLE PEOPLE");
    rig.resume(people);
    rig.tick();
    assertThat(rig.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");
  }

  @Test
  void aColumnDroppedByHandComesBackWithASnapshot() {
    FakeTable people = people();
    rig.sql("ALTER TABLE PEOPLE DROP COLUMN NAME");
    people.insert(2, "Bo");
    rig.apply();
    rig.apply();
    assertThat(rig.applied(people).held()).contains("has lost NAME", "firn snapshot");

    people.snapshot(List.of(1, "7"), List.of(2, "Bo"));
    rig.applyAll();
    assertThat(rig.sql("SELECT NAME FROM PEOPLE ORDER BY ID")).containsExactly("7", "Bo");
  }

  @Test
  void aRuleHoldsATableAtEachSchemaChangeUntilItIsResumed() {
    rig.restart("table.all.on-schema-change=hold");
    FakeTable people = people();
    rig.resume(people);
    rig.tick();

    for (String column : List.of("B", "C")) {
      people.add(column, TEXT).define();
      rig.apply();
      rig.restart();
      rig.apply();
      assertThat(rig.applied(people).held())
          .contains("table.all.on-schema-change", "`firn resume shop.public.people`");
      assertThat(rig.columns("PEOPLE")).doesNotContain(column);

      rig.resume(people);
      rig.tick();
      assertThat(rig.applied(people).held()).isNull();
      assertThat(rig.columns("PEOPLE")).contains(column);
    }
  }
}
