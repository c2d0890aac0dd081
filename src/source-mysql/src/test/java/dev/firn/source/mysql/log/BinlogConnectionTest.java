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
import java.util.HashMap;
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

  @ParameterizedTest
  @CsvSource({"0, , 1073741824, 2147483647", "7, , 7, 7", "7, 8, 8, 8", "0, 8, 8, 8"})
  void theServerIdIsTheSettingsOrTheRoutesOrRandom(
      String inRoute, String inSettings, long least, long most) {
    Map<String, String> settings = new HashMap<>(Map.of("source.s.url", "mysql://firn@127.0.0.1"));
    if (inSettings != null) {
      settings.put("source.s.debezium.database.server.id", inSettings);
    }
    Map<String, String> options =
        BinlogConnection.options(
            Settings.of(settings).source("s"), Map.of("database.server.id", inRoute));

    assertThat(Long.valueOf(options.get("database.server.id"))).isBetween(least, most);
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
