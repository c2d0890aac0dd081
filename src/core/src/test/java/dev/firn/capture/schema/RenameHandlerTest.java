package dev.firn.capture.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.capture.CaptureFixture;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SnapshotRecords;
import dev.firn.config.SnapshotSettings;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.camel.builder.RouteBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What goes along with a renamed table, and with a working table that is swapped in. */
class RenameHandlerTest extends CaptureFixture {
  private static final SourceTable WIDE = table(SourceTable.RowImage.KEYS, "id", "v", "ssn");

  RenameHandlerTest() {
    snapshots = new SnapshotSettings(SnapshotRecords.CHUNKS, true, 1_000, 1, 1_000_000, 0);
  }

  @ParameterizedTest
  @CsvSource({"exclude-columns, ssn, id v", "include-columns, v, id v", "mode, history, id v ssn"})
  void aTableThatLeavesItsRuleIsNotReadAndShowsNoMore(String key, String value, String columns) {
    rule("t", key, value);
    startStreaming(WIDE);
    rename("t", "u");
    poll();

    assertThat(state("u").phase()).isEqualTo(CapturePhase.STREAMING);
    assertThat(state("u").baseline()).isEqualTo(stored().baseline());
    assertThat(columnsOf("u")).isEqualTo(columns);
  }

  @Test
  void aTableThatWasHeldFromTheStartKeepsItsExclusions() {
    rule("t", "exclude-columns", "id, ssn");
    start(WIDE);
    rename("t", "u");
    poll();

    assertThat(state("u").phase()).isEqualTo(CapturePhase.HELD);
  }

  @Test
  void aMaskOutlastsAStepForAllTablesThatNamesItsColumn() throws Exception {
    String mask = action("mask", "columns", "ssn", "with", "*", "keepLast", "0");
    RouteBuilder.addRoutes(
        camel, routes -> routes.from("before-kafka:shop.public.t").process(mask));
    beforeKafka("shop.*.*", route -> route.filter().simple("${body[ssn]} == null").log("none"));
    rule("*", "former-filter", "ignore");
    startStreaming(WIDE);
    define("copy");
    rename("t", "u");
    poll();

    assertThat(List.of(columnsOf("copy"), columnsOf("u"))).containsOnly("id v");
  }

  @Test
  void aTableWhoseKeyWasHashedIsHeldUntilItsNewNameHashesItToo() throws Exception {
    String[] options = {"columns", "id", "secret", "s".repeat(32)};
    beforeKafka("shop.public.t", route -> route.process(action("hash", options)));
    startStreaming(WIDE);
    rename("t", "u");
    poll();
    assertThat(state("u").note()).contains("Its key has id", "renamed from");

    removeSteps();
    beforeKafka("shop.public.u", route -> route.process(action("hash", options)));
    restart();
    pollUntil(() -> state("u").phase() == CapturePhase.STREAMING);
    assertThat(kafka.tables.get(id("u")).stepped().guarded()).containsOnly("id");
  }

  @Test
  void whatAnOwnStepNamesIsLeftOutWithoutThatStep() throws Exception {
    beforeKafka("shop.public.t", route -> route.setBody().jq(".ssn = null"));
    rule("*", "former-filter", "ignore");
    startStreaming(WIDE);
    define("_t_gho");
    rename("t", "u");
    poll();

    assertThat(List.of(columnsOf("_t_gho"), columnsOf("u"))).containsOnly("id v");
  }

  @Test
  void aWorkingTableGetsTheRuleAsItIsAtEachMigration() {
    startStreaming(WIDE);
    define("_t_gho");
    database.log.add(new SourceEvent.TableRemoved(id("_t_gho")));
    database.tables.remove(id("_t_gho"));
    poll();
    rule("t", "include-columns", "v");
    restart();
    define("_t_gho");
    poll();

    assertThat(columnsOf("_t_gho")).isEqualTo("id v");
  }

  @Test
  void aMereLikenessErasesNothingFromANameThatIsTakenOver() {
    rule("archive", "exclude-columns", "ssn");
    settings.put("table.archive.optional", "true");
    startStreaming(WIDE);
    define("archive");
    define("_t_gho");
    poll();
    assertThat(columnsOf("_t_gho")).isEqualTo("id v");

    rename("t", "_t_del");
    rename("_t_gho", "t");
    poll();
    assertThat(columnsOf("t")).isEqualTo("id v ssn");

    rename("archive", "between");
    rename("between", "t");
    poll();
    assertThat(columnsOf("t")).isEqualTo("id v");
  }

  @Test
  void aRepairFollowsTheRenamesSinceTheChangesThatItIsFor() {
    startStreaming(WIDE);
    rename("t", "earlier");
    define("t");
    pollUntilStreaming();
    long lacked = kafka.position.seq();
    rename("t", "u");
    rename("u", "w");
    poll();

    database.lastPassableMark = 0;
    request(CaptureRequest.repair(ID, lacked, "a doubt"));
    assertThat(state("w").phase()).isEqualTo(CapturePhase.REPAIRING);
    assertThat(state("earlier").phase()).isEqualTo(CapturePhase.STREAMING);
  }

  @ParameterizedTest
  @CsvSource({"action, u", "own, u", "action, _t_gho", "own, _t_gho"})
  void aFilteredTableWaitsUnderAnotherNameUntilThatHasTheFilter(String kind, String name)
      throws Exception {
    filter(kind, "shop.public.t");
    startStreaming(WIDE);
    if (name.equals("u")) {
      rename("t", name);
    } else {
      define(name);
    }
    assertHeld(name);
    restart();
    assertHeld(name);
    removeSteps();
    database.tables.remove(ID);
    restart();
    assertHeld(name);

    filter(kind, "shop.public.t,shop.public." + name);
    restart();
    assertThat(rowsOnceRead(name)).containsExactly(name + " r {id=1, ssn=1, v=open}");
  }

  @Test
  void aFilterFollowsFurtherRenamesUntilARuleWaivesIt() throws Exception {
    filter("action", "shop.public.t");
    startStreaming(WIDE);
    rename("t", "u");
    poll();
    restart();
    rename("u", "w");
    assertHeld("w");

    removeSteps();
    restart();
    rename("w", "t");
    assertHeld("t");

    rule("t", "former-filter", "ignore");
    restart();
    assertThat(rowsOnceRead("t")).hasSize(2);
  }

  @Test
  void aSwapHoldsOnlyTheRetiredTable() throws Exception {
    filter("action", "shop.public.t");
    define("_t_gho");
    define("t_items");
    define("_t_items_gho");
    startStreaming(WIDE);
    assertThat(state("_t_gho").phase()).isEqualTo(CapturePhase.HELD);
    assertThat(state("_t_items_gho").phase()).isNotEqualTo(CapturePhase.HELD);
    rename("t", "_t_del");
    rename("_t_gho", "t");

    assertHeld("_t_del");
    assertThat(rowsOnceRead("t")).containsExactly("t r {id=1, ssn=1, v=open}");
  }

  @Test
  void aRenameThatTheSourceDidNotReportIsToldByTheColumns() throws Exception {
    filter("action", "shop.public.t");
    startStreaming(WIDE);
    database.log.add(new SourceEvent.TableRemoved(ID));
    define("u");

    assertHeld("u");
  }

  @Test
  void aFilterDoesNotCountWithoutTheColumnThatItReads() throws Exception {
    filter("own", "shop.public.t,shop.public._t_*?optional=true");
    startStreaming(WIDE);
    SourceTable altered = named("_t_gho").only(column -> !column.equals("v"));
    database.log.add(new SourceEvent.TableDefined(altered, Map.of(), null));

    assertHeld("_t_gho");
  }

  /** Of the two rows that each table then has, it drops one. */
  private void filter(String kind, String tables) throws Exception {
    database.rows.clear();
    database.rows.add(Map.of("id", 1L, "v", "open", "ssn", "1"));
    database.rows.add(Map.of("id", 2L, "v", "secret", "ssn", "2"));
    String action = action("filter", "condition", "${body[v]} != 'secret'", "language", "simple");
    beforeKafka(
        tables,
        kind.equals("own")
            ? route -> route.setBody().jq("select(.v != \"secret\")")
            : route -> route.process(action));
  }

  private void assertHeld(String name) {
    ChangeOrigin origin = new ChangeOrigin(Instant.EPOCH, "transaction", "0");
    database.log.add(
        new SourceEvent.RowChanged(id(name), Op.CREATE, origin, null, database.rows.get(1)));
    poll();
    assertThat(committed()).noneMatch(change -> change.startsWith(name + " "));
    assertThat(state(name).phase()).isEqualTo(CapturePhase.HELD);
    assertThat(state(name).note()).contains("shop.public.t ", "former-filter = ignore");
  }

  private List<String> rowsOnceRead(String name) {
    pollUntil(() -> state(name).phase() == CapturePhase.STREAMING);
    return committed().stream().filter(change -> change.startsWith(name + " r")).toList();
  }

  private void rule(String table, String key, String value) {
    String rule = "table." + table.replace("*", "all") + ".";
    settings.putAll(Map.of(rule + "match", "shop.public." + table, rule + key, value));
  }

  private void rename(String from, String to) {
    database.log.add(new SourceEvent.TableRemoved(id(from), id(to)));
    database.tables.remove(id(from));
    define(to);
  }

  private void define(String name) {
    SourceTable table = named(name);
    database.tables.put(table.id(), table);
    database.log.add(
        new SourceEvent.TableDefined(table, Map.of("id", "id", "v", "v", "ssn", "ssn"), null));
  }

  private static SourceTable named(String name) {
    return new SourceTable(id(name), WIDE.columns(), WIDE.key(), WIDE.key(), WIDE.feed(), null);
  }

  private static TableId id(String name) {
    return new TableId("shop", "public", name);
  }

  private TableState state(String name) {
    return kafka.tables.get(id(name)).state();
  }

  private String columnsOf(String name) {
    return kafka.schemas.stream()
        .filter(schema -> schema.version() == state(name).schemaVersion())
        .map(schema -> String.join(" ", schema.columnNames()))
        .findFirst()
        .orElseThrow();
  }
}
