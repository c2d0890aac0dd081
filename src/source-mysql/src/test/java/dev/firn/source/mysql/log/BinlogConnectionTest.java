package dev.firn.source.mysql.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.config.Settings;
import dev.firn.source.SourceException;
import dev.firn.source.mysql.connection.BinlogPosition;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BinlogConnectionTest {

  @ParameterizedTest
  @CsvSource({
    "max.batch.size, 0",
    "max.queue.size, 1",
    "poll.interval.ms, soon",
    "connect.timeout.ms, -1",
    "database.server.id, 0"
  })
  void refusesAnOptionThatDebeziumWould(String option, String value) throws IOException {
    try (ServerSocket server = listen()) {
      assertThatThrownBy(() -> connect(server, Map.of(option, value)))
          .isInstanceOfSatisfying(
              SourceException.class,
              e -> assertThat(e.kind()).isEqualTo(SourceException.Kind.REFUSED))
          .hasMessageContaining("source.s.debezium.*");
    }
  }

  @Test
  void givesUpOnASilentServerAfterTheConnectTimeout() throws IOException {
    try (ServerSocket server = listen();
        BinlogConnection connection =
            connect(server, Map.of("connect.timeout.ms", "100", "poll.interval.ms", "10"))) {
      await()
          .untilAsserted(
              () -> assertThatThrownBy(connection::poll).isInstanceOf(CompletionException.class));
    }
  }

  @Test
  void closingHangsUpOnASilentServer() throws IOException {
    try (ServerSocket server = listen()) {
      BinlogConnection connection = connect(server, Map.of());
      try (Socket accepted = server.accept()) {
        accepted.setSoTimeout(10_000);
        connection.close();
        assertThat(accepted.getInputStream().read()).isEqualTo(-1);
      }
    }
  }

  private static ServerSocket listen() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  }

  private static BinlogConnection connect(ServerSocket server, Map<String, String> given) {
    String url = "mysql://firn@127.0.0.1:" + server.getLocalPort();
    Map<String, String> options = BinlogConnection.withRandomServerId(Map.of());
    options.putAll(given);
    return new BinlogConnection(
        Settings.of(Map.of("source.s.url", url, "source.s.password", "secret")).source("s"),
        options,
        new BinlogOffset("", new BinlogPosition("binlog.000001", 4), 0, "", Map.of()),
        false);
  }
}
