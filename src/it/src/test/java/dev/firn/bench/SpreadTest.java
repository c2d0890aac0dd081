package dev.firn.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SpreadTest {
  @Test
  void theMedianIsTheMiddlePassOrHalfwayBetweenTwo() {
    assertThat(Spread.of(List.of(9.0, 1.0, 2.0))).isEqualTo(new Spread(2, 1, 9));
    assertThat(Spread.of(List.of(9.0, 1.0, 2.0, 4.0))).isEqualTo(new Spread(3, 1, 9));
  }

  @Test
  void ratiosPairThePassesSoThatASlowOneCancelsOut() {
    Spread ratio = Spread.ofRatios(List.of(100.0, 30.0, 80.0), List.of(50.0, 10.0, 20.0));
    assertThat(ratio.text("%.1f×")).isEqualTo("3.0× (2.0× to 4.0×)");
    assertThat(Spread.of(List.of(1234.0)).text("%,.0f")).isEqualTo("1,234");
  }

  @Test
  void aPercentileIsOneOfTheValues() {
    List<Double> values = IntStream.rangeClosed(1, 200).mapToObj(i -> 201.0 - i).toList();
    assertThat(Spread.percentile(values, 0.99)).isEqualTo(198);
    assertThat(Spread.percentile(List.of(7.0), 0.99)).isEqualTo(7);
  }

  @Test
  void theMedianDecidesWhetherATargetIsMet() {
    Spread ratio = new Spread(3, 2, 4);
    assertThat(RatioTarget.atLeast(2).verdict(ratio)).isEqualTo("yes");
    assertThat(RatioTarget.atLeast(3).verdict(ratio)).isEqualTo("yes, but not in every pass");
    assertThat(RatioTarget.atMost(2).verdict(ratio)).isEqualTo("no, only in some passes");
    assertThat(RatioTarget.atMost(1.5).verdict(ratio)).isEqualTo("no");
  }
}
