package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.snowflake.channel.RowSender;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckHelper;
import org.apache.camel.health.HealthCheckRegistry;
import org.apache.camel.health.HealthCheckRepository;
import org.apache.camel.impl.health.DefaultHealthCheckRegistry;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.Configurator;
import org.junit.jupiter.api.Test;

/** Snowflake fails, and the route stops, at bad moments. */
class FaultsIT extends SnowflakeTestSupport {
  private String uri(String options) {
    return "snowflake:" + schema + "?waitForCommit=false&" + options;
  }

  @Test
  void rowsLandOnceAndInOrderThroughEveryPassingFault() throws Exception {
    route("in", uri("flushRows=14"));
    List<Runnable> mishaps =
        List.of(
            faults::loseNextAppendReply,
            faults::invalidateChannels,
            faults::expireTokens,
            () -> faults.throttleNext(2));
    Random random = new Random(1);
    List<Long> completed = new CopyOnWriteArrayList<>();
    List<Future<Void>> outcomes = new ArrayList<>();
    for (long batch : range(0, 47)) {
      Append append =
          append("T", "a", Math.max(0, batch * 10 - random.nextInt(15)), batch * 10 + 9);
      outcomes.add(append.committed().thenRun(() -> completed.add(batch)).toCompletableFuture());
      template.sendBody("direct:in", append);
      if (batch % 4 == 3) {
        // The fault strikes while the later batches are under way.
        assertCommits(outcomes.get((int) batch - 3));
        mishaps.get((int) batch / 4 % 4).run();
      }
    }
    outcomes.forEach(SnowflakeTestSupport::assertCommits);
    faults.reset();
    assertThat(ids("T")).isEqualTo(range(0, 479));
    assertThat(completed).isEqualTo(range(0, 47));
  }

  @Test
  void anOutageIsReportedAndOutlasted() throws Exception {
    HealthCheckRegistry registry = new DefaultHealthCheckRegistry(context);
    HealthCheckRepository producers = (HealthCheckRepository) registry.resolveById("producers");
    producers.setEnabled(true);
    registry.register(producers);
    context.getCamelContextExtension().addContextPlugin(HealthCheckRegistry.class, registry);
    route("in", uri("flushRows=4"));
    assertCommits(send(append("T", "a", 0, 9)));
    assertThat(health().getState()).isEqualTo(HealthCheck.State.UP);

    faults.outage(true);
    Future<Void> outcome = send(append("T", "a", 10, 19));
    await().untilAsserted(() -> assertThat(component.problem()).contains("HTTP 503"));
    assertThat(health().getState()).isEqualTo(HealthCheck.State.DOWN);
    assertThat(health().getMessage()).contains(component.problem());

    faults.outage(false);
    assertCommits(outcome);
    await().until(() -> health().getState() == HealthCheck.State.UP);
    assertThat(ids("T")).isEqualTo(range(0, 19));
  }

  @Test
  void anOutageIsLoggedOnceForAllChannels() throws Exception {
    StringWriter log = new StringWriter();
    WriterAppender appender = WriterAppender.newBuilder().setName("outage").setTarget(log).build();
    appender.start();
    Logger logger = (Logger) LogManager.getLogger(RowSender.class);
    logger.addAppender(appender);
    Level before = logger.getLevel();
    Configurator.setLevel(logger.getName(), Level.WARN);
    try {
      createTable("OTHER");
      route("in", uri("flushRows=4"));
      faults.outage(true);
      Future<Void> outcome = send(append("T", "a", 0, 9), append("OTHER", "a", 0, 9));
      await().until(() -> component.problem() != null);
      faults.outage(false);
      assertCommits(outcome);
      assertThat(log.toString()).containsOnlyOnce("HTTP 503");
    } finally {
      logger.removeAppender(appender);
      Configurator.setLevel(logger.getName(), before);
    }
  }

  @Test
  void requestsThatAreServedAfterTheirTimeoutLandNothingTwice() throws Exception {
    route("in", uri("requestTimeout=600ms"));
    assertCommits(send(append("T", "a", 0, 9)));
    faults.hang(true);
    Future<Void> outcome = send(append("T", "a", 10, 19));
    await().untilAsserted(() -> assertThat(component.problem()).contains("no answer"));
    faults.hang(false);
    assertCommits(outcome);
    assertThat(ids("T")).isEqualTo(range(0, 19));
  }

  @Test
  void aFullProducerWaitsForCommits() throws Exception {
    route("in", uri("maxUncommittedBytes=1"));
    Future<Void> first = send(append("T", "a", 0, 9));
    Future<Void> second = send(append("T", "a", 10, 19));
    assertThat(first).isDone();
    assertCommits(second);
  }

  @Test
  void anInterruptFreesAWaitingCallerAndLeavesNoGap() throws Exception {
    route("in", uri("maxUncommittedBytes=1"));
    faults.outage(true);
    Future<Void> first = send(append("T", "a", 0, 9));
    Append second = append("T", "a", 10, 19);
    Thread caller =
        new Thread(
            () -> template.send("direct:in", exchange -> exchange.getMessage().setBody(second)));
    caller.start();
    await().until(() -> caller.getState() == Thread.State.TIMED_WAITING);
    caller.interrupt();
    assertFails(second.committed().toCompletableFuture(), "were not sent");

    faults.outage(false);
    assertCommits(first);
    assertFails(send(append("T", "a", 20, 29)), "were not sent");
    assertThat(ids("T")).isEqualTo(range(0, 9));
  }

  @Test
  void aRouteStopsWhileItWaitsForRoom() throws Exception {
    RouteBuilder.addRoutes(
        context,
        routes ->
            routes
                .from("timer:in?period=1&delay=0")
                .routeId("in")
                .setBody(exchange -> append("T", "a", 0, 9))
                .to("mock:before")
                .to(uri("maxUncommittedBytes=1&drainTimeout=0"))
                .autoStartup(false));
    faults.hang(true);
    context.getRouteController().startRoute("in");
    await().until(() -> getMockEndpoint("mock:before").getReceivedCounter() == 2);
    assertThat(context.getRouteController().stopRoute("in", 30, TimeUnit.SECONDS, true))
        .as("stopped before Camel gave up")
        .isTrue();
    assertFails(
        getMockEndpoint("mock:before")
            .getExchanges()
            .get(0)
            .getMessage()
            .getBody(Append.class)
            .committed()
            .toCompletableFuture(),
        "producer stopped");
  }

  @Test
  void aStopSendsWhatIsHeld() throws Exception {
    route("in", uri("flushInterval=1h&drainTimeout=1m"));
    Future<Void> outcome = send(append("T", "a", 0, 9));
    context.getRouteController().stopRoute("in");
    assertCommits(outcome);
    assertThat(ids("T")).isEqualTo(range(0, 9));
  }

  private HealthCheck.Result health() {
    return HealthCheckHelper.invokeReadiness(context, "full").stream()
        .filter(result -> result.getCheck().getId().startsWith("producer:snowflake-"))
        .findFirst()
        .orElseThrow();
  }
}
