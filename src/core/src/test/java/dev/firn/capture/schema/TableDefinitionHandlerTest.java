package dev.firn.capture.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.firn.capture.CaptureFixture;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.Op;
import dev.firn.change.SchemaChange;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.config.properties.SettingsException;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Schema changes, and rules. */
class TableDefinitionHandlerTest extends CaptureFixture {

  @Test
  void eachChangeOfABatchHasTheSchemaOfItsTime() {
    startStreaming(TABLE);
    log(Op.CREATE, null, row(1, "a"));
    alter(table(SourceTable.RowImage.KEYS, "id", "w", "x"), Map.of("id", "id", "w", "v"));
    log(Op.CREATE, null, Map.of("id", 2L, "w", "b", "x", "c"));
    poll();

    assertThat(kafka.changes).extracting(Change::schema).isEqualTo(kafka.schemas);
    assertThat(latest().columns())
        .extracting(Column::id, Column::name)
        .containsExactly(tuple(1, "id"), tuple(2, "w"), tuple(3, "x"));
    assertThat(latest().version()).isEqualTo(kafka.changes.get(0).seq() + 1);
    assertThat(latest().lineage()).isEqualTo(kafka.schemas.get(0).version());
    assertThat(stored().schemaChanges())
        .extracting(SchemaChange::description)
        .containsExactly("renamed v to w; added x TEXT");
    assertThat(stored().phase()).isEqualTo(CapturePhase.STREAMING);
  }

  @Test
  void aColumnOfAnotherTypeTakesANewIdAndIsReadWhileChangesFlow() {
    startStreaming(TABLE);
    List<SourceColumn> columns = List.of(TABLE.columns().get(0), column("v", ValueType.Kind.DATE));
    alter(
        new SourceTable(ID, columns, TABLE.key(), TABLE.key(), TABLE.feed(), null),
        Map.of("id", "id", "v", "v"));
    poll();

    assertThat(latest().columns()).extracting(Column::id).containsExactly(1, 3);
    assertThat(stored().phase()).isEqualTo(CapturePhase.REPAIRING);
    assertThat(stored().note()).contains("a column has a new type");
  }

  @Test
  void onlyTheLastFiveSchemaChangesAreKept() {
    startStreaming(TABLE);
    for (int i = 0; i < 7; i++) {
      alter(table(SourceTable.RowImage.KEYS, "id", "c" + i), Map.of("id", "id"));
    }
    poll();
    assertThat(stored().schemaChanges()).hasSize(5);
    assertThat(stored().schemaChanges().get(4).description())
        .isEqualTo("added c6 TEXT; dropped c5");
    assertThat(stored().lastColumnId()).isEqualTo(9);
  }

  @Test
  void aColumnThatARuleNowExcludesIsToBeErasedAndStaysOutAfterARename() {
    startStreaming(TABLE);
    exclude("v");
    restart();
    assertThat(latest().erasure()).isEqualTo(new ColumnErasure(Set.of(2), Set.of("v"), false));

    alter(table(SourceTable.RowImage.KEYS, "id", "w"), Map.of("id", "id", "w", "v"));
    poll();
    assertThat(latest().columns()).extracting(Column::name).containsExactly("id");
  }

  @Test
  void aCopyOfATableInheritsItsExclusions() {
    exclude("v");
    startStreaming(TABLE);
    TableId copy = new TableId("shop", "public", "_t_gho");
    alter(
        new SourceTable(copy, TABLE.columns(), TABLE.key(), TABLE.key(), TABLE.feed(), null),
        Map.of());
    poll();
    assertThat(latest().table()).isEqualTo(copy);
    assertThat(latest().columns()).extracting(Column::name).containsExactly("id");
  }

  @Test
  void aCopyWhoseKeyIsHiddenInTheOriginalIsHeldWithThatCause() {
    exclude("v");
    startStreaming(TABLE);
    TableId copy = new TableId("shop", "public", "copy");
    List<String> key = List.of("v");
    alter(new SourceTable(copy, TABLE.columns(), key, key, TABLE.feed(), null), Map.of());
    poll();
    assertThat(kafka.tables.get(copy).state().note())
        .contains("Its key has v", "looks like a copy", "include-columns")
        .doesNotContain("exclude-columns");
  }

  @Test
  void aRuleThatExcludesTheKeyHoldsTheTable() {
    exclude("id");
    start(TABLE);
    log(Op.CREATE, null, row(1, "a"));
    poll();
    assertThat(stored().phase()).isEqualTo(CapturePhase.HELD);
    assertThat(stored().note()).contains("leaves out a column of its key (id)");
    assertThat(committed()).isEmpty();
  }

  @Test
  void aMisspeltColumnStopsTheStart() {
    exclude("vv");
    assertThatThrownBy(() -> start(TABLE))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("names the column vv");
    assertThat(kafka.position).isNull();
  }

  private void exclude(String column) {
    settings.putAll(Map.of("table.t.match", "shop.public.t", "table.t.exclude-columns", column));
  }

  private void alter(SourceTable table, Map<String, String> formerNames) {
    database.log.add(new SourceEvent.TableDefined(table, formerNames, null));
  }

  private TableSchema latest() {
    return kafka.schemas.get(kafka.schemas.size() - 1);
  }
}
