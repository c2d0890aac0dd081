package dev.firn.verify;

import static dev.firn.verify.ComparisonFixtures.people;
import static dev.firn.verify.ComparisonFixtures.row;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class SpoolTest {
  private static List<List<Spool.Row>> byKey(Spool spool) throws IOException {
    List<List<Spool.Row>> keys = new ArrayList<>();
    spool.forEachKey(keys::add);
    return keys;
  }

  @Test
  void theRowsOfOneKeyComeTogetherOutOfManyParts() throws IOException {
    try (Spool spool = new Spool(people(true), 1_000_000)) {
      LongStream.range(0, 500).forEach(id -> spool.add(Spool.Side.SOURCE, row(id, "Ada")));
      LongStream.range(0, 500)
          .forEach(id -> spool.add(Spool.Side.WAREHOUSE, row(BigInteger.valueOf(id), "Ada")));

      assertThat(byKey(spool))
          .hasSize(500)
          .allSatisfy(
              rows -> {
                assertThat(rows)
                    .map(Spool.Row::side)
                    .containsExactly(Spool.Side.SOURCE, Spool.Side.WAREHOUSE);
                assertThat(rows.get(0).cells()).isEqualTo(rows.get(1).cells());
              });
    }
  }

  @Test
  void aRowWithoutAKeyIsKnownByAllOfItAndShownByItsStart() throws IOException {
    try (Spool spool = new Spool(people(false), 2)) {
      spool.add(Spool.Side.SOURCE, row(1L, "x".repeat(50) + "a"));
      spool.add(Spool.Side.SOURCE, row(1L, "x".repeat(50) + "b"));

      assertThat(byKey(spool))
          .map(rows -> rows.get(0).key())
          .hasSize(2)
          .containsOnly("{\"id\":1,\"name\":\"" + "x".repeat(20) + "…\"}");
    }
  }
}
