package dev.firn.snowflake.rest;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.IngestException.Reason;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;

/** An answer of one of the REST APIs. */
public record RestResponse(int status, String body) {
  static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern CODE = Pattern.compile("[A-Z0-9_]{4,100}");

  /** A proxy's wrong header must not stop the rows for days. */
  private static final Duration LONGEST_RETRY_AFTER = Duration.ofMinutes(15);

  public boolean isSuccess() {
    return status / 100 == 2;
  }

  public JsonNode json() {
    try {
      return JSON.readTree(body);
    } catch (JsonProcessingException e) {
      return MissingNode.getInstance();
    }
  }

  /** A value that comes bare, or in a JSON object, where an OAuth grant has its own name for it. */
  String value(String field) {
    JsonNode json = json();
    return (json.isObject()
            ? json.path(field).asText(json.path("access_token").asText())
            : json.isTextual() ? json.asText() : body)
        .strip();
  }

  /** Snowflake's code for the failure, or nothing. Its message is not used: it may quote a row. */
  public String code() {
    JsonNode json = json();
    String code =
        json.isTextual()
            ? json.asText()
            : json.path("code").asText(json.path("error_code").asText());
    return CODE.matcher(code).matches() ? code : "";
  }

  /** Whether the same request may succeed later. */
  boolean isRetryable() {
    return status == 408 || status == 429 || status >= 500;
  }

  IngestException outage(String server, String retryAfterHeader) {
    boolean throttled = status == 429;
    return new IngestException(
        throttled ? Reason.THROTTLED : Reason.UNAVAILABLE,
        "%s is %s (%s)".formatted(server, throttled ? "throttling requests" : "unavailable", this),
        null,
        retryAfter(retryAfterHeader, Instant.now()));
  }

  /**
   * Reads a Retry-After header, which holds seconds or a date. Zero if it is unreadable or past.
   */
  static Duration retryAfter(String header, Instant now) {
    try {
      Duration asked =
          header.matches("\\d{1,18}")
              ? Duration.ofSeconds(Long.parseLong(header))
              : Duration.between(
                  now, DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from));
      return asked.isNegative()
          ? Duration.ZERO
          : Collections.min(List.of(asked, LONGEST_RETRY_AFTER));
    } catch (DateTimeException e) {
      return Duration.ZERO;
    }
  }

  @Override
  public String toString() {
    return ("HTTP " + status + " " + code()).strip();
  }
}
