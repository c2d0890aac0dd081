package dev.firn.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class JdbcSessionTest {
  private final List<String> calls = new ArrayList<>();
  private Runnable whileConnecting = () -> {};
  private boolean preparable = true;

  private final JdbcSession session =
      new JdbcSession() {
        @Override
        protected Connection connect() {
          calls.add("connect");
          whileConnecting.run();
          return (Connection)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(),
                  new Class<?>[] {Connection.class},
                  (proxy, method, arguments) -> !calls.add(method.getName()));
        }

        @Override
        protected void prepare(Connection opened) throws SQLException {
          calls.add("prepare");
          if (!preparable) {
            throw new SQLException("denied", "42501");
          }
        }

        @Override
        public SourceException explain(Throwable failure) {
          return new SourceException(SourceException.Kind.OUTAGE, failure.getMessage(), failure);
        }

        @Override
        public Instant now() {
          return Instant.EPOCH;
        }
      };

  @Test
  void connectsOnceAtFirstUseAndAgainAfterADisconnect() {
    assertThat(session.isConnected()).isFalse();
    session.connection();
    session.connection();
    session.disconnect();
    session.connection();

    assertThat(calls).containsExactly("connect", "prepare", "abort", "connect", "prepare");
  }

  @Test
  void aCloseDuringTheLoginAbortsTheConnectionForGood() {
    whileConnecting = session::close;

    assertThatThrownBy(session::connection).hasMessage("the connection was closed");
    assertThatThrownBy(session::connection).hasMessage("the connection was closed");
    assertThat(calls).containsExactly("connect", "abort");
  }

  @Test
  void aConnectionThatCouldNotBePreparedIsNotKept() {
    preparable = false;

    assertThatThrownBy(session::connection)
        .isInstanceOfSatisfying(
            SourceException.class, failure -> assertThat(failure.sqlState()).isEqualTo("42501"));
    assertThat(session.isConnected()).isFalse();
    assertThat(calls).containsExactly("connect", "prepare", "abort");
  }
}
