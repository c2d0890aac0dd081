package dev.firn.warehouse;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.SettingsException;
import dev.firn.snowflake.SnowflakeSession;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LogListingTest {
  @Test
  void aNewerLogIsFoundBeyondTheTablesThatOneListingHolds() {
    List<LogListing.Listed> first =
        IntStream.range(10_000, 20_000)
            .mapToObj(i -> new LogListing.Listed("A" + i, null, 0))
            .toList();
    List<LogListing.Listed> second =
        List.of(new LogListing.Listed("LOG", "Firn change log, format 2", 0));
    SnowflakeSession pages =
        new SnowflakeSession(
            () -> {
              throw new AssertionError("No login is needed");
            }) {

          @Override
          @SuppressWarnings("unchecked")
          public <T> List<T> query(String sql, RowReader<T> reader) {
            return (List<T>) (sql.endsWith(" FROM 'A19999'") ? second : first);
          }
        };

    assertThatThrownBy(() -> LogListing.check(List.of(new ChangeLog("FIRN", "LOG")), pages))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("format 2");
  }
}
