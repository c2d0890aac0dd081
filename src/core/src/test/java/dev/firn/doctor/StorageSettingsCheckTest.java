package dev.firn.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.config.Settings;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.source.CheckupFinding;
import dev.firn.source.CheckupResult;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StorageSettingsCheckTest {
  private static PlannedTable table(String name, String column) {
    TableId id = new TableId("shop", "public", name);
    List<SourceColumn> columns =
        List.of(new SourceColumn(column, ValueType.of(ValueType.Kind.DATE), "date", true));
    SourceTable definition =
        new SourceTable(id, columns, List.of(), List.of(), SourceTable.RowImage.WHOLE_ROWS, null);
    return new PlannedTable(
        new CheckupResult.SizedTable(definition, 1L, 1L),
        id,
        TableMode.REPLICA,
        new QualifiedName("D", "S", name));
  }

  @Test
  void aColumnIsNamedOnlyIfNoTableOfTheRuleHasIt() {
    Settings settings =
        Settings.of(
            Map.of(
                "source.shop.url", "postgresql://firn@localhost/shop",
                "table.all.match", "*",
                "table.all.cluster-by", "MADE, born",
                "table.all.prune-by", "mdae"));
    List<PlannedTable> tables = List.of(table("orders", "made"), table("people", "born"));
    assertThat(StorageSettingsCheck.warnings(settings, tables))
        .extracting(CheckupFinding::text)
        .singleElement()
        .asString()
        .startsWith("table.all.prune-by names mdae");
  }
}
