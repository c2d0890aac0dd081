package dev.firn.broker;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.commons.io.output.NullPrintStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.Feature;
import org.apache.kafka.server.common.MetadataVersion;
import org.slf4j.LoggerFactory;

/** A one-node Kafka cluster in this process, which holds its directory's lock while it runs. */
final class BrokerNode implements AutoCloseable {
  private static final int MEGABYTE = 1024 * 1024;
  private static final int NODE_ID = 1;
  private static final int COULD_NOT_FINISH = 3;
  private static final String CONTROLLER = "CONTROLLER";
  private static final String CLIENTS = "CLIENTS";

  /** Closing any channel on a file drops the process's locks on it, so we never open a second. */
  private static final Set<Path> LOCKED_HERE = ConcurrentHashMap.newKeySet();

  private final Path dir;
  private final FileChannel lock;
  private final KafkaRaftServer server;

  private BrokerNode(Path dir, FileChannel lock, KafkaRaftServer server) {
    this.dir = dir;
    this.lock = lock;
    this.server = server;
  }

  /** Empty if a node already runs in the directory, which must be a real path. */
  static Optional<BrokerNode> tryStart(Path dir, boolean needsLogin, Map<String, String> overrides)
      throws IOException {
    if (!LOCKED_HERE.add(dir)) {
      return Optional.empty();
    }
    FileChannel lock = null;
    BrokerNode node = null;
    try {
      lock =
          FileChannel.open(
              dir.resolve("broker.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      if (lock.tryLock() != null) {
        node = new BrokerNode(dir, lock, startServer(dir, needsLogin, overrides));
      }
      return Optional.ofNullable(node);
    } finally {
      if (node == null) {
        if (lock != null) {
          lock.close();
        }
        LOCKED_HERE.remove(dir);
      }
    }
  }

  private static KafkaRaftServer startServer(
      Path dir, boolean needsLogin, Map<String, String> overrides) throws IOException {
    if (dir.toString().contains(",")) {
      throw new IOException("Kafka cannot keep its data in " + dir + ". Use a path with no comma.");
    }
    Path log = dir.resolve("log");
    BrokerPorts ports = BrokerPorts.claim(dir);
    Properties settings = settings(log, ports);
    if (needsLogin) {
      SaslPlainLogin login = SaslPlainLogin.claim(dir);
      login.writeClientFiles(dir, ports.address());
      requireLogin(settings, login);
    }
    overrides.forEach(
        (key, value) ->
            settings.merge(
                key, value, (own, given) -> key.equals("listeners") ? own + "," + given : given));
    if (!Files.exists(log.resolve("meta.properties"))) {
      format(log);
    }
    // Kafka ends the process when it cannot write, and would not say what to do.
    org.apache.kafka.common.utils.Exit.setHaltProcedure((code, message) -> halt(dir));
    KafkaRaftServer server =
        new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    try {
      server.startup();
      return server;
    } catch (RuntimeException e) {
      server.shutdown();
      throw new IOException("The embedded broker in " + dir + " did not start", e);
    }
  }

  private static void halt(Path dir) {
    LoggerFactory.getLogger(BrokerNode.class)
        .error(
            "The embedded broker cannot go on in {}, whose disk has {} MB free. Make room there, and start `firn run` again. Nothing is lost: the sources keep what Kafka has not taken.",
            dir,
            dir.toFile().getUsableSpace() / MEGABYTE);
    Runtime.getRuntime().halt(COULD_NOT_FINISH);
  }

  private static void format(Path log) throws IOException {
    try {
      new Formatter()
          .setPrintStream(NullPrintStream.INSTANCE)
          .setNodeId(NODE_ID)
          .setClusterId(Uuid.randomUuid().toString())
          .addDirectory(log.toString())
          .setMetadataLogDirectory(log.toString())
          .setControllerListenerName(CONTROLLER)
          .setReleaseVersion(MetadataVersion.latestProduction())
          .setSupportedFeatures(Feature.PRODUCTION_FEATURES)
          .run();
    } catch (Exception e) {
      throw new IOException("The embedded broker cannot prepare " + log, e);
    }
  }

  private static Properties settings(Path log, BrokerPorts ports) throws IOException {
    String controller = BrokerPorts.HOST + ":" + ports.controller();
    Properties settings = new Properties();
    try (InputStream fixed = BrokerNode.class.getResourceAsStream("/embedded-broker.properties")) {
      settings.load(fixed);
    }
    settings.put("node.id", NODE_ID);
    settings.put("log.dirs", log.toString());
    settings.put(
        "listeners", CLIENTS + "://" + ports.address() + "," + CONTROLLER + "://" + controller);
    settings.put("controller.listener.names", CONTROLLER);
    settings.put("inter.broker.listener.name", CLIENTS);
    settings.put("listener.security.protocol.map", protocols("PLAINTEXT"));
    settings.put("controller.quorum.voters", NODE_ID + "@" + controller);

    return settings;
  }

  /** The controller needs it too: its listener takes requests that make and delete topics. */
  private static void requireLogin(Properties settings, SaslPlainLogin login) {
    settings.put("listener.security.protocol.map", protocols("SASL_PLAINTEXT"));
    settings.put("sasl.enabled.mechanisms", "PLAIN");
    settings.put("sasl.mechanism.inter.broker.protocol", "PLAIN");
    settings.put("sasl.mechanism.controller.protocol", "PLAIN");
    settings.put("listener.name.clients.plain.sasl.jaas.config", login.brokerJaas());
    settings.put("listener.name.controller.plain.sasl.jaas.config", login.brokerJaas());
  }

  private static String protocols(String own) {
    return "%s:%s,%s:%s,SSL:SSL,SASL_SSL:SASL_SSL".formatted(CLIENTS, own, CONTROLLER, own);
  }

  @Override
  public void close() throws IOException {
    try (lock) {
      server.shutdown();
      server.awaitShutdown();
    } finally {
      LOCKED_HERE.remove(dir);
    }
  }
}
