package dev.firn.apply;

import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.SnowflakeSession;
import dev.firn.warehouse.Evolution;
import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.Keeper;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Renames;
import dev.firn.warehouse.TableDdl;
import dev.firn.warehouse.TargetNames;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The DDL of a round. DDL cannot be rolled back, so each layout is stored before the statements
 * that bring it about, and whoever comes next can finish them.
 */
record Reshaping(Lanes lanes, StateStore store, Destinations destinations) {

  private static final int SHARED_DDL_ATTEMPTS = 3;

  /** Each takes two statements, and a request may have 1 MB. */
  private static final int TABLES_PER_REQUEST = 25;

  private static final int MOST_CHARACTERS = 300_000;

  /** Before the transaction: makes tables, and renames, adds, widens and marks columns. */
  Round prepare(Round round) throws SQLException {
    Map<TableId, Standing> ahead = new HashMap<>();
    List<Plan> shards = new ArrayList<>();
    for (Plan plan : round.plans().values()) {
      List<ExistingColumn> existing = plan.existing();
      if (existing != null && destinations.isShard(plan.id())) {
        shards.add(plan);
      } else if (existing != null) {
        Layout prepared = plan.evolution().prepared();
        Layout known = Objects.requireNonNull(plan.standing().layout());
        Standing next =
            plan.standing()
                .with(prepared, Renames.between(known, prepared, ExistingColumn.names(existing)));
        if (!next.equals(store.watermarkOf(plan.id()))
            || !ddl(plan).alter(existing).isEmpty()
            || !plan.evolution().replacements().isEmpty()) {
          ahead.put(plan.id(), next);
        }
      }
    }
    TableAttempts attempts = new TableAttempts(round);
    Survey survey = new Survey(lanes, store, destinations, List.of());
    attempts.runEach(shards, plan -> extend(plan, survey));

    store.save(ahead);
    List<Plan> plans =
        round.plans().values().stream().filter(plan -> ahead.containsKey(plan.id())).toList();
    create(attempts, plans.stream().filter(plan -> plan.window().intoEmpty()).toList());
    return alter(attempts, plans.stream().filter(plan -> !plan.window().intoEmpty()).toList());
  }

  private void create(TableAttempts attempts, List<Plan> plans) throws SQLException {
    Set<String> schemas = ConcurrentHashMap.newKeySet();
    // With one schema there is one statement to send, and no need of further sessions.
    lanes.spread(
        plans,
        plan -> plan.target().schemaSql(),
        (session, plan) -> {
          if (!schemas.contains(plan.target().schemaSql())) {
            attempts.run(
                plan.table(), () -> session.ensureSchemaOf(plan.target(), destinations.database()));
          }
          if (!attempts.isHeld(plan.id())) {
            schemas.add(plan.target().schemaSql());
          }
        });
    lanes.inBatches(
        plans.stream().filter(plan -> !attempts.isHeld(plan.id())).toList(),
        TABLES_PER_REQUEST,
        (session, batch) -> {
          List<String> statements =
              batch.stream().flatMap(plan -> ddl(plan).create().stream()).toList();
          boolean atOnce =
              batch.size() > 1
                  && statements.stream().mapToInt(String::length).sum() < MOST_CHARACTERS;
          if (!atOnce || !session.tryAtOnce(statements)) {
            attempts.runEach(batch, plan -> createAlone(session, plan, atOnce));
          }
        });
  }

  /**
   * @param begun whether a request that failed may have made the table
   */
  private void createAlone(Session session, Plan plan, boolean begun) throws SQLException {
    List<ExistingColumn> columns = begun ? plan.target().describe(session) : List.of();
    boolean made = Keeper.of(columns).equals(Optional.of(destinations.keeper(plan.id())));
    session.execute(made ? ddl(plan).alter(columns) : ddl(plan).create());
  }

  /** Renames are stored as they go, and so take turns. The rest runs side by side. */
  private Round alter(TableAttempts attempts, List<Plan> plans) throws SQLException {
    attempts.runEach(plans, plan -> finishRenames(plan.id()));
    Map<TableId, Plan> altered = new ConcurrentHashMap<>();
    lanes.spread(
        plans,
        Plan::target,
        (session, each) ->
            attempts.runEach(List.of(each), plan -> altered.put(plan.id(), alter(session, plan))));
    return attempts.round().withPlans(altered);
  }

  void createShared(Plan plan) throws SQLException {
    lanes.first().ensureSchemaOf(plan.target(), destinations.database());
    lanes.first().execute(ddl(plan).createShared());
  }

  /** A shard's DDL only adds, so nothing is stored ahead of it. */
  private void extend(Plan plan, Survey survey) throws SQLException {
    Session session = lanes.first();
    Layout known = Objects.requireNonNull(plan.standing().layout());
    for (int attempt = 1; ; attempt++) {
      List<ExistingColumn> columns = survey.columns(plan.target());
      requireFit(plan.schema(), known, plan.evolution(), columns);
      List<String> statements = ddl(plan).alter(columns);
      if (!statements.isEmpty()) {
        survey.forget(plan.target());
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
      TableSchema schema, Layout known, Evolution evolution, List<ExistingColumn> columns) {
    TableId id = schema.table();
    List<String> differences =
        new TableDdl(evolution.prepared(), schema, destinations.keeper(id))
            .differences(known, columns);
    if (!differences.isEmpty()) {
      String fix =
          known.shard() == null
              ? "Alter or drop it"
              : "Once all of its shards agree on a column's type, rename the old column in Snowflake";
      throw new UnfitException(
          "%s does not fit: %s. %s, and run `firn resume %s`."
              .formatted(known.target(), String.join("; ", differences), fix, id));
    }
  }

  private Plan alter(Session session, Plan plan) throws SQLException {
    session.execute(ddl(plan).alter(plan.target().describe(session)));
    if (plan.evolution().replacements().isEmpty()
        && plan.evolution().merged().equals(plan.evolution().finished())) {
      return plan;
    }
    List<ExistingColumn> columns = plan.target().describe(session);
    protectReplacements(session, plan, columns);
    return plan.prepared(columns);
  }

  /**
   * After the transaction: gives the new columns their names, and drops those that a rule rejects.
   */
  Round finish(Round round) throws SQLException {
    TableAttempts attempts = new TableAttempts(round);
    attempts.runEach(round.plans().values(), this::finish);
    return attempts.round();
  }

  private void finish(Plan plan) throws SQLException {
    finishRenames(plan.id());
    Layout finished = plan.evolution().finished();
    List<String> drops = TableDdl.drop(finished);
    if (!drops.isEmpty()) {
      lanes.first().execute(drops);
      Standing dropped =
          store.watermarkOf(plan.id()).with(TableDdl.afterDrop(finished), Renames.NONE);
      store.save(Map.of(plan.id(), dropped));
    }
  }

  /** Runs what is left of the stored renames, and returns whether there were any. */
  boolean finishRenames(TableId table) throws SQLException {
    Standing standing = store.watermarkOf(table);
    Layout layout = standing.layout();
    if (layout == null || standing.renames().steps().isEmpty()) {
      return false;
    }
    List<String> names = ExistingColumn.names(layout.target().describe(lanes.first()));
    lanes.first().execute(standing.renames().remaining(layout.target(), names));
    store.save(Map.of(table, standing.with(layout, Renames.NONE)));
    return true;
  }

  /**
   * Before a replacement gets any value, it gets the masking policy and tags of its predecessor.
   */
  private void protectReplacements(Session session, Plan plan, List<ExistingColumn> columns)
      throws SQLException {
    TableDdl ddl = ddl(plan);
    Map<String, String> replacements = plan.evolution().replacements();
    List<Catalog.Tag> tags =
        replacements.isEmpty() ? List.of() : session.catalog().tags(plan.target());
    for (Map.Entry<String, String> replacement : replacements.entrySet()) {
      String staged = replacement.getKey();
      for (Catalog.Tag tag : tags) {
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
        Failures.rethrowUnlessOfStatement(e);
        throw new UnfitException(
            "The column %s of %s is being replaced by %s, which cannot have its masking policy %s: %s. Give %s a policy for its type, and run `firn resume %s`."
                .formatted(
                    replacement.getValue(),
                    plan.target(),
                    staged,
                    policy,
                    SnowflakeFault.quote(e),
                    staged,
                    plan.id()));
      }
    }
  }

  private static @Nullable String policy(List<ExistingColumn> columns, String name) {
    return columns.stream()
        .filter(column -> column.name().equals(name))
        .findFirst()
        .map(ExistingColumn::policy)
        .orElse(null);
  }

  private TableDdl ddl(Plan plan) {
    return new TableDdl(plan.evolution().prepared(), plan.schema(), destinations.keeper(plan.id()));
  }
}
