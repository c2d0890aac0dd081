package dev.firn.source.mysql;

import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.ReadReplica;
import dev.firn.source.Source;
import dev.firn.source.SourceInspector;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.log.MySqlChangeStream;
import dev.firn.source.mysql.snapshot.MySqlInspector;
import dev.firn.source.mysql.snapshot.MySqlReplica;
import dev.firn.source.mysql.snapshot.MySqlTableReader;
import java.util.Map;
import java.util.Optional;

/** A MySQL server. */
public record MySqlSource(SourceSettings settings) implements Source {

  @Override
  public ChangeStream stream(Map<String, String> debezium, Map<String, String> sourceState) {

    return MySqlChangeStream.open(settings, debezium, sourceState);
  }

  @Override
  public TableReader reader() {
    return new MySqlTableReader(settings);
  }

  @Override
  public SourceInspector inspector() {
    return new MySqlInspector(settings);
  }

  @Override
  public Optional<ReadReplica> replica() {
    return Optional.ofNullable(settings.replica())
        .map(
            replica ->
                new MySqlReplica(
                    new MySqlSession(settings, MySqlSession.NETWORK_TIMEOUT),
                    new MySqlSession(replica, MySqlSession.NETWORK_TIMEOUT)));
  }
}
