package dev.firn.source.mysql;

import dev.firn.config.SourceSettings;
import dev.firn.config.syntax.NamePattern;
import dev.firn.source.CheckupResult;
import dev.firn.source.RetainedLog;
import dev.firn.source.Source;
import dev.firn.source.SourceEngine;
import dev.firn.source.mysql.admin.MySqlCheckup;
import dev.firn.source.mysql.admin.MySqlPrerequisites;
import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlGrants;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.ReplicaStatus;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** MySQL, read through its binlog. */
public class MySqlEngine implements SourceEngine {

  protected MySqlDialect dialect() {
    return MySqlDialect.MYSQL;
  }

  @Override
  public String displayName() {
    return dialect().server().product();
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
    return InformationSchemaReader.isSourceDatabase(source, schema);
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

  /** A replica that was left writable ranks below a server that replicates from none. */
  @Override
  public Optional<Writable> writable(SourceSettings settings) {
    try (MySqlSession session = new MySqlSession(settings, Duration.ofSeconds(10))) {
      if (ReplicaStatus.isReadOnly(session) || session.isTrue("SELECT @@global.innodb_read_only")) {
        return Optional.empty();
      }
      boolean replicates = dialect().server().replicationChannels(session).contains(true);
      return Optional.of(new Writable(dialect().server().identity(session), replicates ? 0 : 1));
    }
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
  public CheckupResult checkup(SourceSettings settings, List<SourceSettings> all) {
    return MySqlCheckup.of(settings);
  }

  @Override
  public String setupScript(SourceSettings settings, List<String> schemas, String password) {
    return MySqlGrants.setupScript(settings, password);
  }

  /** The server keeps its binlogs for a time, whether or not Firn has read them. */
  @Override
  public Optional<RetainedLog> retainedLog(SourceSettings settings) {
    try (MySqlSession session = new MySqlSession(settings, MySqlSession.NETWORK_TIMEOUT)) {
      long bytes = session.binlogFileEnds().stream().mapToLong(BinlogPosition::offset).sum();
      long seconds = session.number("SELECT @@binlog_expire_logs_seconds");
      // RDS and Aurora ignore that variable, and purge by a setting that doctor checks.
      boolean known = seconds > 0 && !new MySqlPrerequisites(session).hosting().isAmazon();
      return Optional.of(new RetainedLog("binlog", bytes, null, known ? seconds : null));
    }
  }

  @Override
  public String pauseWarning() {
    return "Resume before %s deletes its binlogs (binlog_expire_logs_seconds)."
        .formatted(displayName());
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof MySqlEngine engine && dialect().equals(engine.dialect());
  }

  @Override
  public final int hashCode() {
    return dialect().hashCode();
  }
}
