package dev.firn.source.mysql;

import dev.firn.config.NamePattern;
import dev.firn.config.SourceSettings;
import dev.firn.source.Checkup;
import dev.firn.source.KeptLog;
import dev.firn.source.Source;
import dev.firn.source.SourceEngine;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** MySQL, read through its binlog. */
public record MySqlEngine() implements SourceEngine {
  private static final Set<String> SYSTEM_DATABASES =
      Set.of("mysql", "sys", "information_schema", "performance_schema");

  @Override
  public String displayName() {
    return "MySQL";
  }

  @Override
  public List<String> schemes() {
    return List.of("mysql");
  }

  @Override
  public int defaultPort() {
    return 3306;
  }

  @Override
  public Optional<String> defaultSchema() {
    return Optional.empty();
  }

  @Override
  public boolean maySelect(SourceSettings source, NamePattern pattern, String schema) {
    String database = source.database();
    return database == null
        ? !SYSTEM_DATABASES.contains(schema)
        : database.equalsIgnoreCase(schema);
  }

  @Override
  public List<String> debeziumOptions() {
    return List.of(
        "database.server.id",
        "connect.timeout.ms",
        "database.ssl.mode",
        "database.ssl.truststore",
        "database.ssl.truststore.password",
        "database.ssl.keystore",
        "database.ssl.keystore.password");
  }

  @Override
  public Source source(SourceSettings settings) {
    return new MySqlSource(settings);
  }

  @Override
  public String captureRoute() {
    return "capture-mysql";
  }

  @Override
  public String connectorClass() {
    return "io.debezium.connector.mysql.MySqlConnector";
  }

  @Override
  public Checkup checkup(SourceSettings settings, List<SourceSettings> all) {
    return MySqlCheckup.of(settings);
  }

  @Override
  public String setupScript(SourceSettings settings, List<String> schemas, String password) {
    return MySqlScript.of(settings, password);
  }

  @Override
  public Optional<KeptLog> retainedLog(SourceSettings settings) {
    return Optional.of(KeptBinlogs.of(settings));
  }

  @Override
  public String pauseWarning() {
    return "Resume before MySQL deletes its binlogs (binlog_expire_logs_seconds).";
  }
}
