package dev.firn.source.mysql.ddl;

import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.LoadedPrograms;
import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tables that a write in statement format has changed. They are those that it names,
 * unless a view, a trigger or a stored function may have taken part.
 */
public final class StatementReach {

  /** What a statement may have changed. */
  public sealed interface Reach {}

  /**
   * Only these tables, and what cascades from them.
   *
   * @param assigned the columns that it sets in existing rows; null if it may delete rows
   */
  public record Tables(List<MySqlTableName> written, @Nullable List<String> assigned)
      implements Reach {}

  /** Any table in the databases that it used. */
  public record Databases(String reason) implements Reach {}

  private final MySqlSession session;
  private final MySqlCatalog catalog;
  private final DdlLookahead lookahead;

  /** One look at the server serves all the statements that were in the binlog by then. */
  private @Nullable BinlogPosition lookedAt;

  private @Nullable LoadedPrograms programs;
  private List<QueryEventStatement> laterDdl = List.of();
  private final Set<MySqlTableName> awaited = new HashSet<>();

  public StatementReach(MySqlSession session, MySqlCatalog catalog) {
    this.session = session;
    this.catalog = catalog;
    this.lookahead = new DdlLookahead(session);
  }

  /**
   * Statements must come in the order of the binlog.
   *
   * @param position where the statement ends
   * @param time when it ran, or earlier
   */
  public Reach of(QueryEventStatement statement, BinlogPosition position, Instant time) {
    DmlTargets targets = DmlTargets.of(statement).orElse(null);
    if (targets == null) {
      return new Databases("whose text does not say which tables it wrote");
    } else if (!session.dialect().server().hasPerformanceSchema()) {
      // System tables have no triggers, and RDS logs its heartbeats to one as statements.
      return targets.written().stream()
              .map(MySqlTableName::database)
              .allMatch(InformationSchemaReader.SYSTEM_DATABASES::contains)
          ? new Tables(List.of(), null)
          : new Databases("and Firn cannot rule out triggers");
    } else if (targets.used().stream().anyMatch(name -> catalog.find(name) == null)) {
      return new Databases("which used a view, or a table that Firn does not know");
    }

    if (lookedAt == null || !lookedAt.hasReached(position)) {
      lookedAt = session.binlogEnd();
      programs = LoadedPrograms.read(session).orElse(null);
      awaited.clear();
    }
    LoadedPrograms loaded = programs;
    if (loaded == null) {
      return new Databases(
          "and without SELECT on a complete %s Firn cannot rule out triggers"
              .formatted(LoadedPrograms.TABLE));
    } else if (time.isBefore(loaded.since())) {
      return new Databases("before the server's last start, so Firn cannot rule out triggers");
    } else if (targets.written().stream().anyMatch(loaded::mayHaveTriggerOn)) {
      return new Databases("which may have fired a trigger");
    } else if (targets.calls().stream().anyMatch(loaded::mayHaveFunction)) {
      return new Databases("which may have called a stored function");
    } else if (mayHaveLostPrograms(targets, position)) {
      return new Databases("whose triggers or functions may have been dropped since");
    }
    return new Tables(targets.written(), targets.assigned());
  }

  private boolean mayHaveLostPrograms(DmlTargets targets, BinlogPosition position) {
    if (!awaited.containsAll(targets.written())) {
      // A dropped trigger leaves the list a moment before its DROP is in the binlog.
      if (!targets.written().stream().allMatch(new InformationSchemaReader(session)::awaitDdl)) {
        return true;
      }
      awaited.addAll(targets.written());
      laterDdl = lookahead.ddlAfter(position);
    }
    for (QueryEventStatement later : laterDdl) {
      DdlTargets altered = DdlTargets.of(later, catalog);
      if (later.dropsProgram()
          || (!targets.calls().isEmpty() && !altered.droppedDatabases().isEmpty())
          || targets.written().stream().map(catalog::fold).anyMatch(altered::includes)) {
        return true;
      }
    }
    return false;
  }
}
