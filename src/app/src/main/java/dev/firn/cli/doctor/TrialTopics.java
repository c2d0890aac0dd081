package dev.firn.cli.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.wiring.Pipeline;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The trial's part for raw topics: a made-up one for each kind of table that the settings use. */
final class TrialTopics {
  private static final List<String> RECORDS =
      List.of("{\"id\": 1, \"text\": \"café\"}", "{\"id\": 2, \"later\": {\"nested\": [true]}}");
  private static final long POLL_MILLIS = 300;

  /** The values of {@code topic.*.columns}, each of which names its block, topic and table. */
  private final Set<String> kinds;

  TrialTopics(Settings real) {
    this.kinds =
        real.topics(TopicSettings.RecordKind.RAW).stream()
            .map(block -> block.typedColumns() ? "typed" : "variant")
            .collect(toSet());
  }

  void addSettings(Map<String, String> settings, String schema) {
    for (String kind : kinds) {
      settings.put("topic." + kind + ".match", kind);
      settings.put("topic." + kind + ".columns", kind);
      settings.put("topic." + kind + ".table", schema + "." + kind);
    }
  }

  Set<String> blocks() {
    return kinds;
  }

  void create(Pipeline trial) {
    kinds.forEach(kind -> trial.buffer(kind).createTableTopics(Map.of(kind, 1)));
  }

  /** Sends each record once the one before has landed, so that the second adds a column. */
  boolean land(Pipeline trial, String schema, Duration limit)
      throws SQLException, InterruptedException {
    if (kinds.isEmpty()) {
      return true;
    }
    try (KafkaProducer<byte[], byte[]> producer = trial.cluster().producer(null);
        SnowflakeSession session = trial.snowflake().session("doctor")) {
      for (int sent = 1; sent <= RECORDS.size(); sent++) {
        Instant deadline = Instant.now().plus(limit);
        for (String kind : kinds) {
          var unused =
              producer.send(new ProducerRecord<>(kind, RECORDS.get(sent - 1).getBytes(UTF_8)));
        }
        for (String kind : kinds) {
          while (rows(session, Sql.name(schema) + "." + kind) < sent) {
            if (Instant.now().isAfter(deadline)) {
              return false;
            }
            TimeUnit.MILLISECONDS.sleep(POLL_MILLIS);
          }
        }
      }
    }
    return true;
  }

  private static long rows(SnowflakeSession session, String table) throws SQLException {
    try {
      return session.queryOne("SELECT COUNT(*) FROM " + table, row -> row.getLong(1));
    } catch (SQLException e) {
      if (!SnowflakeSession.isStatementError(e)) {
        throw e;
      }
      return 0; // The loader has yet to make the table.
    }
  }
}
