package dev.firn.wiring;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.buffer.format.SchemaRegistryException;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.config.TopicSettings.Encoding;
import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.CompactionEnforcer;
import dev.firn.kafka.KafkaFaults;
import dev.firn.status.PipelineStage;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;

/**
 * Tries the logins at the start, since the stages would retry a refusal for ever. Each check
 * returns at once, because an outage must not delay the start.
 */
final class StartupLoginChecks {
  private StartupLoginChecks() {}

  /** Also looks at the topics that hold the state, whichever stages run here. */
  static void checkKafka(Pipeline pipeline, Consumer<SettingsException> refusal) {
    PipelineCluster cluster = pipeline.cluster();
    inBackground("kafka-login", () -> ask(cluster, pipeline.settings(), refusal));
  }

  static void checkRegistries(
      Settings settings, Set<PipelineStage> stages, Consumer<SettingsException> refusal) {
    for (var used : inUse(settings, stages).entrySet()) {
      inBackground("registry-login", () -> ask(used.getKey(), used.getValue(), refusal));
    }
  }

  private static void inBackground(String name, Runnable check) {
    Thread thread = new Thread(check, name);
    thread.setDaemon(true);
    thread.start();
  }

  /** Each with the setting that names it. */
  private static Map<TopicSettings.Registry, String> inUse(
      Settings settings, Set<PipelineStage> stages) {
    Map<TopicSettings.Registry, String> used = new LinkedHashMap<>();
    String shared = "kafka.schema-registry";
    if (stages.contains(PipelineStage.CAPTURE) && settings.kafka().avro()) {
      used.put(requireNonNull(settings.kafka().registry()), shared);
    }
    for (TopicSettings block : settings.topics()) {
      TopicSettings.Registry registry = block.registry();
      PipelineStage reader =
          block.as() == TopicSettings.RecordKind.RAW ? PipelineStage.LOAD : PipelineStage.CAPTURE;
      List<Encoding> formats = List.of(block.keyFormat(), block.valueFormat());
      boolean needed = formats.stream().anyMatch(Encoding::needsRegistry);
      boolean mayAsk = needed || reader == PipelineStage.CAPTURE || formats.contains(Encoding.AUTO);
      if (registry == null || !stages.contains(reader) || !mayAsk) {
        continue;
      }
      String own = block.settingName("schema-registry");
      if (settings.properties().containsKey(own)) {
        used.putIfAbsent(registry, own);
      } else if (registry.user() != null || needed) {
        // An address alone says little: the sandbox gives every pipeline one.
        used.putIfAbsent(registry, shared);
      }
    }
    return used;
  }

  private static void ask(
      PipelineCluster cluster, Settings settings, Consumer<SettingsException> refusal) {
    try {
      CompactionEnforcer.requireAll(cluster, settings);
    } catch (SettingsException refused) {
      refusal.accept(refused);
    } catch (KafkaException e) {
      if (KafkaFaults.explain(e, cluster.brokers()) instanceof SettingsException refused) {
        refusal.accept(refused);
      }
    }
  }

  private static void ask(
      TopicSettings.Registry registry, String setting, Consumer<SettingsException> refusal) {
    try {
      new SchemaRegistryClient(registry).check();
    } catch (SchemaRegistryException e) {
      if (e.refused()) {
        refusal.accept(new SettingsException(setting + ": " + e.getMessage()));
      }
    }
  }
}
