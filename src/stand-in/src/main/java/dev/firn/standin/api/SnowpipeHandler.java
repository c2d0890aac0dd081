package dev.firn.standin.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.standin.Faults;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoad;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.engine.PipeQueues;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The REST API of Snowpipe for files. */
public final class SnowpipeHandler {
  private static final Pattern ROUTE = Pattern.compile("(\\w+) /v1/data/pipes/([^/]+)/(\\w+)");
  private static final Duration REPORT_LIFE = Duration.ofMinutes(10);
  private static final int MAX_FILES = 5_000;
  private static final int MAX_PATH_BYTES = 1_024;
  private static final int MAX_REPORTED = 10_000;

  private final ServerContext server;
  private final PipeQueues pipes;
  private final ScopedTokenIssuer tokens;
  private final HistoryScanLimit scanLimit = new HistoryScanLimit();

  public SnowpipeHandler(ServerContext server, PipeQueues pipes, ScopedTokenIssuer tokens) {
    this.server = server;
    this.pipes = pipes;
    this.tokens = tokens;
  }

  public static boolean serves(ApiExchange exchange) {
    return ROUTE.matcher(exchange.route()).matches();
  }

  public void handle(ApiExchange exchange) throws IOException {
    Matcher route = ROUTE.matcher(exchange.route());
    if (!route.matches()) {
      throw exchange.unknownRoute();
    }
    Privileges access = new Privileges(server.store().catalog(), tokens.defaultRole(exchange));
    String name = ApiExchange.decodeSegment(route.group(2));
    if (server.faults().strikes(Faults.Fault.MISSED_PIPE_CALL)) {
      throw pipeNotFound();
    }
    switch (route.group(1) + " " + route.group(3)) {
      case "POST insertFiles" -> insert(exchange, pipe(access, name, "OPERATE"));
      case "GET insertReport" ->
          exchange.reply(200, report(exchange, pipe(access, name, "MONITOR")));
      case "GET loadHistoryScan" ->
          exchange.reply(200, history(exchange, pipe(access, name, "MONITOR")));
      default -> throw exchange.unknownRoute();
    }
  }

  /** Unlike in SQL, the name is case-sensitive even without quotes. */
  private static CatalogObject pipe(Privileges access, String name, String privilege) {
    try {
      ObjectName exact =
          name.contains("\"") ? ObjectName.parse(name) : ObjectName.of(name.split("\\.", -1));
      return access.get(ObjectKind.PIPE, exact, privilege);
    } catch (SqlError e) {
      throw e.sqlState().equals("42501")
          ? new HttpError(
              403, "390403", "Not authorized to manage the specified object. Pipe=" + name)
          : pipeNotFound();
    }
  }

  private static HttpError pipeNotFound() {
    return new HttpError(
        404, "390404", "Specified object does not exist or not authorized. Pipe not found");
  }

  private void insert(ApiExchange exchange, CatalogObject pipe) throws IOException {
    List<String> paths = new ArrayList<>();
    if (exchange.header("Content-Type").startsWith("text/plain")) {
      new String(exchange.rawBody(), UTF_8).lines().forEach(paths::add);
    } else if (exchange.header("Content-Type").startsWith("application/json")) {
      exchange.json().path("files").forEach(file -> paths.add(file.path("path").asText()));
    }
    if (paths.isEmpty()
        || paths.size() > MAX_FILES
        || paths.stream()
            .anyMatch(path -> path.isEmpty() || path.getBytes(UTF_8).length > MAX_PATH_BYTES)) {
      throw HttpError.badRequest(
          "Send 1 to 5,000 paths of up to 1,024 bytes, as application/json or text/plain");
    }
    pipes.submit(pipe, paths);
    if (!server.faults().strikes(Faults.Fault.LOST_INSERT_FILES_REPLY)) {
      exchange.reply(
          200,
          ApiExchange.object()
              .put("requestId", exchange.parameter("requestId"))
              .put("responseCode", "SUCCESS"));
    }
  }

  /** A mark is a time. A load that ends during the call may be reported again. */
  private ObjectNode report(ApiExchange exchange, CatalogObject pipe) {
    String mark = requireNonNullElse(exchange.parameter("beginMark"), "");
    if (!mark.matches("(1_\\d{1,18})?")) {
      throw HttpError.badRequest("The beginMark is not one that a report gave");
    }
    Instant kept =
        Collections.max(
            List.of(Instant.now().minus(REPORT_LIFE), server.faults().reportsExpiredAt()));
    Instant wanted =
        mark.isEmpty() ? kept : Instant.ofEpochMilli(Long.parseLong(mark.substring(2)));
    Instant since = Collections.max(List.of(kept, wanted));
    long next = System.currentTimeMillis();
    List<FileLoad> loads = pipes.loadsSince(pipe, since);
    return files(pipe, loads.subList(Math.max(0, loads.size() - MAX_REPORTED), loads.size()))
        .put("completeResult", !wanted.isBefore(kept) && loads.size() <= MAX_REPORTED)
        .put("nextBeginMark", "1_" + next);
  }

  private ObjectNode history(ApiExchange exchange, CatalogObject pipe) {
    Instant start = time(exchange, "startTimeInclusive");
    Instant end =
        exchange.parameter("endTimeExclusive") == null
            ? Instant.now().plusMillis(1)
            : time(exchange, "endTimeExclusive");
    List<FileLoad> loads =
        pipes.loadsSince(pipe, start).stream()
            .filter(load -> hasEnded(load) && load.atMillis() < end.toEpochMilli())
            .toList();
    List<FileLoad> shown = loads.subList(0, Math.min(loads.size(), MAX_REPORTED));
    scanLimit.admit(pipe, shown);
    return files(pipe, shown)
        .put("completeResult", shown.size() == loads.size())
        .put("startTimeInclusive", start.toString())
        .put("endTimeExclusive", end.toString())
        .put("rangeStartTime", shown.isEmpty() ? null : iso(shown.get(0).atMillis()))
        .put("rangeEndTime", shown.isEmpty() ? null : iso(shown.get(shown.size() - 1).atMillis()));
  }

  private static Instant time(ApiExchange exchange, String parameter) {
    try {
      return OffsetDateTime.parse(requireNonNullElse(exchange.parameter(parameter), ""))
          .toInstant();
    } catch (DateTimeParseException e) {
      throw HttpError.badRequest(parameter + " must be a time in ISO 8601");
    }
  }

  private static ObjectNode files(CatalogObject pipe, List<FileLoad> loads) {
    ObjectNode reply = ApiExchange.object().put("pipe", pipe.name().toString());
    ArrayNode files = reply.putArray("files");
    for (FileLoad load : loads) {
      files
          .addObject()
          .put("path", load.path())
          .put("stageLocation", load.stageLocation())
          .put("fileSize", load.size())
          .put("timeReceived", iso(load.receivedAtMillis()))
          .put("lastInsertTime", hasEnded(load) ? iso(load.atMillis()) : null)
          .put("rowsInserted", load.rowsLoaded())
          .put("rowsParsed", load.rowsParsed())
          .put("errorsSeen", load.errors())
          .put("firstError", load.firstError())
          .put("complete", load.status() == FileLoad.Status.LOADED)
          .put("status", load.status().name());
    }
    return reply;
  }

  private static boolean hasEnded(FileLoad load) {
    return load.status() != FileLoad.Status.LOAD_IN_PROGRESS;
  }

  private static String iso(long millis) {
    return Instant.ofEpochMilli(millis).toString();
  }
}
