package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.IssuedCommand;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Apply follows the source's renames, however far behind it is and wherever it dies. */
class RenameIT {
  private static final Pattern OF_A_RENAME =
      Pattern.compile("CLONE|RENAME TO|VACANT_|ALTER COLUMN .* COMMENT|^CREATE TABLE IF.*LOG_");

  private final ApplyFixture fixture = new ApplyFixture("table.all.mode=history");

  @AfterEach
  void close() throws SQLException {
    fixture.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aProcessMayDieAtEachStep(boolean nameIsTaken) {
    FakeTable former = protectedTable("a");
    former.update(1, "before");
    FakeTable table = former.renameTo("b");
    table.update(1, "after");
    if (nameIsTaken) {
      former.snapshot(List.of(7, "other"));
    }
    fixture.capture.urge();
    Set<String> sent = new HashSet<>();
    while (diesAfterANewStatement(sent)) {
      assertThat(sent).hasSizeLessThan(20);
    }
    settle(table);

    assertThat(sent).anyMatch(sql -> sql.contains(nameIsTaken ? "CLONE" : "RENAME TO"));
    assertThat(fixture.sql("SELECT NAME FROM B ORDER BY _FIRN_SEQ"))
        .containsExactly("one", "before", "after");
    if (!nameIsTaken) {
      assertThat(fixture.sql("SHOW TABLES LIKE 'A'")).isEmpty();
      former.snapshot(List.of(7, "other"));
      settle(former);
    }
    assertThat(fixture.sql("SELECT ID FROM A WHERE _FIRN_CURRENT")).containsExactly("7");
    assertThat(fixture.sql("SELECT COUNT(*) FROM A")).containsExactly(nameIsTaken ? "3" : "1");
    assertThat(List.of(policyOf("A"), policyOf("B"))).allMatch(column -> column.contains("CLEAR"));
  }

  @Test
  void aNewDestinationFollowsAChainAndAWayBack() {
    FakeTable first = fixture.table("a", List.of(1, "one"));
    FakeTable second = first.renameTo("b");
    second.update(1, "two");
    FakeTable third = second.renameTo("c");
    third.update(1, "three");
    third.renameTo("a").update(1, "four");

    settle(first);

    assertThat(fixture.sql("SELECT NAME FROM A ORDER BY _FIRN_SEQ"))
        .containsExactly("one", "two", "three", "four");
    assertThat(fixture.sql("SHOW TABLES")).hasSize(1);
  }

  @Test
  void aNameThatIsTakenInSnowflakeOrAPauseHoldsTheRename() {
    FakeTable former = protectedTable("a");
    fixture.sql("CREATE TABLE B (MINE INT)");
    fixture.controlTopic.post(
        ControlEntry.PAUSED_TABLES, former.id.key(), new IssuedCommand("a test", fixture.now()));
    FakeTable table = former.renameTo("b");
    table.insert(2, "two");
    fixture.apply();
    assertThat(fixture.applied(table).held()).contains("waits for `firn resume shop.public.a`");

    fixture.controlTopic.remove(ControlEntry.PAUSED_TABLES, former.id.key());
    fixture.apply();
    assertThat(fixture.applied(table).held()).contains("is taken by another table");

    fixture.sql("DROP TABLE B");
    fixture.resume(table);
    fixture.applyAll();
    assertThat(fixture.sql("SELECT ID FROM B ORDER BY ID")).containsExactly("1", "2");
  }

  @Test
  void aGapUnderTheFormerNameGoesWithTheTable() {
    FakeTable former = protectedTable("a");
    former.insert(2, "lost");
    fixture.loader.skip(former.lastSeq(), Integer.MAX_VALUE);
    FakeTable table = former.renameTo("b");
    fixture.apply();
    fixture.apply();
    assertThat(fixture.applied(table).held()).contains("firn snapshot shop.public.b");

    table.snapshot(List.of(1, "one"), List.of(2, "lost"));
    fixture.applyAll();
    assertThat(fixture.sql("SELECT ID FROM B WHERE _FIRN_CURRENT ORDER BY ID"))
        .containsExactly("1", "2");
    assertThat(policyOf("B")).contains("CLEAR");
  }

  @Test
  void aDynamicTableAsksForASnapshot() {
    fixture.restart("table.all.mode=replica", "apply.with=dynamic-table");
    FakeTable former = fixture.table("a", List.of(1, "one"));
    fixture.applyAll();
    FakeTable table = former.renameTo("b");
    fixture.apply();
    assertThat(fixture.applied(table).held()).contains("renamed from shop.public.a", "resynced");
    assertThat(fixture.controlTopic.read(ControlEntry.REQUESTS)).hasSize(1);

    table.snapshot(List.of(1, "one"));
    fixture.applyAll();
    assertThat(fixture.sql("SELECT NAME FROM B")).containsExactly("one");
  }

  @Test
  void aTableKeepsItsVersionsWhereItsRuleHasNotCaughtUp() {
    fixture.restart("table.all.match=shop.public.a,shop.public.c");
    FakeTable former = protectedTable("a");
    FakeTable swapped = fixture.table("c", List.of(1, "one"));
    fixture.applyAll();
    former.update(1, "two");
    swapped.update(1, "two");
    FakeTable table = former.renameTo("b");
    FakeTable retired = swapped.renameTo("d");
    swapped.snapshot(List.of(1, "three"));
    fixture.restart("table.all.match=shop.public.c");
    settle(retired);

    // The name c keeps every version, so nobody need agree to its clone's loss.
    assertThat(fixture.sql("SELECT NAME FROM D")).containsExactly("two");
    assertThat(fixture.sql("SELECT COUNT(*) FROM C")).containsExactly("3");
    assertThat(fixture.applied(table).held()).contains("closed versions (1)");
    fixture.restart("table.all.match=shop.public.b,shop.public.c");
    settle(table);
    assertThat(fixture.sql("SELECT NAME FROM B ORDER BY _FIRN_SEQ")).containsExactly("one", "two");
  }

  @Test
  void aResumeFollowsNoOtherTablesRename() {
    fixture.restart("table.all.on-schema-change=hold");
    FakeTable first = fixture.table("a", List.of(1, "one"));
    FakeTable second = fixture.table("c", List.of(1, "one"));
    fixture.applyAll();
    FakeTable resumed = first.renameTo("b");
    FakeTable other = second.renameTo("d");
    fixture.apply();
    fixture.resume(resumed);
    settle(resumed);

    assertThat(fixture.applied(other).held()).contains("is hold");
  }

  private FakeTable protectedTable(String name) {
    FakeTable table = fixture.table(name, List.of(1, "one"));
    fixture.applyAll();
    fixture.sql("CREATE MASKING POLICY CLEAR AS (V VARCHAR) RETURNS VARCHAR -> V");
    fixture.sql("ALTER TABLE %s ALTER COLUMN NAME SET MASKING POLICY CLEAR".formatted(name));
    return table;
  }

  private String policyOf(String table) {
    return fixture.sql("DESCRIBE TABLE " + table).get(1);
  }

  /** Kills the process once it has got one statement further, and starts another. */
  private boolean diesAfterANewStatement(Set<String> sent) {
    int before = sent.size();
    AtomicBoolean killed = new AtomicBoolean();
    fixture.process.dieAt(
        sql -> {
          killed.set(sent.size() > before);
          if (!killed.get() && OF_A_RENAME.matcher(sql).find()) {
            sent.add(sql);
          }
          return killed.get();
        });
    for (int polls = 0; polls < 8 && !killed.get(); polls++) {
      fixture.tick();
    }
    fixture.restart();
    return killed.get();
  }

  /** Each former name takes a round of its own. */
  private void settle(FakeTable table) {
    fixture.apply();
    for (int polls = 0; polls < 10; polls++) {
      fixture.tick();
    }
    assertThat(fixture.applied(table).held()).isNull();
    assertThat(fixture.applied(table).hasAllOf(table.state())).isTrue();
  }
}
