package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.firn.snowflake.rest.RestResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Passes requests on to the stand-in, notes them, and can answer some itself. */
public final class Wiretap implements AutoCloseable {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final Map<String, RestResponse> answers = new ConcurrentHashMap<>();
  private volatile String retryAfter;
  private final String target;
  private final HttpServer server;

  public Wiretap(String target) throws IOException {
    this.target = target;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::handle);
    server.start();
  }

  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** The method and URI of each request so far that holds a text. */
  public List<String> requests(String part) {
    return requests.stream().filter(request -> request.contains(part)).toList();
  }

  void answer(String part, int status, String body) {
    answers.put(part, new RestResponse(status, body));
  }

  /** Adds this header to its own answers. */
  void retryAfter(String value) {
    retryAfter = value;
  }

  void passAll() {
    answers.clear();
  }

  private void handle(HttpExchange exchange) throws IOException {
    String request = exchange.getRequestMethod() + " " + exchange.getRequestURI();
    byte[] body = exchange.getRequestBody().readAllBytes();
    Optional<RestResponse> own =
        answers.entrySet().stream()
            .filter(answer -> request.contains(answer.getKey()))
            .map(Map.Entry::getValue)
            .findFirst();
    RestResponse reply = own.orElseGet(() -> forward(exchange, body));
    requests.add(request);
    if (own.isPresent() && retryAfter != null) {
      exchange.getResponseHeaders().set("Retry-After", retryAfter);
    }
    exchange.sendResponseHeaders(reply.status(), 0);
    exchange.getResponseBody().write(reply.body().getBytes(UTF_8));
    exchange.close();
  }

  private RestResponse forward(HttpExchange exchange, byte[] body) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(target + exchange.getRequestURI()))
            .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
    exchange
        .getRequestHeaders()
        .forEach(
            (name, values) -> {
              if (!name.matches("(?i)host|connection|content-length")) {
                request.header(name, values.get(0));
              }
            });
    HttpResponse<String> response =
        HTTP.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
    return new RestResponse(response.statusCode(), response.body());
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
