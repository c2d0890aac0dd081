package dev.firn.wiring;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.Cluster;
import dev.firn.buffer.Compaction;
import dev.firn.buffer.KafkaFaults;
import dev.firn.buffer.format.RegistryException;
import dev.firn.buffer.format.SchemaRegistry;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.TopicSettings;
import dev.firn.config.TopicSettings.Encoding;
import dev.firn.ops.Stage;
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
final class Logins {
  private Logins() {}

  /** Also looks at the topics that hold the state, whichever stages run here. */
  static void checkKafka(Pipeline pipeline, Consumer<SettingsException> refusal) {
    Cluster cluster = pipeline.cluster();
    inBackground("kafka-login", () -> ask(cluster, pipeline.settings(), refusal));
  }

  static void checkRegistries(
      Settings settings, Set<Stage> stages, Consumer<SettingsException> refusal) {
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
  private static Map<TopicSettings.Registry, String> inUse(Settings settings, Set<Stage> stages) {
    Map<TopicSettings.Registry, String> used = new LinkedHashMap<>();
    String shared = "kafka.schema-registry";
    if (stages.contains(Stage.CAPTURE) && settings.kafka().avro()) {
      used.put(requireNonNull(settings.kafka().registry()), shared);
    }
    for (TopicSettings block : settings.topics()) {
      TopicSettings.Registry registry = block.registry();
      Stage reader = block.as() == TopicSettings.As.RAW ? Stage.LOAD : Stage.CAPTURE;
      List<Encoding> formats = List.of(block.keyFormat(), block.valueFormat());
      boolean mayReadAvro =
          reader == Stage.CAPTURE
              || formats.contains(Encoding.AUTO)
              || formats.contains(Encoding.AVRO);
      if (registry == null || !stages.contains(reader) || !mayReadAvro) {
        continue;
      }
      String own = block.settingName("schema-registry");
      if (settings.properties().containsKey(own)) {
        used.putIfAbsent(registry, own);
      } else if (registry.user() != null || formats.contains(Encoding.AVRO)) {
        // An address alone says little: the sandbox gives every pipeline one.
        used.putIfAbsent(registry, shared);
      }
    }
    return used;
  }

  private static void ask(Cluster cluster, Settings settings, Consumer<SettingsException> refusal) {
    try {
      Compaction.requireAll(cluster, settings);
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
      new SchemaRegistry(registry.url(), registry.user(), registry.password()).check();
    } catch (RegistryException e) {
      if (e.refused()) {
        refusal.accept(new SettingsException(setting + ": " + e.getMessage()));
      }
    }
  }
}
