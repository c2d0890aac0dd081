package dev.firn.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.testing.Database;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The tuned Debezium connector that the peers run. */
final class Debezium {
  private static final String PUBLICATION = "baselines";

  private final Dataset data;
  private final Database database;
  private final @Nullable String backlog;

  /**
   * @param backlog a slot to copy, or MySQL's offset; null to begin with a snapshot
   */
  private Debezium(Dataset data, @Nullable String backlog) {
    this.data = data;
    this.database = data.database();
    this.backlog = backlog;
    if (database.isPostgres()
        && database
            .query("SELECT 1 FROM pg_publication WHERE pubname = '" + PUBLICATION + "'")
            .isEmpty()) {
      database.execute("CREATE PUBLICATION " + PUBLICATION + " FOR TABLE " + data.table().name());
    }
  }

  static Debezium fromSnapshot(Dataset data) {
    return new Debezium(data, null);
  }

  /** Each connector will read the log from where it ends now. */
  static Debezium fromNow(Dataset data) {
    Database database = data.database();
    if (database.isPostgres()) {
      Debezium debezium = new Debezium(data, "backlog");
      database.execute("SELECT pg_create_logical_replication_slot('backlog', 'pgoutput')");
      return debezium;
    }
    String[] status = database.query("SHOW BINARY LOG STATUS").get(0).split("\\|", -1);
    return new Debezium(
        data,
        "{\"file\":\"%s\",\"pos\":%s,\"gtids\":\"%s\"}".formatted(status[0], status[1], status[4]));
  }

  Dataset data() {
    return data;
  }

  /** Runs a peer, from when it begins to read until Kafka has so many records. */
  TimedWork time(SharedServers lab, Contender peer, long records) throws Exception {
    Stopwatch.Condition readsLog = data.hasNewLogReader();
    try (PeerWorker worker = new PeerWorker(lab, peer, this)) {
      Stopwatch.Condition reading =
          () -> {
            worker.requireTask();
            return backlog == null ? worker.hasBegunSnapshot() : readsLog.holds();
          };
      TimedWork span =
          Stopwatch.startWhen(worker.child(), reading)
              .stopWhen(() -> worker.inKafka() >= records, records);
      worker.requireExactly(records);
      return span;
    }
  }

  /**
   * For one run, which takes its name from its folder and keeps its offsets in {@link #offsets}.
   */
  Map<String, String> options(Path dir, Contender peer) throws IOException {
    String name = dir.getFileName().toString();
    Map<String, String> options =
        new TreeMap<>(
            Map.of(
                "name",
                name,
                "topic.prefix",
                name,
                "database.hostname",
                "127.0.0.1",
                "database.port",
                "" + database.server().port(),
                "database.user",
                database.server().user(),
                "database.password",
                database.server().password(),
                "table.include.list",
                database.schema() + "." + data.table().name()));
    options.putAll(database.isPostgres() ? postgres(name) : mySql(dir));
    options.putAll(
        Map.of(
            "max.batch.size", "8192",
            "max.queue.size", "32768",
            "poll.interval.ms", "10",
            "tombstones.on.delete", "false",
            "extended.headers.enabled", "false"));
    if (peer == Contender.NEWEST_PEER) {
      // It splits a table into a chunk for each thread. In 3.4, threads share only whole tables.
      options.put(
          "snapshot.max.threads", "" + Math.max(2, Runtime.getRuntime().availableProcessors()));
    }
    return options;
  }

  static Path offsets(Path dir) {
    return dir.resolve("offsets");
  }

  private Map<String, String> postgres(String name) {
    Map<String, String> options =
        new HashMap<>(
            Map.of(
                "connector.class", "io.debezium.connector.postgresql.PostgresConnector",
                "database.dbname", database.name(),
                "plugin.name", "pgoutput",
                "slot.name", name,
                "publication.name", PUBLICATION,
                "publication.autocreate.mode", "disabled",
                "message.prefix.exclude.list", ".*"));
    options.put("snapshot.fetch.size", "10240");
    if (backlog != null) {
      database.execute(
          "SELECT pg_copy_logical_replication_slot('%s', '%s')".formatted(backlog, name));
      options.put("snapshot.mode", "no_data");
    }
    return options;
  }

  /** No fetch size: without one, MySQL's driver streams. */
  @SuppressWarnings("ArrayAsKeyOfSetOrMap") // The format of Connect's file of offsets.
  private Map<String, String> mySql(Path dir) throws IOException {
    String name = dir.getFileName().toString();
    if (backlog != null) {
      try (ObjectOutputStream file = new ObjectOutputStream(Files.newOutputStream(offsets(dir)))) {
        String key = "[\"%s\",{\"server\":\"%s\"}]".formatted(name, name);
        file.writeObject(new HashMap<>(Map.of(key.getBytes(UTF_8), backlog.getBytes(UTF_8))));
      }
    }
    return Map.of(
        "connector.class", "io.debezium.connector.mysql.MySqlConnector",
        "database.server.id", "5400",
        "database.include.list", database.name(),
        "include.schema.changes", "false",
        "schema.history.internal", "io.debezium.storage.file.history.FileSchemaHistory",
        "schema.history.internal.file.filename", dir.resolve("history").toString(),
        "schema.history.internal.store.only.captured.tables.ddl", "true",
        "snapshot.mode", backlog == null ? "initial" : "recovery");
  }
}
