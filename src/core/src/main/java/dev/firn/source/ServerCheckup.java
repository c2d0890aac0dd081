package dev.firn.source;

import dev.firn.config.SourceSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Looks at all that capture will need of a server, and keeps what it found before any failure. */
public abstract class ServerCheckup {
  protected final List<CheckupFinding> findings = new ArrayList<>();
  protected final List<CheckupResult.SizedTable> tables = new ArrayList<>();

  /** Adds to the findings and the tables, and changes nothing on the server. */
  protected abstract void check();

  /** Names what the patterns select and is no table, each as {@code schema.name (kind)}. */
  protected void warnOfUncopied(SourceSettings source, List<String> relations) {
    if (!relations.isEmpty()) {
      findings.add(
          CheckupFinding.warning(
              "These are not copied, because the source's log does not record their changes: %s. Define them in Snowflake over the copied tables, or name them in %s to end this warning."
                  .formatted(CheckupFinding.some(relations), source.key("exclude-tables"))));
    }
  }

  /** Closes the session. */
  protected CheckupResult run(JdbcSession session) {
    Duration clockAhead = Duration.ZERO;
    try (session) {
      Instant there = session.now();
      clockAhead = Duration.between(Instant.now(), there);
      check();
    } catch (RuntimeException e) {
      findings.add(CheckupFinding.of(session.explain(e)));
    }
    return new CheckupResult(findings, tables, clockAhead);
  }
}
