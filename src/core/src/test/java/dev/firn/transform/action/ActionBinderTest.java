package dev.firn.transform.action;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ActionCall;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.transform.TransformPlan;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What single actions make of a row with a key and one value. */
class ActionBinderTest {

  private static final CamelContext CAMEL = new DefaultCamelContext();
  private static final TableId ID = new TableId("shop", "public", "t");
  private static final ValueType TEXT = ValueType.of(ValueType.Kind.TEXT);

  @BeforeAll
  static void start() {
    CAMEL.start();
  }

  @AfterAll
  static void stop() {
    CAMEL.stop();
  }

  @Test
  void aHashIsTheHmacSha256ThatOpensslGives() {
    assertThat(
            run("hash", Map.of("columns", "v", "secret", "0123456789+&%=abcdef"), TEXT, "SECRET1"))
        .containsExactly("4db43ba6fa9ae5c740f143d2b62e64be7f90f5f5613d8ffe188021b538d1ca67");
  }

  @ParameterizedTest
  @CsvSource({
    "boolean, ON, true",
    "boolean, t, true",
    "boolean, 1, true",
    "boolean, No, false",
    "boolean, 0, false",
    "integer, 2.5, 3",
    "'decimal(6,1)', 1.25, 1.3",
    "instant, 2024-02-29 01:00:00+02:00, 2024-02-28T23:00:00Z"
  })
  void casts(String type, String value, String expected) {
    assertThat(run("cast", Map.of("columns", "v", "type", type), TEXT, value))
        .containsExactly(expected);
  }

  @ParameterizedTest
  @CsvSource({"> 0, 0.50, 1", "== 20, 20.00, 1", "== 20, 20.01, 0", "< 1.5, 1.49, 1"})
  void aConditionComparesDecimalsExactly(String comparison, String value, int rows) {
    Map<String, String> options =
        Map.of("language", "simple", "condition", "${body[v]} " + comparison);
    assertThat(run("filter", options, ValueType.decimal(6, 2), value)).hasSize(rows);
  }

  private static List<String> run(
      String kind, Map<String, String> options, ValueType type, String value) {
    List<SourceColumn> columns =
        List.of(new SourceColumn("id", TEXT, "", true), new SourceColumn("v", type, "", true));
    SourceTable table =
        new SourceTable(ID, columns, List.of("id"), List.of(), SourceTable.RowImage.KEYS, null);
    return new TransformPlan(
            CAMEL, table, Map.of(), List.of(new ActionCall(kind, options, "here")), null)
        .builtInRows(Map.of("id", "a", "v", value), Op.CREATE).getOrDefault(ID, List.of()).stream()
            .map(row -> String.valueOf(row.get("v")))
            .toList();
  }
}
