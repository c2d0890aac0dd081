package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.snowflake.IngestException.Reason;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The calls of Snowpipe's REST API. Each blocks, is tried once, and throws {@link IngestException}.
 */
final class SnowpipeApi {
  private static final Set<String> ENDED = Set.of("LOADED", "PARTIALLY_LOADED", "LOAD_FAILED");

  /** What a pipe says of its files. Their errors are not read, as they quote rows. */
  record Report(JsonNode body) {
    /**
     * By path, the files whose loads have ended. Only the status tells: {@code complete} also asks
     * for success.
     */
    Map<String, Loaded> ended() {
      return body.path("files")
          .valueStream()
          .filter(file -> ENDED.contains(file.path("status").asText()))
          .collect(
              Collectors.toMap(
                  file -> file.path("path").asText(),
                  file -> new Loaded(file.path("rowsInserted").asLong()),
                  Loaded::larger));
    }

    @Nullable String nextBeginMark() {
      return body.path("nextBeginMark").textValue();
    }
  }

  private final IngestSession session;

  SnowpipeApi(IngestSession session) {
    this.session = session;
  }

  void insertFiles(String pipe, String path) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.putArray("files").addObject().put("path", path);
    call(
        pipe,
        "insertFiles",
        HttpRequest.newBuilder()
            .header("Content-Type", "application/json")
            .POST(BodyPublishers.ofString(body.toString())));
  }

  /** The last ten minutes, or what has happened since an earlier report. */
  Report insertReport(String pipe, @Nullable String beginMark) {
    String since = beginMark == null ? "" : "?beginMark=" + encode(beginMark);
    return new Report(call(pipe, "insertReport" + since, HttpRequest.newBuilder()));
  }

  /** A long history comes in parts, whose files are put together. */
  Report loadHistoryScan(String pipe, Instant since) {
    ObjectNode all = JsonNodeFactory.instance.objectNode();
    ArrayNode files = all.putArray("files");
    String from = since.toString();
    while (true) {
      JsonNode part =
          call(
              pipe, "loadHistoryScan?startTimeInclusive=" + encode(from), HttpRequest.newBuilder());
      part.path("files").forEach(files::add);
      String next = part.path("rangeEndTime").asText(from);
      if (part.path("completeResult").asBoolean(true) || next.equals(from)) {
        return new Report(all);
      }
      from = next;
    }
  }

  private JsonNode call(String pipe, String action, HttpRequest.Builder request) {
    Reply reply = session.callAccount("/v1/data/pipes/" + encode(pipe) + "/" + action, request);
    if (!reply.isSuccess()) {
      throw new IngestException(
          reply.status() == 404 ? Reason.PIPE_NOT_FOUND : Reason.PERMANENT,
          "Snowflake refused a request for the pipe %s (%s). Check that it exists, and that the user's default role is the role that made it, or has OPERATE and MONITOR on it."
              .formatted(pipe, reply));
    }
    return reply.json();
  }

  private static String encode(String value) {
    return URLEncoder.encode(value, UTF_8).replace("+", "%20");
  }
}
