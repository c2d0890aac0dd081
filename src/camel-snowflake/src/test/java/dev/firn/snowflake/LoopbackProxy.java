package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;

/**
 * An HTTP proxy that wants a login, notes each request, and reaches one loopback port only. The
 * stand-in speaks no TLS, so a tunnel's ends here.
 */
public final class LoopbackProxy implements AutoCloseable {
  private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final int targetPort;
  private volatile SSLContext tunnels;
  private final String login = Base64.getEncoder().encodeToString("ann:p@ss w+rd".getBytes(UTF_8));

  @SuppressWarnings(
      "FutureReturnValueIgnored") // A failure ends its connection, which the client sees.
  public LoopbackProxy(String target) throws IOException {
    targetPort = URI.create(target).getPort();
    threads.submit(
        () -> {
          while (true) {
            Socket client = server.accept();
            threads.submit(() -> serve(client));
          }
        });
  }

  public String address() {
    return address("p@ss%20w+rd");
  }

  String address(String password) {
    return "http://ann:" + password + "@127.0.0.1:" + server.getLocalPort();
  }

  void endTunnelsWith(SSLContext certificate) {
    tunnels = certificate;
  }

  /** The first line of each request that was passed on. */
  public List<String> requests() {
    return requests;
  }

  /** One request to a connection. */
  private Void serve(Socket client) throws IOException {
    try (client;
        Socket target = new Socket(InetAddress.getLoopbackAddress(), targetPort)) {
      InputStream in = new BufferedInputStream(client.getInputStream());
      StringBuilder head = new StringBuilder();
      while (head.indexOf("\r\n\r\n") < 0) {
        int next = in.read();
        if (next < 0) {
          return null;
        }
        head.append((char) next);
      }
      Matcher length = Pattern.compile("(?i)content-length: (\\d+)").matcher(head);
      byte[] body = in.readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0);
      OutputStream back = client.getOutputStream();
      if (head.indexOf("Basic " + login) < 0) {
        back.write(
            "HTTP/1.1 407 Login\r\nProxy-Authenticate: Basic realm=\"test\"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
                .getBytes(UTF_8));
        return null;
      }
      requests.add(head.substring(0, head.indexOf("\r\n")));
      if (head.indexOf("CONNECT ") == 0) {
        back.write("HTTP/1.1 200 Connected\r\n\r\n".getBytes(UTF_8));
        return tunnel(client, target);
      }
      String passed =
          head.toString()
              .replaceFirst(" http://[^/]+", " ")
              .replaceAll("(?im)^(proxy-.*|connection:.*)\r\n", "")
              .replaceFirst("\r\n", "\r\nConnection: close\r\n");
      target.getOutputStream().write(passed.getBytes(UTF_8));
      target.getOutputStream().write(body);
      String answer =
          new String(target.getInputStream().readAllBytes(), StandardCharsets.ISO_8859_1);
      back.write(
          answer
              .replaceFirst("\r\n", "\r\nConnection: close\r\n")
              .getBytes(StandardCharsets.ISO_8859_1));
      return null;
    }
  }

  private Void tunnel(Socket client, Socket target) throws IOException {
    try (Socket inner = tunnels.getSocketFactory().createSocket(client, null, true)) {
      var unused =
          threads.submit(() -> target.getInputStream().transferTo(inner.getOutputStream()));
      inner.getInputStream().transferTo(target.getOutputStream());
      return null;
    }
  }

  @Override
  public void close() throws IOException {
    server.close();
    threads.shutdownNow();
  }
}
