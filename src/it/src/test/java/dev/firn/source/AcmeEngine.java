package dev.firn.source;

import dev.firn.config.SourceSettings;
import dev.firn.config.syntax.NamePattern;
import dev.firn.doctor.TrialSource;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A made-up database in memory. Firn knows of it only as a service, with a route of its own. */
public record AcmeEngine() implements SourceEngine {
  static final TrialSource DATABASE = new TrialSource(List.of("parts"));

  @Override
  public String displayName() {
    return "Acme";
  }

  @Override
  public List<String> schemes() {
    return List.of("acme");
  }

  @Override
  public int defaultPort() {
    return 7777;
  }

  @Override
  public Optional<String> defaultSchema() {
    return Optional.empty();
  }

  @Override
  public boolean maySelect(SourceSettings source, NamePattern pattern, String schema) {
    return !schema.equals("acme_system");
  }

  @Override
  public List<String> debeziumOptions() {
    return List.of("acme.turbo");
  }

  @Override
  public Source source(SourceSettings settings) {
    return DATABASE;
  }

  @Override
  public String captureRoute() {
    return "capture-acme";
  }

  @Override
  public String connectorClass() {
    return "com.example.AcmeConnector";
  }

  @Override
  public CheckupResult checkup(SourceSettings settings, List<SourceSettings> all) {
    return new CheckupResult(
        List.of(CheckupFinding.warning("Acme's anvil is rusty.")), List.of(), Duration.ZERO);
  }

  @Override
  public String setupScript(SourceSettings settings, List<String> schemas, String password) {
    return "ADMIT " + settings.user() + ";";
  }

  @Override
  public Optional<RetainedLog> retainedLog(SourceSettings settings) {
    return Optional.of(new RetainedLog("scroll", 4096, null, null));
  }

  @Override
  public String pauseWarning() {
    return "Acme's scroll grows meanwhile.";
  }

  @Override
  public Optional<String> manualTeardown(SourceSettings settings) {
    return Optional.of("Acme's cursor.");
  }
}
