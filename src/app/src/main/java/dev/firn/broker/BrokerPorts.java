package dev.firn.broker;

import dev.firn.change.NewerFormat;
import java.io.IOException;
import java.io.Reader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;

/** The embedded broker's loopback ports, chosen once and kept in its directory. */
record BrokerPorts(int clients, int controller) {
  static final String HOST = "127.0.0.1";

  private static final String FILE = "broker.properties";
  private static final String FORMAT = "1";
  // Below the ports that systems give to outgoing connections, so that a restart finds them free.
  private static final int LOWEST = 20_000;
  private static final int HIGHEST = 32_000;

  static Optional<BrokerPorts> read(Path dir) throws IOException {
    Path file = dir.resolve(FILE);
    if (!Files.exists(file)) {
      return Optional.empty();
    }
    Properties stored = new Properties();
    try (Reader reader = Files.newBufferedReader(file)) {
      stored.load(reader);
    }
    if (!FORMAT.equals(stored.getProperty("format"))) {
      throw new IOException(NewerFormat.refusal(file, stored.getProperty("format"), FORMAT));
    }
    try {
      return Optional.of(
          new BrokerPorts(
              Integer.parseInt(stored.getProperty("port", "")),
              Integer.parseInt(stored.getProperty("controller-port", ""))));
    } catch (NumberFormatException e) {
      throw new IOException(file + " has a port that is no number. Delete it to get new ports.", e);
    }
  }

  /** The ports kept in the directory, or new ones. Only the holder of its lock may call this. */
  static BrokerPorts claim(Path dir) throws IOException {
    Optional<BrokerPorts> kept = read(dir);
    if (kept.isEmpty()) {
      BrokerPorts ports = findFree();
      OwnerOnlyFiles.write(
          dir.resolve(FILE),
          "format=%s\nport=%s\ncontroller-port=%s\n"
              .formatted(FORMAT, ports.clients, ports.controller));
      return ports;
    }
    BrokerPorts ports = kept.get();
    if (!ports.areFree()) {
      throw new IOException(
          ("The embedded broker needs ports %s and %s, but another program uses one. Stop that"
                  + " program, or delete %s to get new ports; the data stays.")
              .formatted(ports.clients, ports.controller, dir.resolve(FILE)));
    }
    return ports;
  }

  private static BrokerPorts findFree() throws IOException {
    for (int attempt = 0; attempt < 100; attempt++) {
      int port = ThreadLocalRandom.current().nextInt(LOWEST, HIGHEST);
      BrokerPorts ports = new BrokerPorts(port, port + 1);
      if (ports.areFree()) {
        return ports;
      }
    }
    throw new IOException("The embedded broker found no free port on " + HOST + ".");
  }

  private static InetSocketAddress at(int port) throws UnknownHostException {
    return new InetSocketAddress(InetAddress.getAllByName(HOST)[0], port);
  }

  private boolean areFree() {
    try (ServerSocket first = new ServerSocket();
        ServerSocket second = new ServerSocket()) {
      first.bind(at(clients));
      second.bind(at(controller));
      return true;
    } catch (IOException inUse) {
      return false;
    }
  }

  /** Whether a broker accepts clients, which it does last when it starts. */
  boolean listen() {
    try (Socket probe = new Socket()) {
      probe.connect(at(clients), 1000);
      return true;
    } catch (IOException notYet) {
      return false;
    }
  }

  String address() {
    return HOST + ":" + clients;
  }
}
