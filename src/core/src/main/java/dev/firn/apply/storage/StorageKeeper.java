package dev.firn.apply.storage;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedStorage;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.change.CaptureRequest;
import dev.firn.change.TableId;
import dev.firn.config.StorageSettings;
import dev.firn.config.TableRule;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import dev.firn.warehouse.merge.ChangeLogProbe;
import dev.firn.warehouse.storage.ListedTable;
import dev.firn.warehouse.storage.StorageDdl;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives tables the kind, retention and clustering key that their rules ask for, without a
 * warehouse. These only change the bill, so one that Snowflake refuses holds no table.
 */
public final class StorageKeeper {
  private static final Logger LOG = LoggerFactory.getLogger(StorageKeeper.class);

  private final ApplySessionPool sessions;
  private final ApplyStateStore store;
  private final TargetResolver resolver;
  private final ControlTopic controlTopic;

  /** The tables that this process has found or made as their rules say. */
  private final Set<TableId> kept = new HashSet<>();

  private @Nullable Map<String, AppliedStorage> posted;

  public StorageKeeper(
      ApplySessionPool sessions,
      ApplyStateStore store,
      TargetResolver resolver,
      ControlTopic controlTopic) {
    this.store = store;
    this.sessions = sessions;
    this.resolver = resolver;
    this.controlTopic = controlTopic;
  }

  /** Snowflake renames or drops no column of a clustering key. {@link #keep} sets the key again. */
  public void release(TableId id, QualifiedName target, List<String> columns) throws SQLException {
    if (applied(id).clusteringKey() || !resolver.rule(id).storage().clusterBy().isEmpty()) {
      kept.remove(id);
      alter(
          id,
          target,
          ddl ->
              columns.stream().anyMatch(ddl.listed()::hasInClusteringKey)
                  ? ddl.clusterBy(List.of())
                  : List.of());
    }
  }

  /** After the plan's transaction and its other DDL. */
  public void keep(MergePlan plan) throws SQLException {
    TableId id = plan.id();
    if (plan.keepsLayout() && kept.contains(id)) {
      return;
    }
    AppliedStorage before = applied(id);
    AppliedStorage after = apply(plan, before);
    if (!after.equals(before)) {
      after.warnings().forEach(warning -> LOG.warn("{}: {}", id, warning));
      controlTopic.post(ControlEntry.APPLIED_STORAGE, id.key(), after);
      posted().put(id.key(), after);
    }
    kept.add(id);
  }

  private AppliedStorage apply(MergePlan plan, AppliedStorage before) throws SQLException {
    TableRule rule = resolver.rule(plan.id());
    StorageSettings wanted = rule.storage();
    TableLayout layout = plan.evolution().finished();
    List<String> warnings = new ArrayList<>();
    Integer days = wanted.retentionDays();
    if (days != null || before.retention()) {
      attempt(
          plan,
          "retention-days",
          ddl -> days == null ? ddl.unsetRetention() : ddl.setRetention(days),
          warnings);
    }
    if (wanted.isTransient() && !rule.shared()) {
      makeTransient(plan, warnings);
    } else if (wanted.isTransient() && isPermanent(plan)) {
      warnings.add(
          "%s is not in effect, since another shard could write while the table is replaced. Stop Firn, and run: CREATE OR REPLACE TRANSIENT TABLE %2$s CLONE %2$s COPY GRANTS;"
              .formatted(rule.settingName("transient"), plan.target().sql()));
    }
    // A rule for many tables may name columns that only some have.
    List<String> key =
        wanted.clusterBy().stream()
            .flatMap(name -> layout.named(name).stream())
            .map(TargetColumn::name)
            .toList();
    if (!key.isEmpty() || before.clusteringKey()) {
      attempt(plan, "cluster-by", ddl -> ddl.clusterBy(key), warnings);
    }
    String pruneBy = wanted.pruneBy();
    if (pruneBy != null
        && layout.named(pruneBy).isPresent()
        && ChangeLogProbe.prunable(layout, pruneBy) == null) {
      warnings.add(
          "%s is not in effect. It needs a table with a key, and a date, a timestamp or a number that is no float."
              .formatted(rule.settingName("prune-by")));
    }
    return new AppliedStorage(days != null, !key.isEmpty(), warnings);
  }

  private void makeTransient(MergePlan plan, List<String> warnings) throws SQLException {
    TableId id = plan.id();
    boolean swaps = isPermanent(plan);
    if (!attempt(plan, "transient", StorageDdl::makeTransient, warnings)) {
      attempt(plan, "transient", StorageDdl::dropClone, warnings);
    } else if (swaps && store.isWrittenByAnother(id)) {
      // DDL is in no transaction, so nothing can keep a process that took over meanwhile out.
      String cause = "another process wrote to it while it was replaced by a transient clone";
      CaptureRequest repair = CaptureRequest.repair(id, store.watermarkOf(id).watermark(), cause);
      controlTopic.post(ControlEntry.REQUESTS, repair.id(), repair);
      warnings.add("It is resynced, and may lack some past versions, since " + cause + ".");
    }
  }

  private boolean isPermanent(MergePlan plan) throws SQLException {
    return sessions
        .primary()
        .catalog()
        .table(plan.target())
        .filter(ListedTable::isTransient)
        .isEmpty();
  }

  /** Returns whether Snowflake accepted the statements. */
  private boolean attempt(
      MergePlan plan,
      String setting,
      Function<StorageDdl, List<String>> statements,
      List<String> warnings)
      throws SQLException {
    try {
      alter(plan.id(), plan.target(), statements);
      return true;
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      warnings.add(
          "Snowflake refused %s: %s. Change the setting or the table, and restart Firn."
              .formatted(resolver.rule(plan.id()).settingName(setting), SnowflakeFault.quote(e)));
      return false;
    }
  }

  /** On the session that has merged the table, so that a clone is sure to have those rows. */
  private void alter(
      TableId id, QualifiedName target, Function<StorageDdl, List<String>> statements)
      throws SQLException {
    ApplySession session = sessions.session(resolver.group(id));
    Optional<ListedTable> listed = session.catalog().table(target);
    if (listed.isPresent()) {
      session.execute(statements.apply(new StorageDdl(target, listed.get())));
    }
  }

  private AppliedStorage applied(TableId id) {
    return posted().getOrDefault(id.key(), AppliedStorage.NONE);
  }

  private Map<String, AppliedStorage> posted() {
    if (posted == null) {
      posted = new HashMap<>(controlTopic.read(ControlEntry.APPLIED_STORAGE));
    }
    return posted;
  }
}
