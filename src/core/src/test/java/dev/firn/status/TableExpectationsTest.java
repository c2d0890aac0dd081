package dev.firn.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableId;
import dev.firn.config.Settings;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TableExpectationsTest {
  @Test
  void aTableIsBehindOnceItHasMissedARoundOfItsOwnInterval() {
    Settings settings =
        Settings.of(Map.of("table.slow.match", "*.events", "table.slow.apply-interval", "1h"));

    assertThat(TableExpectations.of(settings, new TableId("shop", "public", "orders")).longestLag())
        .hasMinutes(7);
    assertThat(TableExpectations.of(settings, new TableId("shop", "public", "events")).longestLag())
        .hasMinutes(62);
  }
}
