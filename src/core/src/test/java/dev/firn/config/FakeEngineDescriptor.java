package dev.firn.config;

import dev.firn.config.syntax.NamePattern;
import java.util.List;
import java.util.Optional;

/** Lets this module's tests have a source in their settings, though no engine is installed. */
public final class FakeEngineDescriptor implements EngineDescriptor {
  @Override
  public String displayName() {
    return "PostgreSQL";
  }

  @Override
  public List<String> schemes() {
    return List.of("postgresql");
  }

  @Override
  public int defaultPort() {
    return 5432;
  }

  @Override
  public Optional<String> defaultSchema() {
    return Optional.of("public");
  }

  @Override
  public boolean maySelect(SourceSettings source, NamePattern pattern, String schema) {
    return true;
  }

  @Override
  public List<String> debeziumOptions() {
    return List.of();
  }
}
