package dev.firn.standin.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.firn.standin.api.ApiExchange;
import dev.firn.standin.api.LoopbackServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A schema registry on a loopback port, kept in one directory. */
public final class LocalRegistry implements AutoCloseable {

  private static final int MOST_BYTES = 8 << 20;

  private final HttpServer server;
  private final SubjectStore subjects;
  private final @Nullable String authorization;

  private LocalRegistry(HttpServer server, SubjectStore subjects, @Nullable String login) {
    this.server = server;
    this.subjects = subjects;
    this.authorization =
        login == null ? null : "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8));
  }

  /**
   * The first start in a directory picks a free port, and later ones reuse it.
   *
   * @param login the {@code user:password} to ask for, or null to let anyone in
   */
  public static LocalRegistry start(Path dir, @Nullable String login) throws IOException {
    SubjectStore subjects = new SubjectStore(Files.createDirectories(dir).resolve("schemas.json"));
    HttpServer server = LoopbackServers.bind(subjects.port(), "the schema registry in " + dir);
    subjects.keepPort(server.getAddress().getPort());
    LocalRegistry registry = new LocalRegistry(server, subjects, login);
    server.createContext("/", registry::handle);
    server.start();
    return registry;
  }

  public String url() {
    return LoopbackServers.url(server);
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void handle(HttpExchange http) throws IOException {
    try (http) {
      byte[] body = http.getRequestBody().readNBytes(MOST_BYTES);
      try {
        if (authorization != null
            && !authorization.equals(http.getRequestHeaders().getFirst("Authorization"))) {
          throw new RegistryError(401, "Unauthorized");
        }
        reply(http, 200, answer(http.getRequestMethod(), http.getRequestURI().getRawPath(), body));
      } catch (RegistryError e) {
        reply(http, e.status(), e.body());
      }
    }
  }

  private Object answer(String method, String rawPath, byte[] body) throws IOException {
    String[] path =
        Arrays.stream(rawPath.substring(1).split("/", -1))
            .map(ApiExchange::decodeSegment)
            .toArray(String[]::new);
    String route =
        rawPath
            .replaceFirst("^/(subjects|config|schemas/ids)/[^/]+", "/$1/*")
            .replaceFirst("/versions/[^/]+$", "/versions/*");
    return switch (method + " " + route) {
      case "GET /schemas/types" -> List.of("JSON", "PROTOBUF", "AVRO");
      case "GET /config", "GET /config/*" ->
          Map.of("compatibilityLevel", subjects.level(path.length > 1 ? path[1] : ""));
      case "PUT /config", "PUT /config/*" ->
          Map.of(
              "compatibility",
              subjects.setLevel(path.length > 1 ? path[1] : "", posted(body).compatibility()));
      case "GET /schemas/ids/*" ->
          SubjectStore.JSON
              .<ObjectNode>valueToTree(subjects.byId(path[2]))
              .retain("schemaType", "schema", "references");
      case "GET /subjects" -> subjects.names();
      case "GET /subjects/*/versions" ->
          subjects.of(path[1]).stream().map(SubjectStore.Version::version).toList();
      case "GET /subjects/*/versions/*" -> subjects.version(path[1], path[3]);
      case "POST /subjects/*" -> subjects.lookUp(path[1], posted(body));
      case "POST /subjects/*/versions" -> Map.of("id", subjects.register(path[1], posted(body)));
      default ->
          throw new RegistryError(
              404, "The sandbox's registry does not serve " + method + " " + route);
    };
  }

  private static SubjectStore.Posted posted(byte[] body) {
    try {
      SubjectStore.Posted posted = SubjectStore.JSON.readValue(body, SubjectStore.Posted.class);
      return posted == null ? new SubjectStore.Posted(null, null, null, null, null) : posted;
    } catch (IOException e) {
      throw new RegistryError(400, "The body must be JSON like {\"schema\": \"…\"}");
    }
  }

  private static void reply(HttpExchange http, int status, Object body) throws IOException {
    byte[] json = SubjectStore.JSON.writeValueAsBytes(body);
    http.getResponseHeaders().set("Content-Type", "application/vnd.schemaregistry.v1+json");
    http.sendResponseHeaders(status, json.length);
    http.getResponseBody().write(json);
  }
}
