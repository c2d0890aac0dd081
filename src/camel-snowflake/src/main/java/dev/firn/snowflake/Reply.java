package dev.firn.snowflake;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.firn.snowflake.IngestException.Reason;
import java.time.Duration;
import java.util.regex.Pattern;

/** An answer of the REST API, and what a failed one means. */
record Reply(int status, String body) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern CODE = Pattern.compile("[A-Z0-9_]{4,100}");
  private static final Pattern NEEDS_A_PERSON =
      Pattern.compile(
          "ERR_(PIPE|TABLE|SCHEMA|DATABASE)_DOES_NOT_EXIST.*|ERR_PIPE_IN_INVALID_STATE|ERR_CHANNEL_SCHEMA_EVOLUTION.*");
  private static final Pattern NEEDS_OPENING =
      Pattern.compile("STALE_.*|ERR_CHANNEL_(MUST_BE_REOPENED|HAS_INVALID|DOES_NOT_EXIST).*");

  boolean isSuccess() {
    return status / 100 == 2;
  }

  JsonNode json() {
    try {
      return JSON.readTree(body);
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }

  /** A value that the reference shows in a JSON object, and that the service sends bare. */
  String value(String field) {
    JsonNode json = json();
    return (json.isObject() ? json.path(field).asText() : json.isTextual() ? json.asText() : body)
        .strip();
  }

  /** Snowflake's code for the failure, or nothing. Its message is not used: it may quote a row. */
  String code() {
    JsonNode json = json();
    String code =
        json.isTextual()
            ? json.asText()
            : json.path("code").asText(json.path("error_code").asText());
    return CODE.matcher(code).matches() ? code : "";
  }

  /** Whether the same request may succeed later. */
  boolean isPassing() {
    return status == 408 || status == 429 || status >= 500;
  }

  IngestException outage(String host, Duration retryAfter) {
    boolean throttled = status == 429;
    return new IngestException(
        throttled ? Reason.THROTTLED : Reason.UNAVAILABLE,
        "Snowflake at %s is %s (%s)"
            .formatted(host, throttled ? "throttling requests" : "unavailable", this),
        null,
        retryAfter);
  }

  /**
   * Why a call about a table was turned down.
   *
   * @param opened whether the call needed an open channel
   */
  IngestException refusal(TableName table, boolean opened) {
    String code = code();
    if (status == 404
        && (code.startsWith("ERR_PIPE_DOES_NOT_EXIST") || (!opened && !needsAPerson(code)))) {
      return new IngestException(Reason.PIPE_NOT_FOUND, takesNoRows(table, toString()));
    }
    if (status == 403 || needsAPerson(code)) {
      return unusable(table, toString());
    }
    if (status == 409
        || (opened && (status == 404 || isSuccess()))
        || NEEDS_OPENING.matcher(code).matches()) {
      return new IngestException(
          Reason.CHANNEL_LOST, "A channel of " + table + " must be opened again (" + this + ")");
    }
    return new IngestException(
        Reason.PERMANENT,
        "Snowflake refused a request for "
            + table
            + " ("
            + this
            + "). See its Snowpipe Streaming documentation for this code.");
  }

  static boolean needsAPerson(String code) {
    return NEEDS_A_PERSON.matcher(code).matches();
  }

  static IngestException unusable(TableName table, String answer) {
    return new IngestException(Reason.PERMANENT, takesNoRows(table, answer));
  }

  private static String takesNoRows(TableName table, String answer) {
    return "Snowflake takes no rows for %s (%s). Check that the table exists, and that the role has INSERT on it and USAGE on its database and schema."
        .formatted(table, answer);
  }

  @Override
  public String toString() {
    return ("HTTP " + status + " " + code()).strip();
  }
}
