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

class ComparisonSpoolTest {
  private static List<List<ComparisonSpool.Row>> byKey(ComparisonSpool spool) throws IOException {
    List<List<ComparisonSpool.Row>> keys = new ArrayList<>();
    spool.forEachKey(keys::add);
    return keys;
  }

  @Test
  void theRowsOfOneKeyComeTogetherOutOfManyParts() throws IOException {
    try (ComparisonSpool spool = new ComparisonSpool(people(true), 1_000_000)) {
      LongStream.range(0, 500)
          .forEach(id -> spool.add(ComparisonSpool.Side.SOURCE, row(id, "Ada")));
      LongStream.range(0, 500)
          .forEach(
              id -> spool.add(ComparisonSpool.Side.TARGET, row(BigInteger.valueOf(id), "Ada")));

      assertThat(byKey(spool))
          .hasSize(500)
          .allSatisfy(
              rows -> {
                assertThat(rows)
                    .map(ComparisonSpool.Row::side)
                    .containsExactly(ComparisonSpool.Side.SOURCE, ComparisonSpool.Side.TARGET);
                assertThat(rows.get(0).cells()).isEqualTo(rows.get(1).cells());
              });
    }
  }

  @Test
  void aRowWithoutAKeyIsKnownByAllOfItAndShownByItsStart() throws IOException {
    try (ComparisonSpool spool = new ComparisonSpool(people(false), 2)) {
      spool.add(ComparisonSpool.Side.SOURCE, row(1L, "x".repeat(50) + "a"));
      spool.add(ComparisonSpool.Side.SOURCE, row(1L, "x".repeat(50) + "b"));

      assertThat(byKey(spool))
          .map(rows -> rows.get(0).key())
          .hasSize(2)
          .containsOnly("{\"id\":1,\"name\":\"" + "x".repeat(20) + "…\"}");
    }
  }
}
