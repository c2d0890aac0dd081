package dev.firn.snowflake.files;

import static dev.firn.snowflake.rest.SnowflakeRestClient.encode;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.IngestException.Reason;
import dev.firn.snowflake.rest.RestResponse;
import dev.firn.snowflake.rest.SnowflakeRestClient;
import java.net.http.HttpRequest;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The calls of Snowpipe's REST API. Each blocks, is tried once, and throws {@link IngestException}.
 */
record SnowpipeApi(SnowflakeRestClient client) {
  /**
   * What a pipe says of its files. Their errors are not read, as they quote rows.
   *
   * @param ended by path, the files whose loads have ended
   */
  record InsertReport(Map<String, FileLoadResult> ended, @Nullable String nextBeginMark) {}

  void insertFiles(String pipe, String path) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.putArray("files").addObject().put("path", path);
    call(pipe, "insertFiles", SnowflakeRestClient.json("POST", body));
  }

  /** The last ten minutes, or what has happened since an earlier report. */
  InsertReport insertReport(String pipe, @Nullable String beginMark) {
    String since = beginMark == null ? "" : "?beginMark=" + encode(beginMark);
    JsonNode report = call(pipe, "insertReport" + since, HttpRequest.newBuilder());
    Map<String, FileLoadResult> ended = new HashMap<>();
    addEnded(report, ended);
    return new InsertReport(ended, report.path("nextBeginMark").textValue());
  }

  /** By path, the files whose loads have ended. A long history comes in parts. */
  Map<String, FileLoadResult> loadHistoryScan(String pipe, Instant since) {
    Map<String, FileLoadResult> ended = new HashMap<>();
    String from = since.toString();
    while (true) {
      JsonNode part =
          call(
              pipe, "loadHistoryScan?startTimeInclusive=" + encode(from), HttpRequest.newBuilder());
      addEnded(part, ended);
      String next = part.path("rangeEndTime").asText(from);
      if (part.path("completeResult").asBoolean(true) || next.equals(from)) {
        return ended;
      }
      from = next;
    }
  }

  private JsonNode call(String pipe, String action, HttpRequest.Builder request) {
    RestResponse response =
        client.callAccount("/v1/data/pipes/" + encode(pipe) + "/" + action, request);
    if (!response.isSuccess()) {
      throw new IngestException(
          response.status() == 404 ? Reason.PIPE_NOT_FOUND : Reason.PERMANENT,
          "Snowflake refused a request for the pipe %s (%s). Check that it exists, and that the user's default role is the role that made it, or has OPERATE and MONITOR on it."
              .formatted(pipe, response));
    }
    return response.json();
  }

  /** Only the status tells: {@code complete} also asks for success. */
  private static void addEnded(JsonNode report, Map<String, FileLoadResult> ended) {
    for (JsonNode file : report.path("files")) {
      if (FileLoadResult.hasEnded(file.path("status").asText())) {
        ended.merge(
            file.path("path").asText(),
            new FileLoadResult(file.path("rowsInserted").asLong()),
            FileLoadResult::larger);
      }
    }
  }
}
