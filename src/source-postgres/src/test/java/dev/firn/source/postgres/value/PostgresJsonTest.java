package dev.firn.source.postgres.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import dev.firn.change.TextBuffer;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresJsonTest {
  private static final JsonFactory JSON =
      JsonFactory.builder().enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER).build();

  @ParameterizedTest
  @CsvSource({
    "INTEGER, -9223372036854775808, true",
    "BOOLEAN, t, true",
    "BOOLEAN, f, true",
    "FLOAT, 0, true",
    "FLOAT, -0, true",
    "FLOAT, 0.001, true",
    "FLOAT, 0.0001, false",
    "FLOAT, 9999999, true",
    "FLOAT, 10000000, false",
    "FLOAT, 1e-05, false",
    "FLOAT, 0.10000000000000001, false",
    "FLOAT, NaN, false",
    "FLOAT, -Infinity, false",
    "NUMERIC, 1.500, true",
    "DATE, 0044-03-15 BC, true",
    "TIMESTAMP, 2024-02-29 23:59:59.5, true",
    "TIMESTAMP, 0044-03-15 12:00:00 BC, true",
    "TIMESTAMP, 12024-02-29 00:00:00, true",
    "TIMESTAMPTZ, 2024-02-29 23:59:59.123456+00, true",
    "TIMESTAMPTZ, 0044-03-15 12:00:00+00 BC, true",
    "TIMESTAMPTZ, -infinity, true",
    "JSON, {\"é\": \"\\n\"}, true",
    "BYTEA, \\x00, false"
  })
  void writesWhatTheParsedValueWould(PgType.Form form, String text, boolean straight)
      throws IOException {
    assertThat(isWrittenAlike(form, text)).isEqualTo(straight);
  }

  @ParameterizedTest
  @CsvSource({
    "TIMESTAMP, 2024-02-29 23:59:59.5, 2024-02-29T23:59:59.5",
    "TIMESTAMP, 12024-02-29 00:00:00, 12024-02-29 00:00:00",
    "TIMESTAMPTZ, 2024-02-29 23:59:59+00, 2024-02-29T23:59:59Z",
    "TIMESTAMPTZ, 0044-03-15 12:00:00+00 BC, 0044-03-15 12:00:00+00 BC",
    "TIMESTAMPTZ, -infinity, -infinity"
  })
  void respellsOnlyOrdinaryTimestamps(PgType.Form form, String text, String value) {
    assertThat(PostgresValues.parse(PgType.of(form, -1), text)).isEqualTo(value);
  }

  @Test
  void writesAnyFloatAsJavaWould() throws IOException {
    Random random = new Random(16);
    int straight = 0;
    for (int i = 0; i < 20_000; i++) {
      BigDecimal number =
          BigDecimal.valueOf(random.nextLong() >> random.nextInt(6, 64), random.nextInt(16));
      String text = number.stripTrailingZeros().toPlainString();
      straight += isWrittenAlike(PgType.Form.FLOAT, text) ? 1 : 0;
    }
    assertThat(straight).isGreaterThan(5_000);
  }

  private static boolean isWrittenAlike(PgType.Form form, String text) throws IOException {
    byte[] log = ("99" + text + "99").getBytes(UTF_8);
    TextBuffer out = new TextBuffer();
    boolean written = PostgresJson.tryWrite(form, log, 2, log.length - 4, out);
    TextBuffer expected = new TextBuffer();
    if (written) {
      try (JsonGenerator json = JSON.createGenerator(expected)) {
        json.writePOJO(PostgresValues.parse(PgType.of(form, -1), text));
      }
    }
    assertThat(out).hasToString(expected.toString());
    return written;
  }
}
