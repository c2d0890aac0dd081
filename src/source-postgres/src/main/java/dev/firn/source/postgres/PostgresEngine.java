package dev.firn.source.postgres;

import dev.firn.config.SourceSettings;
import dev.firn.config.syntax.NamePattern;
import dev.firn.source.CheckupResult;
import dev.firn.source.RetainedLog;
import dev.firn.source.Source;
import dev.firn.source.SourceEngine;
import dev.firn.source.SourceTeardown;
import dev.firn.source.postgres.admin.PostgresCheckup;
import dev.firn.source.postgres.admin.PostgresSetupScript;
import dev.firn.source.postgres.admin.PostgresTeardown;
import dev.firn.source.postgres.catalog.InsertPublication;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.slot.ReplicationSlot;
import dev.firn.source.postgres.slot.SlotRetention;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** PostgreSQL 14 and later, read through a replication slot and {@code pgoutput}. */
public record PostgresEngine() implements SourceEngine {
  private static final String TIMESCALE = "_timescaledb_";

  @Override
  public String displayName() {
    return "PostgreSQL";
  }

  @Override
  public List<String> schemes() {
    return List.of("postgresql", "postgres");
  }

  @Override
  public int defaultPort() {
    return 5432;
  }

  @Override
  public Optional<String> defaultSchema() {
    return Optional.of("public");
  }

  /** TimescaleDB's chunks belong to their hypertables, unless a pattern asks for them by name. */
  @Override
  public boolean maySelect(SourceSettings source, NamePattern pattern, String schema) {
    return schema.startsWith(TIMESCALE)
        ? pattern.toString().startsWith(TIMESCALE)
        : !schema.startsWith("pg_") && !schema.equals("information_schema");
  }

  @Override
  public boolean streamsBesidePrimary() {
    return true;
  }

  @Override
  public List<String> debeziumOptions() {
    return List.of(
        "slot.failover",
        "database.tcpKeepAlive",
        "database.sslmode",
        "database.sslrootcert",
        "database.sslcert",
        "database.sslkey",
        "database.sslpassword",
        "database.sslfactory");
  }

  @Override
  public Source source(SourceSettings settings) {
    return new PostgresSource(settings);
  }

  /** Each promotion starts a later timeline. */
  @Override
  public Optional<Writable> writable(SourceSettings settings) {
    try (PostgresSession session = new PostgresServer(settings, Map.of()).session("role")) {
      session.setNetworkTimeout(Duration.ofSeconds(10));
      return session.isStandby()
          ? Optional.empty()
          : Optional.of(new Writable(session.instance(), session.timeline()));
    }
  }

  @Override
  public String captureRoute() {
    return "capture-postgres";
  }

  @Override
  public String connectorClass() {
    return "io.debezium.connector.postgresql.PostgresConnector";
  }

  @Override
  public CheckupResult checkup(SourceSettings settings, List<SourceSettings> all) {
    return PostgresCheckup.of(settings, all);
  }

  @Override
  public String setupScript(SourceSettings settings, List<String> schemas, String password) {
    return PostgresSetupScript.of(settings, schemas, password);
  }

  @Override
  public Optional<RetainedLog> retainedLog(SourceSettings settings) {
    try (PostgresSession session =
        new PostgresServer(settings.streamedReplica().orElse(settings), Map.of())
            .session("status")) {
      return SlotRetention.retainedWal(session);
    }
  }

  @Override
  public String pauseWarning() {
    return "PostgreSQL keeps all WAL from now on, which fills its disk; `firn status` shows how much.";
  }

  @Override
  public Optional<SourceTeardown> teardown(SourceSettings settings) {
    return Optional.of(PostgresTeardown.connect(settings));
  }

  @Override
  public Optional<String> manualTeardown(SourceSettings settings) {
    return Optional.of(
        "the replication slot and the publications. If the server ever comes back, the slot fills its disk, so run there: %s DROP PUBLICATION IF EXISTS %s, %s;"
            .formatted(
                ReplicationSlot.drop(settings.slot()),
                PostgresSql.name(settings.publication()),
                PostgresSql.name(InsertPublication.nameOf(settings))));
  }
}
