package dev.firn.apply.writer;

import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static dev.firn.apply.FakeTable.UNCHANGED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.ApplyFixture;
import dev.firn.apply.FakeTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.Checkpoint;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Masking and row access policies, which also apply to Firn's role. */
class PolicyGuardsIT {
  private static final String PEOPLE = "SELECT ID, NAME, AGE FROM PEOPLE ORDER BY ID, AGE";
  private static final String MASK_NAME =
      "ALTER TABLE PEOPLE ALTER COLUMN NAME SET MASKING POLICY HIDE";

  private final ApplyFixture fixture = new ApplyFixture();
  private final FakeTable people =
      fixture
          .capture
          .table("people")
          .add("id", INTEGER)
          .add("name", TEXT)
          .add("age", INTEGER)
          .key("id")
          .define()
          .snapshot(List.of(1, "Ada", 30), List.of(2, "Bo", 40));
  private final FakeTable orders = fixture.table("orders");

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  private void start(String... settings) {
    fixture.restart(settings);
    fixture.applyAll();
    fixture.sql("CREATE MASKING POLICY HIDE AS (V VARCHAR) RETURNS VARCHAR -> '***'");
  }

  private String isFirn() {
    return "IS_ROLE_IN_SESSION('" + fixture.sql("SELECT CURRENT_ROLE()").get(0) + "')";
  }

  private void exemptFirn() {
    fixture.sql("ALTER MASKING POLICY HIDE SET BODY -> IFF(" + isFirn() + ", V, '***')");
    fixture.resume(people);
    fixture.applyAll();
  }

  /** At the last moment before the next transaction, when Firn has had all its looks. */
  private void justBeforeTheMerge(String... statements) {
    AtomicBoolean done = new AtomicBoolean();
    fixture.process.watcher =
        sql -> {
          if (sql.contains("BEGIN TRANSACTION") && !done.getAndSet(true)) {
            List.of(statements).forEach(fixture::sql);
          }
        };
  }

  private void assertOnlyPeopleIsHeld(String... words) {
    orders.insert(1, "tea");
    fixture.apply();
    assertThat(fixture.applied(people).held()).contains(words).contains("IS_ROLE_IN_SESSION");
    assertThat(fixture.applied(orders).held()).isNull();
    assertThat(fixture.sql("SELECT COUNT(*) FROM ORDERS")).containsExactly("1");
  }

  @ParameterizedTest
  @CsvSource({"merge,replica", "merge,soft-delete", "merge,history", "task,replica"})
  void aMaskIsNeverWrittenOverAValue(String method, String mode) {
    start("apply.with=" + method, "table.all.mode=" + mode);
    justBeforeTheMerge(MASK_NAME);
    people.update(1, UNCHANGED, 31);

    assertOnlyPeopleIsHeld("masking policy", ".HIDE on NAME");

    exemptFirn();
    assertThat(fixture.sql(PEOPLE)).contains("1 Ada 31").hasSize(mode.equals("history") ? 3 : 2);
  }

  @Test
  void aMaskThatStopsExemptingFirnIsCaughtInTheTransaction() {
    start();
    fixture.sql(MASK_NAME);
    exemptFirn();
    people.update(1, UNCHANGED, 31);
    fixture.applyAll();
    justBeforeTheMerge("ALTER MASKING POLICY HIDE SET BODY -> REGEXP_REPLACE(V, '[a-z]', '*')");
    people.update(1, UNCHANGED, 32);

    assertOnlyPeopleIsHeld("HIDE");

    exemptFirn();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada 32", "2 Bo 40");
  }

  @Test
  void aMaskOfOnlySomeValuesShowsInTheRowsThatWereWritten() {
    start();
    fixture.sql("ALTER MASKING POLICY HIDE SET BODY -> IFF(V = 'Ada', '***', V)");
    fixture.sql(MASK_NAME);
    people.update(1, "Ada", 31);

    assertOnlyPeopleIsHeld("HIDE");
  }

  @Test
  void aKeyThatATagMasksLosesNoDelete() {
    start();
    fixture.sql("CREATE MASKING POLICY ZERO AS (V NUMBER) RETURNS NUMBER -> 0");
    fixture.sql("CREATE TAG PII");
    fixture.sql("ALTER TAG PII SET MASKING POLICY ZERO");
    justBeforeTheMerge("ALTER TABLE PEOPLE ALTER COLUMN ID SET TAG PII = 'yes'");
    people.delete(2);

    assertOnlyPeopleIsHeld(".ZERO on ID", "tag PII");

    fixture.sql("ALTER TAG PII UNSET MASKING POLICY ZERO");
    fixture.resume(people);
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada 30");
  }

  @ParameterizedTest
  @ValueSource(strings = {"FALSE", "A <> 30"})
  void aHiddenRowIsNotDoubled(String visible) {
    start();
    fixture.sql("CREATE ROW ACCESS POLICY FEW AS (A NUMBER) RETURNS BOOLEAN -> " + visible);
    justBeforeTheMerge("ALTER TABLE PEOPLE ADD ROW ACCESS POLICY FEW ON (AGE)");
    people.update(1, "Ada", 31);

    assertOnlyPeopleIsHeld("row access policy", "FEW");

    fixture.sql("ALTER ROW ACCESS POLICY FEW SET BODY -> " + isFirn());
    fixture.resume(people);
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada 31", "2 Bo 40");
  }

  @ParameterizedTest
  @ValueSource(strings = {"merge", "dynamic-table"})
  void aMaskedLogIsNotApplied(String method) {
    start("apply.with=" + method);
    fixture.sql("CREATE MASKING POLICY CELLS AS (V VARIANT) RETURNS VARIANT -> PARSE_JSON('{}')");
    fixture.sql(
        "ALTER TABLE " + fixture.log(people) + " ALTER COLUMN DATA SET MASKING POLICY CELLS");
    people.update(1, "Ada", 31);

    assertOnlyPeopleIsHeld("CELLS on DATA");

    fixture.sql(
        "ALTER MASKING POLICY CELLS SET BODY -> IFF(" + isFirn() + ", V, PARSE_JSON('{}'))");
    fixture.resume(people);
    fixture.applyAll();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada 31", "2 Bo 40");
  }

  @Test
  void hiddenRecordsAreNotTakenForLostOnes() {
    start();
    fixture.sql("CREATE ROW ACCESS POLICY FEW AS (S NUMBER) RETURNS BOOLEAN -> FALSE");
    fixture.sql("ALTER TABLE " + fixture.log(people) + " ADD ROW ACCESS POLICY FEW ON (SEQ)");
    people.update(1, "Ada", 31);

    assertOnlyPeopleIsHeld("FEW");
    assertThat(fixture.controlTopic.read(ControlEntry.REWINDS)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"SOURCE", "DETAIL"})
  void maskedWatermarksStopTheSource(String column) {
    start();
    fixture.sql(
        "ALTER TABLE %s.APPLY_STATE ALTER COLUMN %s SET MASKING POLICY %s.HIDE"
            .formatted(fixture.name, column, fixture.schema));
    fixture.restart();
    people.update(1, "Ada", 31);
    Checkpoint checkpoint = fixture.capture.urge();
    fixture.tick();

    assertThat(fixture.process.stage.problem()).contains("APPLY_STATE", "HIDE on " + column);
    assertThat(fixture.hasReached(checkpoint)).isFalse();

    exemptFirn();
    assertThat(fixture.sql(PEOPLE)).containsExactly("1 Ada 31", "2 Bo 40");
  }

  /** Snowflake's listing fails for an owner without rights on them, and is empty for others. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPolicyThatFirnsRoleMayNotListIsGuardedAgainstToo(boolean ownsTheTable) throws SQLException {
    String role = fixture.name.toUpperCase(Locale.ROOT);
    fixture.sql("CREATE ROLE " + role);
    fixture.sql(
        "GRANT ROLE %s TO USER %s".formatted(role, fixture.sql("SELECT CURRENT_USER()").get(0)));
    fixture.sql(
        "GRANT USAGE, CREATE SCHEMA ON DATABASE %s TO ROLE %s"
            .formatted(fixture.account.database(), role));
    fixture.sql(
        "GRANT USAGE ON WAREHOUSE %s TO ROLE %s".formatted(fixture.account.warehouse(), role));
    fixture.sql("CREATE MASKING POLICY HIDE AS (V VARCHAR) RETURNS VARCHAR -> '***'");
    try (ApplyFixture lowly = new ApplyFixture("snowflake.role=" + role)) {
      FakeTable users = lowly.table("users", List.of(1, "Ada"));
      lowly.applyAll();
      if (!ownsTheTable) {
        fixture.sql(
            "GRANT OWNERSHIP ON TABLE %s.USERS TO ROLE %s"
                .formatted(lowly.schema, fixture.sql("SELECT CURRENT_ROLE()").get(0)));
        fixture.sql("GRANT ALL ON TABLE %s.USERS TO ROLE %s".formatted(lowly.schema, role));
        fixture.sql("GRANT APPLY ON MASKING POLICY HIDE TO ROLE " + role);
      }
      fixture.sql(
          "ALTER TABLE %s.USERS ALTER COLUMN NAME SET MASKING POLICY HIDE".formatted(lowly.schema));
      users.update(1, UNCHANGED);
      lowly.apply();
      assertThat(lowly.applied(users).held())
          .contains("HIDE on NAME", "IS_ROLE_IN_SESSION('" + role);

      fixture.sql(
          "ALTER MASKING POLICY HIDE SET BODY -> IFF(IS_ROLE_IN_SESSION('%s'), V, '***')"
              .formatted(role));
      lowly.resume(users);
      lowly.applyAll();
      assertThat(lowly.sql("SELECT NAME, _FIRN_OP FROM USERS")).containsExactly("Ada u");
    } finally {
      fixture.sql("DROP ROLE " + role);
    }
  }

  @Test
  void aViewIsReplacedUnderAPolicyOfItsSchema() {
    start("table.all.mode=log");
    fixture.sql("CREATE TAG PII");
    fixture.sql("ALTER TAG PII SET MASKING POLICY HIDE");
    fixture.sql("ALTER SCHEMA " + fixture.schema + " SET TAG PII = 'yes'");
    people.add("town", TEXT).define();
    fixture.applyAll();

    assertThat(fixture.sql("SELECT DISTINCT NAME, TOWN FROM PEOPLE")).containsExactly("*** ***");
  }

  @Test
  void aViewLosesItsPolicyOnlyByAPersonsLeave() {
    start("table.all.mode=log");
    fixture.sql("ALTER VIEW PEOPLE ALTER COLUMN NAME SET MASKING POLICY HIDE");
    people.add("town", TEXT).define();
    fixture.apply();

    assertThat(fixture.applied(people).held()).contains("would lose", "HIDE on NAME");
    assertThat(fixture.sql("SELECT DISTINCT NAME FROM PEOPLE")).containsExactly("***");

    fixture.resume(people);
    fixture.applyAll();
    assertThat(fixture.columns("PEOPLE")).contains("TOWN");
  }
}
