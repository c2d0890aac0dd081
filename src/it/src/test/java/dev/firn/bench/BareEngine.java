package dev.firn.bench;

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import java.io.IOException;
import java.nio.file.Path;

/** Runs Debezium's embedded engine, and counts its records without converting them. */
final class BareEngine {
  private BareEngine() {}

  public static void main(String[] arguments) throws IOException {
    MappedCounter tally = new MappedCounter(Path.of(arguments[0]));
    try (var engine =
        DebeziumEngine.create(Connect.class)
            .using(tally.options())
            .notifying(
                (records, committer) -> {
                  tally.add(records.size());
                  if (!records.isEmpty()) {
                    committer.markProcessed(records.get(records.size() - 1));
                  }
                  committer.markBatchFinished();
                })
            .build()) {
      engine.run();
    }
  }
}
