package dev.firn.snowflake.rest;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestResponseTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "7|7",
        "Thu, 01 Jan 1970 00:01:00 GMT|50",
        "Thu, 01 Jan 1970 00:00:00 GMT|0",
        "soon|0",
        "999999999999|900"
      })
  void retryAfterHoldsSecondsOrADate(String header, long seconds) {
    assertThat(RestResponse.retryAfter(header, Instant.ofEpochSecond(10))).hasSeconds(seconds);
  }
}
