package dev.firn.load;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.TableMode;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.warehouse.kind.TargetKind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.camel.Processor;
import org.jspecify.annotations.Nullable;

/**
 * One source's load stage: the beans of its route, and the supervision of what the route has sent.
 */
public final class LoadStage implements AutoCloseable {
  private final ChangeLogCreator changeLogs;
  private final LandedOffsetRepository landedOffsets;
  private final LoadRouteSupervisor supervisor;
  private final ChunkStager stager;
  private final Map<String, Object> beans = new HashMap<>(LoadRecordSteps.BY_NAME);

  /**
   * @param hasSteps whether steps of the user's see a table's records in the load route
   */
  public LoadStage(
      Settings settings,
      SourceBuffer buffer,
      SnowflakeAccount account,
      Predicate<TableId> hasSteps) {
    String source = buffer.topics().source();
    BeforeSnowflakeSteps userSteps =
        new BeforeSnowflakeSteps(
            buffer.topics(), buffer.controlTopic(), buffer.state()::tableStates);
    RecordSchemaResolver schemas =
        new RecordSchemaResolver(
            () -> position(buffer),
            buffer.state()::schema,
            table -> settings.tables().ruleFor(table).mode() == TableMode.LOG);
    changeLogs = new ChangeLogCreator(settings, buffer, account);
    landedOffsets =
        new LandedOffsetRepository(buffer.controlTopic(), topic -> topicIds(buffer, topic));
    stager =
        new ChunkStager(
            settings,
            buffer,
            new SnowflakeSessionPool(null, () -> account.connect(settings.name() + ":load")),
            account.database());
    BulkRecordMapper bulkRecords =
        new BulkRecordMapper(
            buffer.controlTopic(),
            settings.destination(),
            table -> TargetKind.of(settings, table),
            hasSteps);
    Predicate<TableId> needsRows = hasSteps.or(table -> !stager.takesChunks());
    LoaderKafkaClientFactory clients =
        new LoaderKafkaClientFactory(
            buffer.cluster(),
            config ->
                new WrappedBatchConsumer(
                    config, landedOffsets::fail, new ChunkExpander(buffer, schemas, needsRows)));
    LargeRows largeRows = new LargeRows(buffer.controlTopic());
    supervisor =
        new LoadRouteSupervisor(
                "load",
                source,
                buffer.cluster().brokers(),
                clients::hasConsumer,
                landedOffsets,
                () -> {
                  changeLogs.invalidate();
                  stager.beginAttempt();
                  largeRows.beginAttempt();
                })
            .preparing(
                camel -> {
                  stager.register();
                  userSteps.beginAfterRestart(camel);
                  bulkRecords.declareAtStart(buffer.state()::tableStates);
                });
    beans.put("clients-" + source, clients);
    beans.put("load-" + source, supervisor);
    beans.put(
        "batch-" + source,
        new LoadBatchSteps(
            schemas,
            userSteps,
            new PlainRecordMapper(hasSteps, Runtime.getRuntime().availableProcessors()),
            bulkRecords,
            buffer.deadLetters(),
            changeLogs::ensure,
            landedOffsets,
            largeRows,
            stager));
    beans.put("beforeSnowflake-" + source, (Processor) userSteps::run);
    beans.put("landed-" + source, landedOffsets);
  }

  private static CapturePosition position(SourceBuffer buffer) {

    Optional<CapturePosition> position = buffer.state().position();
    return position.orElseThrow(
        () ->
            new IllegalStateException(
                "Topic %s is empty. If it was lost, start capture, which resyncs every table."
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
    return supervisor.problem();
  }

  /** How many rows Snowflake has committed since the start. */
  public long landed() {
    return landedOffsets.rows();
  }

  @Override
  public void close() {
    stager.close();
    changeLogs.invalidate();
  }
}
