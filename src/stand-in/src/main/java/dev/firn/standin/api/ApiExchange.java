package dev.firn.standin.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.sun.net.httpserver.HttpExchange;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** One HTTP request and its answer. */
public final class ApiExchange {
  private static final int MAX_BODY_BYTES = 64 << 20;
  private static final ObjectMapper JSON =
      new ObjectMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxStringLength(MAX_BODY_BYTES).build())
              .build());

  private final HttpExchange http;
  private final byte[] body;
  private final Map<String, String> query;

  /** The body is read at once, so that a refusal does not cut the connection under the client. */
  public ApiExchange(HttpExchange http) throws IOException {
    this.http = http;
    this.body = http.getRequestBody().readNBytes(MAX_BODY_BYTES);
    this.query = fields(requireNonNullElse(http.getRequestURI().getRawQuery(), ""));
  }

  public static ObjectNode object() {
    return JSON.createObjectNode();
  }

  static JsonNode parse(byte[] json) throws IOException {
    return JSON.readTree(json);
  }

  /** A segment of a path, in which a plus is no space. */
  public static String decodeSegment(String segment) {
    return URLDecoder.decode(segment.replace("+", "%2B"), UTF_8);
  }

  public static InputStream decoded(byte[] bytes, String encoding) throws IOException {
    InputStream raw = new ByteArrayInputStream(bytes);
    return switch (encoding) {
      case "", "identity" -> raw;
      case "gzip" -> new GZIPInputStream(raw, 1 << 16);
      case "zstd" -> new ZstdInputStreamNoFinalizer(raw);
      default ->
          throw new HttpError(415, "ERR_INVALID_REQUEST", "Content-Encoding must be gzip or zstd");
    };
  }

  /** The method and the path, which is still percent-encoded. */
  public String route() {
    return http.getRequestMethod() + " " + http.getRequestURI().getRawPath();
  }

  String address() {
    return http.getRemoteAddress().getAddress().getHostAddress();
  }

  /** Empty if absent. */
  public String header(String name) {
    return requireNonNullElse(http.getRequestHeaders().getFirst(name), "");
  }

  public @Nullable String parameter(String name) {
    return query.get(name);
  }

  public byte[] rawBody() {
    return body;
  }

  public JsonNode json() {
    try (InputStream in = decoded(body, header("Content-Encoding"))) {
      return parse(in.readNBytes(MAX_BODY_BYTES));
    } catch (IOException e) {
      throw HttpError.badRequest("The body is not JSON");
    }
  }

  public Map<String, String> form() {
    return fields(new String(body, UTF_8));
  }

  public void reply(int status, JsonNode json) throws IOException {
    send(status, "application/json", JSON.writeValueAsBytes(json));
  }

  public void replyText(String text) throws IOException {
    send(200, "text/plain", text.getBytes(UTF_8));
  }

  public void replyFile(Path file) throws IOException {
    http.sendResponseHeaders(200, Files.size(file));
    Files.copy(file, http.getResponseBody());
  }

  public HttpError unknownRoute() {
    return new HttpError(404, "390404", "The stand-in does not know " + route());
  }

  private void send(int status, String type, byte[] content) throws IOException {
    http.getResponseHeaders().set("Content-Type", type);
    http.sendResponseHeaders(status, content.length);
    http.getResponseBody().write(content);
  }

  private static Map<String, String> fields(String encoded) {
    Map<String, String> fields = new HashMap<>();
    for (String field : encoded.split("&", -1)) {
      String[] parts = field.split("=", 2);
      if (parts.length == 2) {
        fields.put(URLDecoder.decode(parts[0], UTF_8), URLDecoder.decode(parts[1], UTF_8));
      }
    }
    return fields;
  }
}
