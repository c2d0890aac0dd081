package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.snowflake.rest.SnowflakeRestClient;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.standin.Faults;
import dev.firn.standin.SharedStandIn;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.test.junit6.CamelTestSupport;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;

/**
 * A Camel context whose {@code snowflake:} component reaches the stand-in, and a schema of its own.
 */
public abstract class SnowflakeTestSupport extends CamelTestSupport {
  private static final AtomicInteger SCHEMAS = new AtomicInteger();

  public final Map<String, String> login = SharedStandIn.get().settings();
  public final Faults faults = SharedStandIn.get().faults();
  public final SnowflakeAccount account =
      SnowflakeAccount.of(
          login.get("snowflake.url"),
          login.get("snowflake.user"),
          login.get("snowflake.private-key"),
          null,
          login.get("snowflake.role"),
          login.get("snowflake.warehouse"),
          login.get("snowflake.database"));
  public final String schema = account.database() + ".ENDPOINT_" + SCHEMAS.incrementAndGet();
  public final SnowflakeComponent component = new SnowflakeComponent();

  @Override
  protected CamelContext createCamelContext() throws Exception {
    faults.commitDelay(Duration.ofMillis(20));
    sql("CREATE SCHEMA " + schema);
    createTable("T");
    CamelContext camel = super.createCamelContext();
    component.setAccount(account);
    component.getConfiguration().setFlushInterval(Duration.ofMillis(10));
    camel.addComponent("snowflake", component);
    return camel;
  }

  @AfterEach
  void endFaults() {
    faults.reset();
  }

  public SnowflakeSessionPool newSessionPool() {
    return account.newSessionPool("test");
  }

  public SnowflakeRestClient newRestClient() {
    return component.newRestClient(account, Duration.ofSeconds(30));
  }

  /** A route from {@code direct:<id>}. */
  public void route(String id, String uri) throws Exception {
    RouteBuilder.addRoutes(context, routes -> routes.from("direct:" + id).routeId(id).to(uri));
  }

  void createTable(String name) throws SQLException {
    sql("CREATE TABLE " + schema + "." + name + " (ID NUMBER(18,0), NOTE VARCHAR)");
  }

  /** The first column of each row. */
  public List<String> sql(String text) throws SQLException {
    List<String> values = new ArrayList<>();
    try (Connection connection = account.connect("test");
        java.sql.Statement statement = connection.createStatement()) {
      if (statement.execute(text)) {
        try (ResultSet rows = statement.getResultSet()) {
          while (rows.next()) {
            values.add(rows.getString(1));
          }
        }
      }
    }
    return values;
  }

  public List<Long> ids(String table) throws SQLException {
    return sql("SELECT ID FROM " + schema + "." + table + " ORDER BY ID").stream()
        .map(Long::valueOf)
        .toList();
  }

  public static List<Long> range(long first, long last) {
    return LongStream.rangeClosed(first, last).boxed().toList();
  }

  /** Rows whose ID is their offset. */
  public static Append append(String table, String stream, long first, long last) {
    return new Append(
        table,
        "partition_0",
        stream,
        range(first, last).stream()
            .map(id -> new Append.Row(id, ("{\"id\":" + id + "}").getBytes(UTF_8)))
            .toList());
  }

  /** Sends through the route {@code in}. */
  public CompletableFuture<Void> send(Append... appends) {
    return send("in", appends);
  }

  public CompletableFuture<Void> send(String route, Append... appends) {
    template.sendBody("direct:" + route, List.of(appends));
    return CompletableFuture.allOf(
        Stream.of(appends)
            .map(each -> each.committed().toCompletableFuture())
            .toArray(CompletableFuture<?>[]::new));
  }

  public static void eventually(ThrowingRunnable assertion) {
    await()
        .pollInSameThread()
        .ignoreExceptions()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(assertion);
  }

  public static void assertCommits(Future<?> outcome) {
    assertThat(outcome).succeedsWithin(Duration.ofSeconds(60));
  }

  public static void assertFails(Future<?> outcome, String cause) {
    assertThat(outcome)
        .failsWithin(Duration.ofSeconds(60))
        .withThrowableOfType(ExecutionException.class)
        .withMessageContaining(cause);
  }
}
