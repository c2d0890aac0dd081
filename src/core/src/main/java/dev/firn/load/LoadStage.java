package dev.firn.load;

import dev.firn.buffer.SourceBuffer;
import dev.firn.config.Settings;
import dev.firn.snowflake.SnowflakeAccount;
import java.util.HashMap;
import java.util.Map;
import org.apache.camel.Processor;
import org.jspecify.annotations.Nullable;

/** One source's load stage: the beans of its route, and the watch over what the route has sent. */
public final class LoadStage implements AutoCloseable {
  private final String source;
  private final ChangeLogs logs;
  private final Landings landings;
  private final LoaderClients clients;
  private final BeforeSnowflake userSteps;
  private final BatchSteps steps;
  private final RouteWatch watch;

  public LoadStage(Settings settings, SourceBuffer buffer, SnowflakeAccount account) {
    this.source = buffer.topics().source();
    this.logs = new ChangeLogs(settings, buffer, account);
    this.landings = new Landings(buffer);
    this.clients =
        new LoaderClients(buffer.cluster(), config -> new WholeBatches(config, landings::fail));
    this.userSteps = new BeforeSnowflake(buffer);
    this.steps = new BatchSteps(settings.tables(), buffer, logs, landings, userSteps);
    this.watch =
        new RouteWatch("load", buffer, source, clients, landings, logs::forget)
            .preparing(userSteps::beginAfterRestart);
  }

  /** By the names that {@code routes/load.yaml} knows them by. */
  public Map<String, Object> beans() {
    Map<String, Object> beans = new HashMap<>(RecordSteps.byName());

    beans.put("clients-" + source, clients);
    beans.put("load-" + source, watch);
    beans.put("batch-" + source, steps);
    beans.put("beforeSnowflake-" + source, (Processor) userSteps::run);
    beans.put("landed-" + source, landings);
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
