package dev.firn.apply;

import dev.firn.config.Settings;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.camel.Endpoint;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.component.direct.DirectComponent;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.ResourceHelper;

/** One process that runs {@code routes/apply.yaml}, polled by the test instead of a scheduler. */
public final class ApplyProcess implements AutoCloseable {

  /** Sees each statement before it is sent, and may throw in its place. */
  public interface Watcher {
    void before(String sql) throws SQLException;
  }

  public final ApplyStage stage;

  /** A route's own step can add to it, as the bean {@code notes}. */
  final List<Object> notes = new ArrayList<>();

  public Watcher watcher = sql -> {};

  private final DefaultCamelContext camel = new DefaultCamelContext();
  private final ProducerTemplate polls;

  ApplyProcess(ApplyFixture fixture, Settings settings) {
    this(fixture, settings, route -> route);
  }

  /**
   * @param edit changes the text of the route, as a user might in a copy
   */
  ApplyProcess(ApplyFixture fixture, Settings settings, UnaryOperator<String> edit) {
    stage =
        new ApplyStage(
            settings,
            FakeCapture.SOURCE,
            fixture.account.database(),
            () -> watched(fixture.meter.watch(fixture.account.connect("apply-test"))),
            fixture.capture,
            fixture.controlTopic,
            () -> List.copyOf(fixture.deadLetters),
            fixture::now);
    stage.beans().forEach(camel.getRegistry()::bind);
    camel.getRegistry().bind("notes", notes);
    camel.addComponent(
        "scheduler",
        new DirectComponent() {
          @Override
          protected Endpoint createEndpoint(
              String uri, String remaining, Map<String, Object> parameters) throws Exception {
            parameters.clear();
            return super.createEndpoint(uri, remaining, parameters);
          }
        });
    try {
      PluginHelper.getRoutesLoader(camel)
          .loadRoutes(
              ResourceHelper.fromString(
                  "apply.yaml", edit.apply(Files.readString(Path.of("routes/apply.yaml")))));
      camel.start();
      camel.addRouteFromTemplate(
          "apply", "apply", Map.<String, Object>of("source", FakeCapture.SOURCE));
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
    polls = camel.createProducerTemplate();
  }

  void poll() {
    polls.sendBody("scheduler:apply-" + FakeCapture.SOURCE, null);
  }

  /** From the first statement that meets the condition on, nothing reaches Snowflake. */
  void dieAt(Predicate<String> fatal) {
    AtomicBoolean dead = new AtomicBoolean();
    watcher =
        sql -> {
          if (dead.get() || fatal.test(sql)) {
            dead.set(true);
            throw new SQLException("killed", "08006");
          }
        };
  }

  private Connection watched(Connection connection) {
    return (Connection)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Connection.class},
            (proxy, method, arguments) -> {
              Object result = call(connection, method, arguments);
              return result instanceof Statement statement ? watched(statement) : result;
            });
  }

  private Object watched(Statement statement) {
    return Proxy.newProxyInstance(
        getClass().getClassLoader(),
        new Class<?>[] {Statement.class},
        (proxy, method, arguments) -> {
          if (method.getName().startsWith("execute")) {
            watcher.before((String) arguments[0]);
          }
          return call(statement, method, arguments);
        });
  }

  private static Object call(Object target, Method method, Object[] arguments) throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }

  @Override
  public void close() {
    camel.stop();
    stage.close();
  }
}
