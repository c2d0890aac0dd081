package dev.firn.snowflake.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.SnowflakeTestSupport;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SnowflakeSessionIT extends SnowflakeTestSupport {
  private final AtomicInteger logins = new AtomicInteger();

  private SnowflakeSession newSession(String... afterLogin) {
    return new SnowflakeSession(
        () -> {
          logins.incrementAndGet();
          return account.connect("test");
        },
        afterLogin);
  }

  @Test
  void logsInWhenNeededAndAgainAfterADisconnect() throws SQLException {
    try (SnowflakeSession session = newSession("INSERT INTO " + schema + ".T (ID) VALUES (1)")) {
      assertThat(logins).hasValue(0);

      session.execute(List.of("BEGIN", "INSERT INTO " + schema + ".T (ID) VALUES (2)"));
      session.disconnect();

      assertThat(session.query("SELECT ID FROM " + schema + ".T", row -> row.getLong(1)))
          .containsExactly(1L, 1L);
      assertThat(logins).hasValue(2);
    }
  }

  @Test
  void aSessionWhoseSetUpFailedIsNotUsed() throws SQLException {
    try (SnowflakeSession session = newSession("DESCRIBE TABLE " + schema + ".ABSENT")) {
      assertThatThrownBy(() -> session.execute("SELECT 1")).hasMessageContaining("ABSENT");
      assertThatThrownBy(() -> session.execute("SELECT 1")).hasMessageContaining("ABSENT");
    }
  }

  @Test
  void aClosedSessionFailsAsInAnOutage() {
    SnowflakeSession session = newSession();
    session.close();

    assertThatThrownBy(() -> session.execute("SELECT 1"))
        .extracting(SnowflakeFault::classify)
        .isEqualTo(SnowflakeFault.Kind.OUTAGE);
    assertThat(logins).hasValue(0);
  }

  @Test
  void statementsAtOnceStopAtTheFirstThatFails() throws SQLException {
    String insert = "INSERT INTO " + schema + ".%s (ID) VALUES (%s)";
    try (SnowflakeSession session = newSession()) {
      assertThat(
              session.tryAtOnce(
                  List.of(
                      insert.formatted("T", 1),
                      insert.formatted("ABSENT", 2),
                      insert.formatted("T", 3))))
          .isFalse();
      assertThat(
              session.queryUnlessAbsent(
                  "DESCRIBE TABLE " + schema + ".ABSENT", row -> row.getString(1)))
          .isEmpty();
    }
    assertThat(ids("T")).containsExactly(1L);
  }
}
