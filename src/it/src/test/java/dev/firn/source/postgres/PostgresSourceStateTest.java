package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.firn.formats.Sample;
import dev.firn.source.SourceException;
import dev.firn.source.SourceStateJson;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.source.postgres.slot.WalOffset;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PostgresSourceStateTest {

  @ParameterizedTest
  @MethodSource("dev.firn.formats.Sample#all")
  void eachReleasesSourceStateIsReadWhole(Sample sample) {
    Map<String, String> stored = sample.notes("shop");
    PostgresSourceState state = new PostgresSourceState(stored);

    WalOffset position = state.position().orElseThrow();
    assertThat(position.last().delivered()).isPositive();
    Sample.assertKept(
        "position", stored.get(PostgresSourceState.POSITION), SourceStateJson.write(position));
    assertThat(stored).containsKey(PostgresSourceState.MADE_SLOT);
    assertThat(state.tables())
        .allSatisfy(
            table ->
                Sample.assertKept(
                    table.id().table(),
                    stored.get(PostgresSourceState.keyOf(table.id())),
                    SourceStateJson.write(table)))
        .filteredOn(table -> table.id().table().equals("people"))
        .singleElement()
        .satisfies(
            people -> {
              assertThat(people.key()).containsExactly("id");
              assertThat(people.columns())
                  .extracting(PostgresTable.Column::sourceType)
                  .containsExactly("integer", "text");
            });
  }

  @Test
  void newerSourceStateIsRefusedAndIsNoGap() {
    assertThatExceptionOfType(SourceException.class)
        .isThrownBy(() -> new PostgresSourceState(Map.of("postgres/99/position", "{}")))
        .withMessageContainingAll("format 99", "Run the newer release")
        .returns(SourceException.Kind.REFUSED, SourceException::kind);
  }
}
