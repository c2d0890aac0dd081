package dev.firn.apply;

import static dev.firn.apply.FakeTable.DATE;
import static dev.firn.apply.FakeTable.INTEGER;
import static dev.firn.apply.FakeTable.TEXT;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.InMemoryControlTopic;
import dev.firn.change.CaptureRequest;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.standin.engine.MicroPartitions;
import dev.firn.status.cost.DailyBill;
import dev.firn.status.cost.WarehouseCost;
import dev.firn.warehouse.storage.ListedTable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How tables are stored, and how much of them a round reads and rewrites. */
class StorageIT {
  private static final long PARTITION = 16_000_000;
  private static final String PRUNED = "t.\"MADE\" BETWEEN";

  private final ApplyFixture fixture = new ApplyFixture();
  private final List<String> sent = new CopyOnWriteArrayList<>();

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  private FakeTable orders() {
    return fixture
        .capture
        .table("orders")
        .add("id", TEXT)
        .add("made", DATE)
        .add("n", INTEGER)
        .key("id")
        .define()
        .snapshot(
            List.of("a", "2024-01-01", 0),
            List.of("b", "2024-02-01", 0),
            List.of("c", "2024-03-01", 0),
            List.of("d", "2024-04-01", 0));
  }

  /** Applies, and returns the request that has the MERGE. */
  private String merge() {
    sent.clear();
    fixture.process.watcher = sent::add;
    fixture.applyAll();
    return merged();
  }

  private String merged() {
    return sent.stream()
        .filter(sql -> sql.contains("\"ORDERS\" t USING"))
        .findFirst()
        .orElseThrow();
  }

  /** Its kind, retention, clustering key and whether that is kept up. */
  private String listed(String table) throws SQLException {
    try (SnowflakeSession session = new SnowflakeSession(() -> fixture.account.connect("test"))) {
      ListedTable listed =
          session.queryOne(
              "SHOW TABLES LIKE '%s' IN SCHEMA %s".formatted(table, fixture.schema),
              ListedTable::of);
      return "%s %s [%s] %s"
          .formatted(
              listed.isTransient() ? "transient" : "permanent",
              listed.retentionDays(),
              listed.clusterBy().replace("\"", ""),
              listed.reclusters());
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"replica", "soft-delete", "history"})
  void aMergeIsPrunedOnlyWhereThatMissesNoRow(String mode) {
    fixture.restart("table.all.mode=" + mode, "table.all.prune-by=MADE");
    FakeTable orders = orders();
    fixture.applyAll();

    orders.update("c", "2024-03-01", 1);
    orders.insert("e", "2024-05-01", 1);
    orders.delete("d");
    assertThat(merge())
        .contains(PRUNED + " CAST('2024-03-01' AS DATE) AND CAST('2024-05-01' AS DATE)");

    orders.update("a", "2024-06-01", 2);
    assertThat(merge()).as("the column has changed").doesNotContain(PRUNED);

    orders.update("e", "2024-05-01", 3);
    orders.delete("b");
    assertThat(merge()).as("the delete lacks it").doesNotContain(PRUNED);

    orders.filtered();
    orders.insert("c", "2024-07-01", 4);
    orders.update("e", "2024-05-01", 4);
    assertThat(merge()).as("a delete was filtered out").doesNotContain(PRUNED);

    orders.insert("b", "2024-07-01", 5);
    orders.update("e", "2024-05-01", 5);
    assertThat(merge().contains(PRUNED))
        .as("only a replica forgets a key")
        .isEqualTo(mode.equals("replica"));

    String live =
        Map.of("replica", "TRUE", "soft-delete", "NOT _FIRN_DELETED", "history", "_FIRN_CURRENT")
            .get(mode);
    assertThat(fixture.sql("SELECT ID, N FROM ORDERS WHERE " + live + " ORDER BY ID"))
        .containsExactly("a 2", "b 5", "c 4", "e 5");
  }

  @Test
  void aProtectedTableKeepsItsPolicyAndHasNoValueInAnyStatement() {
    FakeTable orders = orders();
    fixture.applyAll();
    fixture.sql("CREATE MASKING POLICY OPEN AS (V DATE) RETURNS DATE -> V");
    fixture.sql("ALTER TABLE ORDERS ALTER COLUMN MADE SET MASKING POLICY OPEN");
    fixture.restart("table.all.transient=true", "table.all.prune-by=made");
    fixture.applyAll();
    assertThat(fixture.sql("DESCRIBE TABLE ORDERS")).anyMatch(column -> column.contains(".OPEN"));

    orders.update("c", "2024-03-01", 1);
    merge();
    assertThat(sent).noneMatch(sql -> sql.contains("2024-03-01"));
  }

  @Test
  void aTableThatExistsFollowsItsSettingsAndItsSource() throws SQLException {
    FakeTable orders = orders();
    fixture.restart("table.all.retention-days=30", "table.all.cluster-by=made");
    fixture.applyAll();
    fixture.sql("GRANT SELECT ON TABLE ORDERS TO ROLE PUBLIC");
    assertThat(listed("ORDERS")).isEqualTo("permanent 30 [LINEAR(MADE)] true");

    fixture.restart(
        "table.all.retention-days=0",
        "table.all.transient=true",
        "table.all.cluster-by=made, n",
        "table.all.dropped-columns=drop");
    fixture.table("people", List.of(1, "Ada"));
    fixture.applyAll();
    assertThat(listed("ORDERS")).isEqualTo("transient 0 [LINEAR(MADE, N)] true");
    assertThat(listed("PEOPLE")).isEqualTo("transient 0 [] false");
    assertThat(fixture.sql("SHOW GRANTS ON TABLE ORDERS"))
        .anyMatch(grant -> grant.contains("SELECT"));

    orders.retype("n", TEXT).define().snapshot(List.of("a", "2024-01-01", "x"));
    fixture.applyAll();
    assertThat(listed("ORDERS")).isEqualTo("transient 0 [LINEAR(MADE, N)] true");

    orders.drop("n").define();
    fixture.applyAll();
    orders.renameTo("sales").insert("b", "2024-01-02");
    fixture.applyAll();
    assertThat(listed("SALES")).isEqualTo("transient 0 [LINEAR(MADE)] true");

    fixture.restart("table.all.retention-days=", "table.all.cluster-by=");
    fixture.applyAll();
    assertThat(listed("SALES")).isEqualTo("transient 1 [] false");
    assertThat(fixture.sql("SELECT ID FROM SALES ORDER BY ID")).containsExactly("a", "b");
  }

  @ParameterizedTest
  @ValueSource(strings = {" CLONE ", "RESUME RECLUSTER", " SWAP "})
  void aKillWhileATableIsMadeTransientLosesNothing(String fatal) throws SQLException {
    FakeTable orders = orders();
    fixture.applyAll();
    fixture.sql("CREATE TAG OWNER");
    fixture.sql("ALTER TABLE ORDERS ALTER COLUMN N SET TAG OWNER = 'sales'");
    fixture.sql("ALTER TABLE ORDERS CLUSTER BY (ID)");
    fixture.restart("table.all.transient=true");
    fixture.process.dieAt(sql -> sql.contains(fatal));
    fixture.capture.urge();
    fixture.tick();
    assertThat(fixture.process.stage.problem()).contains("killed");

    fixture.restart();
    orders.update("a", "2024-01-01", 7);
    fixture.applyAll();
    assertThat(listed("ORDERS")).isEqualTo("transient 1 [LINEAR(ID)] true");
    assertThat(fixture.sql("SELECT COUNT(*), SUM(N) FROM ORDERS")).containsExactly("4 7");
    assertThat(fixture.sql("SHOW TABLES IN SCHEMA " + fixture.schema)).hasSize(1);
    assertThat(
            fixture.sql(
                "SELECT TAG_VALUE FROM TABLE(INFORMATION_SCHEMA.TAG_REFERENCES_ALL_COLUMNS('ORDERS', 'table'))"))
        .containsExactly("sales");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTableIsReadAgainOnlyIfAnotherProcessWritesWhileItIsMadeTransient(boolean writes) {
    FakeTable orders = orders();
    fixture.applyAll();
    fixture.restart("table.all.transient=true");
    fixture.process.dieAt(
        sql -> {
          if (writes && sql.contains("SWAP WITH")) {
            fixture.sql("UPDATE " + fixture.name + ".APPLY_STATE SET REVISION = REVISION + 1");
          }
          return false;
        });
    orders.update("a", "2024-01-01", 7);

    fixture.applyAll();

    assertThat(fixture.controlTopic.read(ControlEntry.REQUESTS).values())
        .filteredOn(request -> request.kind() == CaptureRequest.Kind.REPAIR)
        .hasSize(writes ? 1 : 0);
  }

  @Test
  void onlyTheSchemasOfChangedTablesAreListedForTheBill() {
    String other = fixture.schema + "_OTHER";
    fixture.restart("table.own.match=shop.public.people", "table.own.name=" + other + ".PEOPLE");
    try {
      FakeTable orders = orders();
      FakeTable people = fixture.table("people", List.of(1, "Ada"));
      fixture.applyAll();
      assertThat(bill(people).storage()).isPositive();

      fixture.pass(Duration.ofHours(2));
      orders.update("a", "2024-01-01", 1);
      merge();
      assertThat(sent.subList(sent.indexOf(merged()), sent.size()))
          .filteredOn(sql -> sql.startsWith("SHOW TABLES IN"))
          .singleElement()
          .asString()
          .doesNotContain("_OTHER");
    } finally {
      fixture.sql("DROP SCHEMA IF EXISTS " + other);
    }
  }

  @Test
  void theEstimateOfRewritesIsNearTheMetersAndItsFixEndsTheNote() {
    assumeFalse(TestAccount.isLive());
    MicroPartitions meter = TestAccount.standIn().partitions();
    // Ten rows to a partition, and so 40 partitions.
    meter.setRowBytes(PARTITION / 10);
    try {
      FakeTable people =
          fixture.table(
              "people",
              IntStream.rangeClosed(1, 400)
                  .mapToObj(id -> List.of(id, "a"))
                  .toArray(List<?>[]::new));
      fixture.restart("table.all.cluster-by=id");
      fixture.applyAll();

      meter.reset();
      IntStream.rangeClosed(381, 400).forEach(id -> people.update(id, "b"));
      fixture.applyAll();
      assertThat(partitionsOfPeople(meter)).isEqualTo(2);
      assertThat(estimatedPartitions(people)).isCloseTo(2, within(0.1));

      meter.reset();
      new Random(7).ints(120, 1, 401).forEach(id -> people.update(id, "c"));
      fixture.applyAll();
      assertThat(partitionsOfPeople(meter)).isGreaterThan(25);
      assertThat(estimatedPartitions(people) - 2)
          .isCloseTo((double) partitionsOfPeople(meter), withinPercentage(15));

      assertThat(bill(people).notes())
          .singleElement()
          .asString()
          .startsWith("shop.public.people: scattered changes")
          .contains("8 days", "table.all.transient = true and table.all.retention-days = 0");
      double before = bill(people).storage();
      fixture.restart("table.all.transient=true", "table.all.retention-days=0");
      fixture.applyAll();
      assertThat(bill(people).notes()).isEmpty();
      assertThat(bill(people).storage()).isPositive().isLessThan(before / 100);
    } finally {
      meter.setRowBytes(MicroPartitions.USUAL_ROW_BYTES);
    }
  }

  /** Each round also rewrites the partition of its watermarks. */
  private static long partitionsOfPeople(MicroPartitions meter) {
    return meter.rewritten() - 1;
  }

  private double estimatedPartitions(FakeTable table) {
    return (double)
            requireNonNull(fixture.controlTopic.get(ControlEntry.FOOTPRINTS, table.id.key()))
                .rewrittenBytes()
        / PARTITION;
  }

  private DailyBill bill(FakeTable table) {
    return DailyBill.read(
        fixture.settings(),
        new WarehouseCost(0, 0, 0, 0L, 60),
        new InMemoryControlTopic(),
        Map.of(fixture.controlTopic, List.of(table.id)),
        fixture.now());
  }

  @Test
  void aSettingThatCannotTakeEffectIsNamedAndHoldsNothing() throws SQLException {
    fixture.restart("table.all.cluster-by=doc", "table.all.prune-by=id");
    FakeTable docs =
        fixture
            .capture
            .table("docs")
            .add("id", TEXT)
            .add("doc", ValueType.of(ValueType.Kind.JSON))
            .key("id")
            .define()
            .snapshot(List.of("a", "{}"));
    fixture.applyAll();
    assertThat(
            requireNonNull(fixture.controlTopic.get(ControlEntry.APPLIED_STORAGE, docs.id.key()))
                .warnings())
        .satisfiesExactly(
            first -> assertThat(first).startsWith("Snowflake refused table.all.cluster-by"),
            second -> assertThat(second).startsWith("table.all.prune-by is not in effect"));

    // A key that the user has set is the user's.
    fixture.restart("table.all.cluster-by=", "table.all.prune-by=");
    fixture.applyAll();
    fixture.sql("ALTER TABLE DOCS CLUSTER BY (ID)");
    fixture.restart("table.all.transient=true");
    fixture.applyAll();
    assertThat(listed("DOCS")).isEqualTo("transient 1 [LINEAR(ID)] true");
  }
}
