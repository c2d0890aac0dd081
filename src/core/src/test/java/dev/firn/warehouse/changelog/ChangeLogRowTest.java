package dev.firn.warehouse.changelog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChangeLogRowTest {

  private static final List<Column> COLUMNS =
      List.of(
          new Column(1, "a", ValueType.of(Kind.TEXT), "text"),
          new Column(4, "b", ValueType.of(Kind.TEXT), "text"),
          new Column(7, "day", ValueType.of(Kind.DATE), "date"));

  @Test
  void nullAbsentAndOverflowAreThreeDifferentThings() throws IOException {
    JsonNode nulled = json(row(Op.UPDATE, List.of("a"), "a", "null", "b", null, "day", "infinity"));
    JsonNode partial = json(row(Op.UPDATE, List.of("a"), "a", "k"));

    assertThat(nulled.get("DATA"))
        .hasToString("{\"c1\":\"null\",\"c4\":null,\"c7\":[\"infinity\"]}");
    assertThat(nulled.get("PARTIAL").asBoolean()).isFalse();
    assertThat(nulled.get("OVERFLOWS").asInt()).isEqualTo(1);
    assertThat(partial.get("DATA")).hasToString("{\"c1\":\"k\"}");
    assertThat(partial.get("PARTIAL").asBoolean()).isTrue();
  }

  @Test
  void rowKeysAreEqualExactlyWhenKeysAre() throws IOException {
    String[] parts = {
      null, "", "-", "1", ":", "1:", "1:1", "0:", "null", "x".repeat(40), "x".repeat(41)
    };
    for (List<String> key : List.of(List.of("a", "b"), List.<String>of())) {
      Set<String> keys = new HashSet<>();
      for (String a : parts) {
        for (String b : parts) {
          JsonNode created = json(row(Op.CREATE, key, "a", a, "b", b, "day", null));
          assertThat(json(row(Op.DELETE, key, "a", a, "b", b, "day", null)).get("ROW_KEY"))
              .isEqualTo(created.get("ROW_KEY"));
          keys.add(created.get("ROW_KEY").asText());
        }
      }
      assertThat(keys).hasSize(parts.length * parts.length);
    }
  }

  @Test
  void aRowTooLargeToLandLosesOnlyItsLargestValueAndSaysSo() throws IOException {
    ChangeLogRow row =
        row(
            Op.CREATE,
            List.of("day"),
            "a",
            "a".repeat(300),
            "b",
            "b".repeat(900),
            "day",
            "2024-01-01");

    JsonNode data = new ObjectMapper().readTree(row.json(json -> json.length < 800)).get("DATA");

    assertThat(row.shortened()).isTrue();
    assertThat(data.get("c1").asText()).hasSize(300);
    assertThat(data.get("c4").get(0).asText()).contains("900 characters is too large");
  }

  @Test
  void aChangeWithoutItsKeyIsRefused() {
    assertThatThrownBy(() -> row(Op.DELETE, List.of("a"), "b", "x"))
        .hasMessageContaining("no value for a");
  }

  @Test
  void tablesWhoseNamesSimplifyAlikeGetDifferentLogs() {
    assertThat(
            Stream.of(
                    new TableId("s", "a_b", "c"),
                    new TableId("s", "a", "b_c"),
                    new TableId("s", "a.b", "c"),
                    new TableId("s", "a", "b.c"),
                    new TableId("s", "A", "b_c"))
                .map(table -> ChangeLog.of("firn", table).name()))
        .doesNotHaveDuplicates()
        .allMatch(name -> name.matches("LOG_S_A_B_C_[0-9A-F]{8}"));
  }

  private static ChangeLogRow row(Op op, List<String> key, String... namesAndValues) {
    Map<String, Object> values = new HashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      values.put(namesAndValues[i], namesAndValues[i + 1]);
    }
    TableSchema schema =
        new TableSchema(
            new TableId("s", "public", "t"), 1, 1, COLUMNS, key, key, ColumnErasure.NONE);
    Change change = new Change(schema, 2, op, ChangeOrigin.readAt(Instant.EPOCH), values, values);
    return new ChangeLogRow(
        switch (op) {
          case UPDATE -> ChangeLogEntry.presentColumns(change, values, Map.of());
          case DELETE -> ChangeLogEntry.deletion(change, values, Map.of());
          default -> ChangeLogEntry.wholeRow(change, values, Map.of());
        });
  }

  private static JsonNode json(ChangeLogRow row) throws IOException {
    return new ObjectMapper().readTree(row.json(json -> true));
  }
}
