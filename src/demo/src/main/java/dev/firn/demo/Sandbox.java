package dev.firn.demo;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.broker.OwnerOnlyFiles;
import dev.firn.broker.SecuredListener;
import dev.firn.standin.StandIn;
import dev.firn.standin.registry.LocalRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** The Snowflake stand-in, a schema registry and a Kafka broker, with a file of their settings. */
public record Sandbox(
    StandIn standIn, LocalRegistry registry, EmbeddedBroker broker, Path settingsFile)
    implements AutoCloseable {
  public static Sandbox start(Path dir) throws IOException {
    return start(dir, false);
  }

  /**
   * The broker starts last, so that whoever finds it listening finds the stand-in too.
   *
   * @param secureKafka whether the settings reach the broker through TLS and SASL
   */
  public static Sandbox start(Path dir, boolean secureKafka) throws IOException {
    Path home = Files.createDirectories(dir).toAbsolutePath().normalize();
    // A trial may well be on real rows.
    OwnerOnlyFiles.directory(home.resolve("snowflake"));
    OwnerOnlyFiles.directory(home.resolve("kafka"));
    if (!Files.exists(home.resolve(".gitignore"))) {
      Files.writeString(
          home.resolve(".gitignore"),
          "/.gitignore\n/kafka/\n/kafka-tls/\n/registry/\n/sandbox.properties\n/snowflake/\n");
    }
    StandIn standIn = StandIn.start(home.resolve("snowflake"));
    LocalRegistry registry = null;
    try {
      registry = LocalRegistry.start(home.resolve("registry"), null);
      Map<String, String> settings = new TreeMap<>(standIn.settings());
      Map<String, String> brokerSettings =
          new HashMap<>(Map.of("auto.create.topics.enable", "true"));
      if (secureKafka) {
        SecuredListener listener = SecuredListener.in(home.resolve("kafka-tls"));
        brokerSettings.putAll(listener.brokerSettings());
        settings.putAll(listener.settings());
      }
      EmbeddedBroker broker = EmbeddedBroker.start(home.resolve("kafka"), brokerSettings);
      settings.putIfAbsent("kafka.brokers", broker.address());
      settings.put("kafka.schema-registry", registry.url());
      settings.put("kafka.bulk-records", "true");
      settings.put("apply.interval", "2s");
      return new Sandbox(
          standIn, registry, broker, writeSettings(home.resolve("sandbox.properties"), settings));
    } catch (IOException | RuntimeException e) {
      if (registry != null) {
        registry.close();
      }
      standIn.close();
      throw e;
    }
  }

  /** Writes a file that only its owner can read, and that nobody sees half written. */
  public static Path writeSettings(Path file, Map<String, String> settings) throws IOException {
    StringBuilder text = new StringBuilder();
    settings.forEach((key, value) -> text.append(key + " = " + value.replace("\\", "\\\\") + "\n"));
    return OwnerOnlyFiles.write(file, text.toString());
  }

  @Override
  public void close() {
    try (standIn;
        registry) {
      broker.close();
    }
  }
}
