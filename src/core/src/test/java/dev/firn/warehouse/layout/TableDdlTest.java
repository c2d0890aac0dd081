package dev.firn.warehouse.layout;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.config.LetterCase;
import dev.firn.config.StorageSettings;
import dev.firn.config.TableMode;
import dev.firn.config.TableRule;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TableDdlTest {
  private static final TableId TABLE = new TableId("shop", "public", "t");
  private static final TableRule RULE =
      new TableRule(
          TableMode.REPLICA,
          null,
          List.of(),
          List.of(),
          List.of(),
          List.of(),
          LetterCase.UPPER,
          true,
          false,
          false,
          false,
          false,
          false,
          false,
          null,
          null,
          null,
          StorageSettings.NONE,
          Map.of());
  private static final Column ID = column(1, "id", Kind.INTEGER);
  private static final TableSchema FIRST = schema(1, ID, column(2, "note", Kind.TEXT));
  private static final RowKey KEY = RowKey.of(FIRST, false);
  private static final TableLayout BLANK =
      TableLayout.blank(new QualifiedName("D", "S", "T"), TableMode.REPLICA, false, FIRST, KEY);
  private static final String ALTER = "ALTER TABLE \"D\".\"S\".\"T\" ";

  @Test
  void aNewTableNamesItsOwnerAndDeclaresItsKeyApart() {
    assertThat(ddl(evolve(BLANK, FIRST), FIRST).create(false))
        .containsExactly(
            """
        CREATE TABLE "D"."S"."T" ("ID" NUMBER(38,0), "NOTE" VARCHAR, \
        "_FIRN_SEQ" NUMBER(38,0) COMMENT 'Firn keeps this table for shop.public.t in the pipeline firn', \
        "_FIRN_OP" VARCHAR, "_FIRN_CHANGED_AT" TIMESTAMP_TZ(6), "_FIRN_APPLIED_AT" TIMESTAMP_TZ(6), \
        "_FIRN_OVERFLOW" OBJECT) DEFAULT_DDL_COLLATION = ''""",
            ALTER + "ADD PRIMARY KEY (\"ID\")");
  }

  @Test
  void aColumnThatReplacesAnotherIsFilledUnderATemporaryName() {
    TableSchema second = schema(2, ID, column(3, "note", Kind.DATE));

    LayoutEvolution evolution = evolve(evolve(BLANK, FIRST).finished(), second);

    assertThat(evolution.prepared().slots())
        .map(TargetColumn::name)
        .containsExactly("ID", "NOTE", "_FIRN_NEW_2_3");
    assertThat(evolution.finished().slots())
        .map(TargetColumn::name)
        .containsExactly("ID", "NOTE_OLD", "NOTE");
    List<TableColumn> existing =
        Stream.of(
                "ID",
                "NOTE",
                "_FIRN_OP",
                "_FIRN_CHANGED_AT",
                "_FIRN_APPLIED_AT",
                "_FIRN_OVERFLOW",
                "_FIRN_SEQ")
            .map(
                name ->
                    new TableColumn(
                        name,
                        "VARCHAR",
                        true,
                        false,
                        name.equals("ID"),
                        "Firn keeps this table for x",
                        null))
            .toList();
    assertThat(ddl(evolution, second).alter(existing))
        .startsWith(ALTER + "ADD COLUMN \"_FIRN_NEW_2_3\" DATE")
        .last()
        .asString()
        .startsWith(ALTER + "ALTER COLUMN \"NOTE\" COMMENT 'Dropped or replaced");
  }

  private static LayoutEvolution evolve(TableLayout layout, TableSchema schema) {
    return LayoutEvolution.of(layout, List.of(schema), KEY, RULE, List.of(), true);
  }

  private static TableDdl ddl(LayoutEvolution evolution, TableSchema schema) {
    return new TableDdl(evolution.prepared(), schema, TableOwner.of("firn", TABLE));
  }

  private static TableSchema schema(long version, Column... columns) {
    return new TableSchema(
        TABLE, version, 1, List.of(columns), List.of("id"), List.of("id"), ColumnErasure.NONE);
  }

  private static Column column(int id, String name, Kind kind) {
    return new Column(id, name, ValueType.of(kind), "");
  }
}
