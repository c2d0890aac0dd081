package dev.firn.source.postgres.slot;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SynchronousStandbyTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          *                                | true
          "*"                              | true
          a, *                             | true
          ANY 2 (*)                        | true
          first 1(a,"debezium streaming")  | true
          2 (a, b, "Debezium Streaming")   | true
          ''                               | false
          a, Debezium, Streaming           | false
          FIRST 1 ("a*", "b,*")            | false
          """)
  void readsSynchronousStandbyNamesAsTheServerDoes(String names, boolean matches) {
    assertThat(SynchronousStandby.matches(names, "Debezium Streaming")).isEqualTo(matches);
  }
}
