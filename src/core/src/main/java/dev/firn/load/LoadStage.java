package dev.firn.load;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.Position;
import dev.firn.config.Mode;
import dev.firn.config.Settings;
import dev.firn.snowflake.SnowflakeAccount;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.camel.Processor;
import org.jspecify.annotations.Nullable;

/** One source's load stage: the beans of its route, and the watch over what the route has sent. */
public final class LoadStage implements AutoCloseable {
  private final ChangeLogs logs;
  private final Landings landings;
  private final RouteWatch watch;
  private final Map<String, Object> beans = new HashMap<>(RecordSteps.BY_NAME);

  public LoadStage(Settings settings, SourceBuffer buffer, SnowflakeAccount account) {
    String source = buffer.topics().source();
    BeforeSnowflake userSteps =
        new BeforeSnowflake(buffer.topics(), buffer.board(), buffer.state()::tableStates);
    RecordSchemaResolver schemas =
        new RecordSchemaResolver(
            () -> position(buffer),
            buffer.state()::schema,
            table -> settings.tables().ruleFor(table).mode() == Mode.LOG);
    logs = new ChangeLogs(settings, buffer, account);
    landings = new Landings(buffer.board(), topic -> topicIds(buffer, topic));
    LoaderClients clients =
        new LoaderClients(buffer.cluster(), config -> new WholeBatches(config, landings::fail));
    watch =
        new RouteWatch(
                "load",
                source,
                buffer.cluster().brokers(),
                clients::hasConsumer,
                landings,
                logs::forget)
            .preparing(userSteps::beginAfterRestart);
    beans.put("clients-" + source, clients);
    beans.put("load-" + source, watch);
    beans.put(
        "batch-" + source,
        new BatchSteps(schemas, userSteps, buffer.deadLetters(), logs::ensure, landings));
    beans.put("beforeSnowflake-" + source, (Processor) userSteps::run);
    beans.put("landed-" + source, landings);
  }

  private static Position position(SourceBuffer buffer) {

    Optional<Position> position = buffer.state().position();
    return position.orElseThrow(
        () ->
            new IllegalStateException(
                "Topic %s is empty. If it was lost, start capture, which reads every table again."
                    .formatted(buffer.topics().state())));
  }

  private static Map<String, String> topicIds(SourceBuffer buffer, String topic) {
    Set<String> topics = new HashSet<>(Set.of(topic));
    buffer.state().tableStates().values().forEach(table -> topics.add(table.topic()));
    return buffer.topicIds(topics);
  }

  /** By the names that {@code routes/load.yaml} knows them by. */
  public Map<String, Object> beans() {
    return beans;
  }

  public @Nullable String problem() {
    return watch.problem();
  }

  /** How many rows Snowflake has committed since the start. */
  public long landed() {
    return landings.rows();
  }

  @Override
  public void close() {
    logs.forget();
  }
}
