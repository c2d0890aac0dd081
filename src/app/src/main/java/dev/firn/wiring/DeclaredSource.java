package dev.firn.wiring;

import dev.firn.config.Settings;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;

/** A database that a source kamelet's parameters describe, in place of a {@code source.*} block. */
public final class DeclaredSource implements Consumer<CamelContext> {
  private final Map<String, String> block = new HashMap<>();
  private String name = "";

  public void setName(String name) {
    this.name = name;
  }

  public void setUrl(String url) {
    block.put("url", url);
  }

  public void setPassword(String password) {
    block.put("password", password);
  }

  public void setTables(String tables) {
    block.put("tables", tables);
  }

  public void setSnapshot(String snapshot) {
    block.put("snapshot", snapshot);
  }

  public void setBinlogFilters(String binlogFilters) {
    block.put("binlog-filters", binlogFilters);
  }

  /** Binds the beans that its capture needs. */
  @Override
  public void accept(CamelContext camel) {
    RouteAssembly assembly = camel.getRegistry().mandatoryFindSingleByType(RouteAssembly.class);
    Settings given = assembly.pipeline().settings();
    if (given.sources().stream().anyMatch(source -> source.name().equals(name))) {
      throw new IllegalArgumentException(
          "The settings have a source named %s too. Choose another name, or read that source with firn-changes-source."
              .formatted(name));
    }
    Map<String, String> settings = new HashMap<>(Map.of("name", given.name()));
    block.forEach(
        (key, value) -> settings.put("source." + name + "." + key, value.replace("{{", "\\{{")));
    SourceWiring.declare(assembly, Settings.of(settings).source(name));
  }
}
