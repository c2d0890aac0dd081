package dev.firn.buffer.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.Secret;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A client of Confluent's schema registry API, for any number of threads. Making one opens no
 * connection.
 */
public final class SchemaRegistryClient {
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** The API's codes for a subject, a version and a schema that it does not have. */
  private static final Set<Integer> NOT_FOUND = Set.of(40401, 40402, 40403);

  private final List<String> urls = new ArrayList<>();

  /** A user and a password, with a colon between them. */
  private final @Nullable Supplier<String> login;

  /** Made on first use, because a client has a thread of its own. */
  private static final class Http {
    static final HttpClient CLIENT =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(TIMEOUT)
            .build();
  }

  /**
   * @param url one address, or several of the same registry between commas. It may hold {@code
   *     user:password@}, which counts where no user is given
   */
  public SchemaRegistryClient(String url, @Nullable String user, @Nullable String password) {
    this(new TopicSettings.Registry(url, user, password == null ? null : Secret.of(password)));
  }

  public SchemaRegistryClient(TopicSettings.Registry given) {
    Secret password = requireNonNullElse(given.password(), Secret.of(""));
    Supplier<String> login =
        given.user() == null ? null : () -> given.user() + ":" + password.get();
    for (String each : given.url().split(",", -1)) {
      URI address = URI.create(each.strip().replaceAll("/+$", ""));
      if (login == null && address.getUserInfo() != null) {
        login = address::getUserInfo;
      }
      urls.add(address.toString().replaceFirst("//[^/]*@", "//"));
    }
    this.login = login;
  }

  /** Null where the settings name none. */
  public static @Nullable SchemaRegistryClient of(TopicSettings.@Nullable Registry given) {
    return given == null ? null : new SchemaRegistryClient(given);
  }

  /**
   * The schema with this id, and all that it refers to.
   *
   * @throws UnreadableException if the registry says that it has no such schema
   * @throws SchemaRegistryException if it could not be asked
   */
  public RegisteredSchema schema(int id) {
    JsonNode entry = call("/schemas/ids/" + id, null, "schema " + id);
    List<RegisteredSchema.Reference> references = new ArrayList<>();
    addReferences(entry, references, new HashSet<>());
    return new RegisteredSchema(
        id, entry.path("schemaType").asText("AVRO"), entry.path("schema").asText(), references);
  }

  /** Adds a version to the subject, unless it has this one, and returns the schema's id. */
  public int register(String subject, Schema schema) {
    String body = RecordFormat.JSON.createObjectNode().put("schema", schema.toString()).toString();
    return call("/subjects/" + encoded(subject) + "/versions", body, subject).path("id").asInt();
  }

  /** Asks something small, so that a wrong address or password shows before any record needs it. */
  public void check() {
    call("/schemas/types", null, "list of schema types");
  }

  private void addReferences(
      JsonNode entry, List<RegisteredSchema.Reference> found, Set<JsonNode> seen) {
    for (JsonNode reference : entry.path("references")) {
      String subject = reference.path("subject").asText();
      String version = reference.path("version").asText();
      if (seen.add(reference)) {
        JsonNode referred =
            call(
                "/subjects/%s/versions/%s?deleted=true"
                    .formatted(encoded(subject), encoded(version)),
                null,
                "version %s of %s".formatted(version, subject));
        addReferences(referred, found, seen);
        found.add(
            new RegisteredSchema.Reference(
                reference.path("name").asText(), referred.path("schema").asText()));
      }
    }
  }

  private JsonNode call(String path, @Nullable String body, String what) {
    SchemaRegistryException last = null;
    for (String url : urls) {
      try {
        return answer(send(url + path, body), what);
      } catch (IOException e) {
        last = outage("cannot be reached (" + e.getClass().getSimpleName() + ")", e);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw outage("was being asked when Firn stopped", e);
      } catch (SchemaRegistryException e) {
        last = e;
      }
    }
    throw requireNonNull(last);
  }

  private HttpResponse<byte[]> send(String url, @Nullable String body)
      throws IOException, InterruptedException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url)).timeout(TIMEOUT).header("Accept", MEDIA_TYPE);
    if (login != null) {
      request.header(
          "Authorization",
          "Basic " + Base64.getEncoder().encodeToString(login.get().getBytes(UTF_8)));
    }
    if (body != null) {
      request.header("Content-Type", MEDIA_TYPE).POST(HttpRequest.BodyPublishers.ofString(body));
    }
    return Http.CLIENT.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
  }

  private JsonNode answer(HttpResponse<byte[]> response, String what) {
    int status = response.statusCode();
    JsonNode json = parsed(response.body());
    if (status == 200 && (json.has("schema") || json.has("id") || json.isArray())) {
      return json;
    }
    if (status == 404 && NOT_FOUND.contains(json.path("error_code").asInt())) {
      throw new UnreadableException(this + " has no " + what);
    }
    if (status == 401 || status == 403) {
      throw refusal("refused the login (%d). Check its user and password.".formatted(status));
    }
    if (status == 409) {
      throw refusal(
          "finds the table's new schema incompatible with subject %s. Set that subject's compatibility to NONE."
              .formatted(what));
    }
    if (status >= 500 || status == 408 || status == 429) {
      throw outage("answers " + status, null);
    }
    throw refusal(
        status == 422
            ? "refused the schema for %s: %s".formatted(what, json.path("message").asText())
            : "does not answer as a registry does (%d). Check its address.".formatted(status));
  }

  private static JsonNode parsed(byte[] body) {
    try {
      return RecordFormat.JSON.readTree(body);
    } catch (IOException e) {
      return RecordFormat.JSON.missingNode();
    }
  }

  private SchemaRegistryException outage(String what, @Nullable Throwable cause) {
    return new SchemaRegistryException(this + " " + what, false, cause);
  }

  private SchemaRegistryException refusal(String what) {
    return new SchemaRegistryException(this + " " + what, true, null);
  }

  private static String encoded(String segment) {
    return URLEncoder.encode(segment, UTF_8).replace("+", "%20");
  }

  @Override
  public String toString() {
    return "the schema registry at " + String.join(",", urls);
  }
}
