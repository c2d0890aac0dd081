package dev.firn.source.mysql;

import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.Inspector;
import dev.firn.source.Source;
import dev.firn.source.TableReader;
import java.util.Map;

/** A MySQL server. */
public record MySqlSource(SourceSettings settings) implements Source {

  @Override
  public ChangeStream stream(Map<String, String> debezium, Map<String, String> notes) {
    DriverOptions.requireNoneInRoute(settings, debezium);
    return MySqlStream.open(settings, debezium, notes);
  }

  @Override
  public TableReader reader() {
    return new MySqlReader(settings);
  }

  @Override
  public Inspector inspector() {
    return new MySqlInspector(settings);
  }
}
