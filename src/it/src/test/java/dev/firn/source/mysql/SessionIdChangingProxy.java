package dev.firn.source.mysql;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A loopback proxy that greets each client with a session id that the server does not have. */
final class SessionIdChangingProxy implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();

  SessionIdChangingProxy(int target) throws IOException {
    threads.execute(
        () -> {
          try {
            while (true) {
              join(listener.accept(), new Socket(InetAddress.getLoopbackAddress(), target));
            }
          } catch (IOException closed) {
            // The test has ended.
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  private void join(Socket client, Socket server) throws IOException {
    InputStream in = server.getInputStream();
    byte[] header = in.readNBytes(4);
    byte[] greeting = in.readNBytes(Byte.toUnsignedInt(header[0]));
    // The id's four bytes follow the server's version, with the highest last.
    greeting[new String(greeting, StandardCharsets.ISO_8859_1).indexOf(0) + 4] = 1;
    client.getOutputStream().write(header);
    client.getOutputStream().write(greeting);
    threads.execute(() -> copy(client, server));
    threads.execute(() -> copy(server, client));
  }

  private static void copy(Socket from, Socket to) {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException ended) {
      // Both ends are closed now.
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
