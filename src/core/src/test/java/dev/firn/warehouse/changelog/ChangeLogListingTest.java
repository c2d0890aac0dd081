package dev.firn.warehouse.changelog;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.SnowflakeSession;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ChangeLogListingTest {
  @Test
  void aNewerLogIsFoundBeyondTheTablesThatOneListingHolds() {
    List<ChangeLogListing.ListedTable> first =
        IntStream.range(10_000, 20_000)
            .mapToObj(i -> new ChangeLogListing.ListedTable("A" + i, null, 0))
            .toList();
    List<ChangeLogListing.ListedTable> second =
        List.of(new ChangeLogListing.ListedTable("LOG", "Firn change log, format 2", 0));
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

    assertThatThrownBy(() -> ChangeLogListing.check(List.of(new ChangeLog("FIRN", "LOG")), pages))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("format 2");
  }
}
