package dev.firn.apply;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.progress.IncompleteTables;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TargetNameCheck;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.TableRule;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.LostStateCheck;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.merge.ModeConversion;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Makes those of apply's checks that need no warehouse and write nothing. */
public final class ApplyDryRun implements AutoCloseable {
  private final Settings settings;
  private final String source;
  private final ApplySessionPool sessions;
  private final ApplySession session;
  private final TargetResolver resolver;
  private final LostStateCheck lostState;

  public ApplyDryRun(
      Settings settings, String source, String database, SnowflakeSession.Connector connector) {
    this.settings = settings;
    this.source = source;
    this.sessions = new ApplySessionPool(connector, InstantSource.system());
    this.session = sessions.primary();
    this.resolver = new TargetResolver(settings, source, database);
    this.lostState = new LostStateCheck(settings, source);
  }

  /** Throws {@link SettingsException} if apply would refuse to start. */
  public void preflight(SourceBuffer buffer, Checkpoint checkpoint) throws SQLException {
    ControlTopic controlTopic = buffer.controlTopic();
    AppliedStateCache appliedState =
        new AppliedStateCache(
            controlTopic,
            new ApplyStateStore(session, resolver.database(), settings.name(), source),
            resolver,
            new IncompleteTables(buffer.state(), controlTopic, buffer.deadLetters()::list));
    new ApplyPreflight(controlTopic, session, resolver, appliedState, lostState)
        .requireKnownObjects(checkpoint);
  }

  /** Why a state that has never reached the warehouse may not, if it may not. */
  public Optional<String> lostState(Collection<TableId> tables) throws SQLException {
    return lostState.refusalOfNewState(tables, session);
  }

  /**
   * Returns what a change of mode would discard, if anything.
   *
   * @param last the target as the table was last applied, if it was
   * @throws TargetMismatchException if the table would be held
   */
  public Optional<String> checkTarget(
      TableId id, Collection<String> sourceColumns, @Nullable QualifiedName last)
      throws SQLException {
    TargetNameCheck names = new TargetNameCheck(session, resolver);
    if (!resolver.isMerged(id)) {
      if (!resolver.kind(id).storesRows()) {
        names.requireFreeForView(id, comment -> true);
      }
      return Optional.empty();
    }
    QualifiedName target = resolver.target(id);
    List<TableColumn> columns = target.describe(session);
    if (last != null && !last.equals(target)) {
      List<TableColumn> former = last.describe(session);
      if (!resolver.isShard(id) && resolver.owner(id).owns(former)) {
        if (!columns.isEmpty()) {
          throw resolver.cannotRename(id, last);
        }
        columns = former;
      }
    } else if (last != null && columns.isEmpty() && !settings.source(source).snapshotsOnGap()) {
      throw new TargetMismatchException(
          TargetNameCheck.missing(target)
              + " Run `firn snapshot %s`.".formatted(ShellQuoting.quote(id)));
    }
    names.requireFreeForTable(id, sourceColumns, columns);
    TableRule rule = resolver.rule(id);
    ModeConversion conversion =
        new ModeConversion(target, TableColumn.names(columns), rule.mode(), List.of());
    return conversion.discards()
        ? Optional.of(conversion.describeLoss(rule.settingName("mode")))
        : Optional.empty();
  }

  @Override
  public void close() {
    sessions.close();
  }
}
