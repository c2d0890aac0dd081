package dev.firn.standin.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.ParameterValues;
import dev.firn.standin.engine.EngineSession;
import dev.firn.standin.engine.StatementListener;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.StatementParser;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One query request: its statements, run once, and the replies that any retry gets too. */
final class QueryRequest {
  private static final Logger LOG = LoggerFactory.getLogger(QueryRequest.class);

  private final ServerContext server;
  private final String id = UUID.randomUUID().toString();
  private final JsonNode request;
  private final EngineSession session;
  private final ResultChunks files;
  private final CompletableFuture<ObjectNode> reply = new CompletableFuture<>();
  private final Map<String, ObjectNode> childReplies = new ConcurrentHashMap<>();
  private final CompletableFuture<SqlError> stop = new CompletableFuture<>();
  private volatile @Nullable Instant startedAt;
  private volatile boolean committed;

  QueryRequest(ServerContext server, JsonNode request, EngineSession session, ResultChunks files) {
    this.server = server;
    this.request = request;
    this.session = session;
    this.files = files;
  }

  String id() {
    return id;
  }

  boolean isDone() {
    return reply.isDone();
  }

  boolean answers(String queryId) {
    return id.equals(queryId) || childReplies.containsKey(queryId);
  }

  /** Whether the request held a COMMIT that ran. */
  boolean committed() {
    return committed;
  }

  /** The reply, or after the wait an invitation to ask again. */
  ObjectNode await(String queryId, Duration wait) throws InterruptedException {
    try {
      return childReplies.getOrDefault(queryId, reply.get(wait.toMillis(), TimeUnit.MILLISECONDS));
    } catch (TimeoutException | ExecutionException e) {
      return DriverResponses.inProgress(id);
    }
  }

  synchronized void cancel(SqlError reason) {
    stop.complete(reason);
    if (startedAt != null) {
      session.cancel();
    }
  }

  /** Also repeats a cancel, which DuckDB forgets if it comes between two of its statements. */
  void enforceTimeout() {
    Instant since = startedAt;
    Duration timeout = session.statementTimeout();
    if (stop.isDone() || (since != null && Instant.now().isAfter(since.plus(timeout)))) {
      cancel(SqlError.timedOut(timeout));
    }
  }

  boolean hasChunks() {
    return !files.isEmpty();
  }

  void discard() {
    files.delete();
  }

  void run() {
    startedAt = Instant.now();
    ObjectNode outcome;
    try {
      outcome = runStatements();
    } catch (SqlError e) {
      outcome = DriverResponses.failure(stop.getNow(e), id);
    } catch (RuntimeException | StackOverflowError | OutOfMemoryError e) {
      LOG.error("The stand-in failed on query {}", id, e);
      outcome = DriverResponses.failure(SqlError.internal(e.toString()), id);
    }
    synchronized (this) {
      startedAt = null;
    }
    reply.complete(outcome);
  }

  private ObjectNode runStatements() {
    List<String> statements = StatementParser.split(request.path("sqlText").asText());
    int wanted = parameter("MULTI_STATEMENT_COUNT");
    BindVariables binds = new BindVariables(request.path("bindings"));
    if (statements.isEmpty()) {
      throw SqlError.compilation(900, "42000", "Empty SQL statement.");
    } else if (wanted != 0 && wanted != statements.size()) {
      throw new SqlError(
          8,
          "0A000",
          "Actual statement count %s did not match the desired statement count %s."
              .formatted(statements.size(), wanted));
    } else if (statements.size() == 1) {
      return request.path("describeOnly").asBoolean()
          ? describe(statements.get(0))
          : execute(id, statements.get(0), binds);
    } else if (!binds.isEmpty() || request.path("describeOnly").asBoolean()) {
      throw SqlError.unsupported("a prepared request with several statements");
    }
    return executeAll(statements, binds);
  }

  /** A request's own parameters win over its session's. */
  private int parameter(String name) {
    return request.path("parameters").path(name).asInt(session.context().parameters().number(name));
  }

  private ResultCollector newRows() {
    return new ResultCollector(files, parameter(ParameterValues.CHUNK_SIZE));
  }

  private ObjectNode describe(String sql) {
    AtomicInteger binds = new AtomicInteger();
    SqlStatement statement =
        StatementParser.statement(
            sql,
            position -> {
              binds.accumulateAndGet(position, Math::max);
              return SqlExpression.NULL;
            });
    ObjectNode data =
        DriverResponses.result(
                id,
                DriverResponses.typeOf(statement),
                session.describe(statement),
                session.context())
            .put("numberOfBinds", binds.get())
            .put("arrayBindSupported", BindVariables.takesArrays(statement));
    return DriverResponses.success(newRows().addTo(data));
  }

  /** The first failure stops the rest, and leaves the statements before it done. */
  private ObjectNode executeAll(List<String> statements, BindVariables binds) {
    StringJoiner ids = new StringJoiner(",");
    StringJoiner types = new StringJoiner(",");
    for (String sql : statements) {
      String childId = UUID.randomUUID().toString();
      try {
        ObjectNode child = execute(childId, sql, binds);
        childReplies.put(childId, child);
        ids.add(childId);
        types.add(child.path("data").path("statementTypeId").asText());
      } catch (SqlError e) {
        throw new SqlError(
            100132,
            "P0000",
            "Execution of multiple statements failed on statement %s.\n%s"
                .formatted(childReplies.size() + 1, e.text()));
      }
    }
    ResultCollector rows = newRows();
    rows.add(List.of("Multiple statements executed successfully."));
    List<CatalogColumn> columns =
        List.of(CatalogColumn.of(1, "multiple statement execution", SqlType.TEXT));
    ObjectNode data =
        DriverResponses.result(id, DriverResponses.MULTIPLE_STATEMENTS, columns, session.context());
    return DriverResponses.success(
        rows.addTo(data).put("resultIds", ids.toString()).put("resultTypes", types.toString()));
  }

  private ObjectNode execute(String queryId, String sql, BindVariables binds) {
    if (stop.isDone()) {
      throw stop.join();
    }
    MeteredOutput output = new MeteredOutput();
    try {
      SqlStatement statement = binds.parse(sql);
      List<CatalogColumn> columns = session.execute(statement, output);
      committed |= statement == SqlStatement.Control.COMMIT;
      return DriverResponses.success(
          output.rows.addTo(
              DriverResponses.result(
                      queryId, DriverResponses.typeOf(statement), columns, session.context())
                  .<ObjectNode>setAll(output.transfer)));
    } finally {
      server.meter().received(sql, output.usedWarehouse);
      output.release();
    }
  }

  private final class MeteredOutput implements StatementListener {
    private final ResultCollector rows = newRows();
    private final ObjectNode transfer = ApiExchange.object();
    private boolean usedWarehouse;
    private boolean running;
    private boolean overlaps;

    /** Each statement of a block is billed and delayed by itself. */
    @Override
    public void ranInBlock(SqlStatement statement) {
      committed |= statement == SqlStatement.Control.COMMIT;
      release();
    }

    void release() {
      if (running) {
        running = false;
        server.meter().warehouseFinished();
      }
    }

    @Override
    public void transfer(ObjectNode instructions) {
      transfer.setAll(instructions);
    }

    @Override
    public void useWarehouse() {
      if (running) {
        return;
      }
      running = true;
      usedWarehouse = true;
      server.meter().warehouseStarted();
      long delay = overlaps ? 0 : server.faults().currentStatementDelay().toMillis();
      overlaps = false;
      if (delay > 0) {
        stop.copy().completeOnTimeout(SqlError.canceled(), delay, TimeUnit.MILLISECONDS).join();
      }
      if (stop.isDone()) {
        throw stop.join();
      }
    }

    @Override
    public boolean detachesChildJobs() {
      return server.faults().detachesChildJobs();
    }

    @Override
    public void overlapNext() {
      overlaps = true;
    }

    @Override
    public boolean roundsFloats() {
      return server.faults().roundsFloats();
    }

    @Override
    public void row(List<@Nullable String> cells) {
      rows.add(cells);
    }
  }
}
