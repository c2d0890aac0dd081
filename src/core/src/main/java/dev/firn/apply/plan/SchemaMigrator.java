package dev.firn.apply.plan;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableAttempts;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.SnowflakeCatalog.ColumnTag;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.apply.storage.StorageKeeper;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.layout.ColumnRenames;
import dev.firn.warehouse.layout.LayoutEvolution;
import dev.firn.warehouse.layout.TableDdl;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import dev.firn.warehouse.layout.TargetNames;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The DDL of a round. DDL cannot be rolled back, so each layout is stored before the statements
 * that bring it about, and whoever comes next can finish them.
 */
public record SchemaMigrator(
    ApplySessionPool sessions,
    ApplyStateStore store,
    TargetResolver resolver,
    StorageKeeper storage) {

  private static final int SHARED_DDL_ATTEMPTS = 3;

  /** Each takes two statements, and a request may have 1 MB. */
  private static final int TABLES_PER_REQUEST = 25;

  private static final int MAX_CHARACTERS = 300_000;

  /** Before the transaction: makes tables, and renames, adds, widens and marks columns. */
  public Round prepare(Round round) throws SQLException {
    Map<TableId, TableWatermark> ahead = new HashMap<>();
    List<MergePlan> shards = new ArrayList<>();
    for (MergePlan plan : round.plans().values()) {
      List<TableColumn> existing = plan.existing();
      if (existing != null && resolver.isShard(plan.id())) {
        shards.add(plan);
      } else if (existing != null) {
        TableLayout prepared = plan.evolution().prepared();
        TableLayout known = Objects.requireNonNull(plan.start().layout());
        TableWatermark next =
            plan.start()
                .with(
                    prepared, ColumnRenames.between(known, prepared, TableColumn.names(existing)));
        if (!next.equals(store.watermarkOf(plan.id()))
            || !ddl(plan).alter(existing).isEmpty()
            || !plan.evolution().replacements().isEmpty()) {
          ahead.put(plan.id(), next);
        }
      }
    }
    TableAttempts attempts = new TableAttempts(round);
    DescribeCache described = new DescribeCache(sessions, store, resolver, List.of());
    attempts.runEach(shards, plan -> extend(plan, described));

    store.save(ahead);
    List<MergePlan> plans =
        round.plans().values().stream().filter(plan -> ahead.containsKey(plan.id())).toList();
    create(attempts, plans.stream().filter(plan -> plan.window().intoEmpty()).toList());
    return alter(attempts, plans.stream().filter(plan -> !plan.window().intoEmpty()).toList());
  }

  private void create(TableAttempts attempts, List<MergePlan> plans) throws SQLException {
    Set<String> schemas = ConcurrentHashMap.newKeySet();
    // With one schema there is one statement to send, and no need of further sessions.
    sessions.spread(
        plans,
        plan -> plan.target().schemaSql(),
        (session, plan) -> {
          if (!schemas.contains(plan.target().schemaSql())) {
            attempts.run(
                plan.table(), () -> session.ensureSchemaOf(plan.target(), resolver.database()));
          }
          if (!attempts.isHeld(plan.id())) {
            schemas.add(plan.target().schemaSql());
          }
        });
    sessions.inBatches(
        plans.stream().filter(plan -> !attempts.isHeld(plan.id())).toList(),
        TABLES_PER_REQUEST,
        (session, batch) -> {
          List<String> statements =
              batch.stream().flatMap(plan -> ddl(plan).create(isTransient(plan)).stream()).toList();
          boolean atOnce =
              batch.size() > 1
                  && statements.stream().mapToInt(String::length).sum() < MAX_CHARACTERS;
          if (!atOnce || !session.tryAtOnce(statements)) {
            attempts.runEach(batch, plan -> createAlone(session, plan, atOnce));
          }
        });
  }

  /**
   * @param begun whether a request that failed may have made the table
   */
  private void createAlone(ApplySession session, MergePlan plan, boolean begun)
      throws SQLException {
    List<TableColumn> columns = begun ? plan.target().describe(session) : List.of();
    boolean made = resolver.owner(plan.id()).owns(columns);
    session.execute(made ? ddl(plan).alter(columns) : ddl(plan).create(isTransient(plan)));
  }

  /** Renames are stored as they go, and so run one by one. The rest runs side by side. */
  private Round alter(TableAttempts attempts, List<MergePlan> plans) throws SQLException {
    attempts.runEach(plans, plan -> finishRenames(plan.id()));
    Map<TableId, MergePlan> altered = new ConcurrentHashMap<>();
    sessions.spread(
        plans,
        MergePlan::target,
        (session, each) ->
            attempts.runEach(List.of(each), plan -> altered.put(plan.id(), alter(session, plan))));
    return attempts.round().withPlans(altered);
  }

  void createShared(MergePlan plan) throws SQLException {
    sessions.primary().ensureSchemaOf(plan.target(), resolver.database());
    sessions.primary().execute(ddl(plan).createShared(isTransient(plan)));
  }

  /** A shard's DDL only adds, so nothing is stored ahead of it. */
  private void extend(MergePlan plan, DescribeCache described) throws SQLException {
    ApplySession session = sessions.primary();
    TableLayout known = Objects.requireNonNull(plan.start().layout());
    for (int attempt = 1; ; attempt++) {
      List<TableColumn> columns = described.columns(plan.target());
      requireFit(plan.schema(), known, plan.evolution(), columns);
      List<String> statements = ddl(plan).alter(columns);
      if (!statements.isEmpty()) {
        described.invalidate(plan.target());
      }
      try {
        session.execute(statements);
        break;
      } catch (SQLException e) {
        // Another shard's process may have sent the same statement first.
        if (attempt == SHARED_DDL_ATTEMPTS || !SnowflakeSession.isStatementError(e)) {
          throw e;
        }
      }
    }
    if (!plan.evolution().replacements().isEmpty()) {
      protectReplacements(session, plan, plan.target().describe(session));
    }
  }

  void requireFit(
      TableSchema schema, TableLayout known, LayoutEvolution evolution, List<TableColumn> columns) {
    TableId id = schema.table();
    List<String> differences =
        new TableDdl(evolution.prepared(), schema, resolver.owner(id)).differences(known, columns);
    if (!differences.isEmpty()) {
      String fix =
          known.shard() == null
              ? "Alter or drop it"
              : "Once all of its shards agree on a column's type, rename the old column in Snowflake";
      throw new TargetMismatchException(
          "%s does not fit: %s. %s, and run `firn resume %s`."
              .formatted(
                  known.target(), String.join("; ", differences), fix, ShellQuoting.quote(id)));
    }
  }

  private MergePlan alter(ApplySession session, MergePlan plan) throws SQLException {
    session.execute(ddl(plan).alter(plan.target().describe(session)));
    if (plan.evolution().replacements().isEmpty()
        && plan.evolution().merged().equals(plan.evolution().finished())) {
      return plan;
    }
    List<TableColumn> columns = plan.target().describe(session);
    protectReplacements(session, plan, columns);
    return plan.prepared(columns);
  }

  /**
   * After the transaction: gives the new columns their names, drops those that a rule rejects, and
   * stores each table as its rule says.
   */
  public Round finish(Round round) throws SQLException {
    TableAttempts attempts = new TableAttempts(round);
    attempts.runEach(round.plans().values(), this::finish);
    return attempts.round();
  }

  private void finish(MergePlan plan) throws SQLException {
    finishRenames(plan.id());
    TableLayout finished = plan.evolution().finished();
    List<String> drops = TableDdl.drop(finished);
    if (!drops.isEmpty()) {
      TableLayout left = TableDdl.afterDrop(finished);
      Stream<TargetColumn> going =
          finished.slots().stream().filter(slot -> !left.slots().contains(slot));
      storage.release(plan.id(), finished.target(), going.map(TargetColumn::name).toList());
      sessions.primary().execute(drops);
      store.save(Map.of(plan.id(), store.watermarkOf(plan.id()).with(left, ColumnRenames.NONE)));
    }
    storage.keep(plan);
  }

  /** Runs what is left of the stored renames, and returns whether there were any. */
  boolean finishRenames(TableId table) throws SQLException {
    TableWatermark stored = store.watermarkOf(table);
    TableLayout layout = stored.layout();
    if (layout == null || stored.renames().steps().isEmpty()) {
      return false;
    }
    List<String> names = TableColumn.names(layout.target().describe(sessions.primary()));
    storage.release(table, layout.target(), stored.renames().before());
    sessions.primary().execute(stored.renames().remaining(layout.target(), names));
    store.save(Map.of(table, stored.with(layout, ColumnRenames.NONE)));
    return true;
  }

  /**
   * Before a replacement gets any value, it gets the masking policy and tags of its predecessor.
   */
  private void protectReplacements(ApplySession session, MergePlan plan, List<TableColumn> columns)
      throws SQLException {
    TableDdl ddl = ddl(plan);
    Map<String, String> replacements = plan.evolution().replacements();
    List<ColumnTag> tags =
        replacements.isEmpty() ? List.of() : session.catalog().tags(plan.target());
    for (Map.Entry<String, String> replacement : replacements.entrySet()) {
      String staged = replacement.getKey();
      for (ColumnTag tag : tags) {
        if (tag.column().equals(replacement.getValue())) {
          session.execute(ddl.setTag(staged, tag.tag(), tag.value()));
        }
      }
      String policy = policy(columns, replacement.getValue());
      if (policy == null || policy(columns, staged) != null) {
        continue;
      }
      try {
        session.execute(ddl.setMaskingPolicy(staged, TargetNames.beside(plan.target(), policy)));
      } catch (SQLException e) {
        StatementFailures.rethrowUnlessOfStatement(e);
        throw new TargetMismatchException(
            "The column %s of %s is being replaced by %s, which cannot have its masking policy %s: %s. Give %s a policy for its type, and run `firn resume %s`."
                .formatted(
                    replacement.getValue(),
                    plan.target(),
                    staged,
                    policy,
                    SnowflakeFault.quote(e),
                    staged,
                    ShellQuoting.quote(plan.id())));
      }
    }
  }

  private static @Nullable String policy(List<TableColumn> columns, String name) {
    return columns.stream()
        .filter(column -> column.name().equals(name))
        .findFirst()
        .map(TableColumn::policy)
        .orElse(null);
  }

  private boolean isTransient(MergePlan plan) {
    return resolver.rule(plan.id()).storage().isTransient();
  }

  private TableDdl ddl(MergePlan plan) {
    return new TableDdl(plan.evolution().prepared(), plan.schema(), resolver.owner(plan.id()));
  }
}
