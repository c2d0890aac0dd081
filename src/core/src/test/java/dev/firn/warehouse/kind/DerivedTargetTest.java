package dev.firn.warehouse.kind;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.apply.ApplyStepFixture;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.TableLayout;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A target whose comment changes is replaced at an upgrade, so its query must not by accident. */
class DerivedTargetTest {
  private static final TableId ORDERS = new TableId("shop", "public", "orders");
  private static final QualifiedName TARGET = new QualifiedName("DB", "SHOP", "ORDERS");
  private static final QualifiedName LOG = ChangeLog.of("firn", ORDERS).in("DB");
  private static final TableRule RULE = new ApplyStepFixture().resolver.rule(ORDERS);
  private static final List<TableSchema> VERSIONS =
      List.of(
          new TableSchema(
              ORDERS,
              8,
              8,
              List.of(
                  new Column(1, "id", ValueType.of(ValueType.Kind.INTEGER), "int"),
                  new Column(2, "note", ValueType.of(ValueType.Kind.TEXT), "text")),
              List.of("id"),
              List.of("id"),
              ColumnErasure.NONE));

  @Test
  void aViewKeepsItsComment() {
    TableLayout layout = ChangeLogView.layoutOf(TARGET, VERSIONS, RULE);

    assertThat(new ChangeLogView(ORDERS, layout, LOG, 7).comment())
        .isEqualTo("Firn's log of shop.public.orders, epoch 7, query 8b27c51c5f01cf33");
  }

  @Test
  void aDynamicTableKeepsItsComment() {
    TableLayout layout = DynamicTable.layoutOf(TARGET, VERSIONS, RULE);

    assertThat(new DynamicTable(ORDERS, layout, LOG, 7, null).comment())
        .isEqualTo("Firn's replica of shop.public.orders, epoch 7, query ebf43b92b26e6cd8");
  }
}
