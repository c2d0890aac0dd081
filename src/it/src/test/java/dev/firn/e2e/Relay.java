package dev.firn.e2e;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;

/** A loopback TCP proxy whose connections can be cut, or left hanging. */
final class Relay implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Set<Socket> hanging = ConcurrentHashMap.newKeySet();

  private final Set<Socket> waiting = ConcurrentHashMap.newKeySet();
  private volatile List<Socket> newest = List.of();
  private volatile boolean allHang;
  private volatile int target;

  Relay(int target) throws IOException {
    this.target = target;
    threads.execute(
        () -> {
          while (!listener.isClosed()) {
            accept();
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  /** New connections go elsewhere, as when a DNS name moves. */
  void leadTo(int port) {
    target = port;
  }

  void cut() {
    sockets.forEach(this::close);
  }

  /** The present connections swallow everything from now on, even their ends. New ones work. */
  void hang() {
    hanging.addAll(sockets);
  }

  /** Only the connection that was opened last hangs. */
  void hangNewest() {
    hanging.addAll(newest);
  }

  /** Like {@link #hang}, and so do all connections that are made later. */
  void hangForGood() {
    allHang = true;
    hang();
  }

  /** How many connections that hang their client has written to, and has not closed. */
  int waiting() {
    return waiting.size();
  }

  private void accept() {
    Socket client = null;
    try {
      Socket near = listener.accept();
      client = near;
      Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
      newest = List.of(near, far);
      sockets.addAll(newest);
      if (allHang) {
        hang();
      }
      threads.execute(() -> copy(near, far));
      threads.execute(() -> copy(far, near));
    } catch (IOException | RejectedExecutionException serverIsDown) {
      close(client);
    }
  }

  private void copy(Socket from, Socket to) {
    byte[] bytes = new byte[32 * 1024];
    try {
      to.setTcpNoDelay(true);
      for (int count = from.getInputStream().read(bytes);
          count >= 0;
          count = from.getInputStream().read(bytes)) {
        if (!hanging.contains(from)) {
          to.getOutputStream().write(bytes, 0, count);
        } else if (from.getLocalPort() == port()) {
          waiting.add(from);
        }
      }
    } catch (IOException ended) {
      // The other end learns of it below.
    }
    if (!hanging.contains(from)) {
      close(to);
    }
    close(from);
  }

  private void close(Socket socket) {
    org.apache.kafka.common.utils.Utils.closeQuietly(socket, "a relayed socket");
    if (socket != null) {
      sockets.remove(socket);
      waiting.remove(socket);
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    cut();
    threads.shutdownNow();
  }
}
