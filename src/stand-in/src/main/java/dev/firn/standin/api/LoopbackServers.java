package dev.firn.standin.api;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** The HTTP servers of the stand-ins, which only this machine can reach. */
public final class LoopbackServers {
  public static final String HOST = "127.0.0.1";

  static {
    // Read once, by the JDK's first server. Without it every reply stalls for 40 ms.
    System.getProperties().putIfAbsent("sun.net.httpserver.nodelay", "true");
  }

  private LoopbackServers() {}

  /** Port 0 takes a free one. The owner names the server in the error. */
  public static HttpServer bind(int port, String owner) throws IOException {
    try {
      return HttpServer.create(new InetSocketAddress(InetAddress.getAllByName(HOST)[0], port), 0);
    } catch (BindException e) {
      throw new IOException(
          "Port %d of %s is in use. Stop what listens there, or use another directory."
              .formatted(port, owner),
          e);
    }
  }

  public static String url(HttpServer server) {
    return "http://" + HOST + ":" + server.getAddress().getPort();
  }
}
