package dev.firn.source.mysql;

import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.Inspector;
import dev.firn.source.Source;
import dev.firn.source.TableReader;
import java.util.Map;

/** A MySQL server. */
public final class MySqlSource implements Source {

  private final SourceSettings settings;

  public MySqlSource(SourceSettings settings) {
    this.settings = settings;
  }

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
