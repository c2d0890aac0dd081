package dev.firn.apply;

import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.warehouse.Evolution;
import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.Keeper;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Renames;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.TableDdl;
import dev.firn.warehouse.Target;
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
final class Reshaping {

  private static final int SHARED_DDL_ATTEMPTS = 3;

  /** Each takes two statements, and a request may have 1 MB. */
  private static final int TABLES_PER_REQUEST = 25;

  private static final int MOST_CHARACTERS = 300_000;

  private final Parts parts;
  private final StateStore store;
  private final Session session;
  private final HiddenColumnEraser eraser;

  Reshaping(Parts parts) {
    this.parts = parts;
    this.store = parts.store();
    this.session = parts.session();
    this.eraser = new HiddenColumnEraser(parts);
  }

  /** Before a table is planned. It may hold the table, or change a shard's stored layout. */
  void eraseHiddenColumns(Round round, TableState table, long watermark) throws SQLException {
    eraser.begin(round, table, watermark);
  }

  /** Before the transaction: makes tables, and renames, adds, widens and marks columns. */
  void prepare(Round round) throws SQLException {
    Map<TableId, Standing> ahead = new HashMap<>();
    List<Plan> shards = new ArrayList<>();
    for (Plan plan : round.plans.values()) {
      List<ExistingColumn> existing = plan.existing();
      if (existing != null && parts.destinations().isShard(plan.id())) {
        shards.add(plan);
      } else if (existing != null) {
        Layout prepared = plan.evolution().prepared();
        Layout known = Objects.requireNonNull(plan.standing().layout());
        Standing next =
            plan.standing()
                .with(prepared, Renames.between(known, prepared, ExistingColumn.names(existing)));
        if (!next.equals(store.standing(plan.id()))
            || !ddl(plan).alter(existing).isEmpty()
            || !plan.evolution().replacements().isEmpty()) {
          ahead.put(plan.id(), next);
        }
      }
    }
    Survey survey = new Survey(parts, List.of());
    for (Plan plan : shards) {
      round.attempt(plan.table(), table -> extend(plan, survey));
    }
    if (ahead.isEmpty()) {
      return;
    }
    store.save(ahead);
    List<Plan> plans =
        round.plans.values().stream().filter(plan -> ahead.containsKey(plan.id())).toList();
    create(round, plans.stream().filter(plan -> plan.window().intoEmpty()).toList());
    alter(round, plans.stream().filter(plan -> !plan.window().intoEmpty()).toList());
  }

  private void create(Round round, List<Plan> plans) throws SQLException {
    Set<String> schemas = ConcurrentHashMap.newKeySet();
    round.attemptAll(
        parts,
        plans.stream().map(Plan::table).toList(),
        // With one schema there is one statement to send, and no need of further sessions.
        id -> parts.destinations().target(id).schemaSql(),
        (lane, table) -> {
          Target target = parts.destinations().target(table.table());
          if (!schemas.contains(target.schemaSql())) {
            new Reshaping(lane).ensureSchema(target);
            schemas.add(target.schemaSql());
          }
        });
    parts
        .lanes()
        .inBatches(
            plans.stream().filter(plan -> round.has(plan.id())).toList(),
            TABLES_PER_REQUEST,
            (lane, batch) -> {
              List<String> statements =
                  batch.stream().flatMap(plan -> ddl(plan).create().stream()).toList();
              boolean atOnce =
                  batch.size() > 1
                      && statements.stream().mapToInt(String::length).sum() < MOST_CHARACTERS;
              if (!atOnce || !lane.tryAtOnce(statements)) {
                for (Plan plan : batch) {
                  round.attempt(plan.table(), table -> createAlone(lane, plan, atOnce));
                }
              }
            });
  }

  /**
   * @param begun whether a request that failed may have made the table
   */
  private void createAlone(Session lane, Plan plan, boolean begun) throws SQLException {
    List<ExistingColumn> columns = begun ? new Catalog(lane).columns(plan.target()) : List.of();
    boolean made = Keeper.of(columns).equals(Optional.of(parts.destinations().keeper(plan.id())));
    lane.execute(made ? ddl(plan).alter(columns) : ddl(plan).create());
  }

  /** Renames are stored as they go, and so take turns. The rest runs side by side. */
  private void alter(Round round, List<Plan> plans) throws SQLException {
    for (Plan plan : plans) {
      round.attempt(plan.table(), table -> finishRenames(plan.id()));
    }
    Map<TableId, Plan> altered = new ConcurrentHashMap<>();
    parts
        .lanes()
        .spread(
            plans.stream().filter(plan -> round.has(plan.id())).toList(),
            Plan::target,
            (lane, plan) ->
                round.attempt(
                    plan.table(),
                    table -> altered.put(plan.id(), new Reshaping(parts.on(lane)).alter(plan))));
    round.plans.putAll(altered);
  }

  void createShared(Plan plan) throws SQLException {
    ensureSchema(plan.target());
    session.execute(ddl(plan).createShared());
  }

  /** A shard's DDL only adds, so nothing is stored ahead of it. */
  private void extend(Plan plan, Survey survey) throws SQLException {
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
        if (attempt == SHARED_DDL_ATTEMPTS || !Failures.isOfStatement(e)) {
          throw e;
        }
      }
    }
    if (!plan.evolution().replacements().isEmpty()) {
      protectReplacements(plan, ddl(plan), parts.catalog().columns(plan.target()));
    }
  }

  void requireFit(
      TableSchema schema, Layout known, Evolution evolution, List<ExistingColumn> columns) {
    TableId id = schema.table();
    List<String> differences =
        new TableDdl(evolution.prepared(), schema, parts.destinations().keeper(id))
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

  private Plan alter(Plan plan) throws SQLException {
    TableDdl ddl = ddl(plan);
    session.execute(ddl.alter(parts.catalog().columns(plan.target())));
    if (plan.evolution().replacements().isEmpty()
        && plan.evolution().merged().equals(plan.evolution().finished())) {
      return plan;
    }
    List<ExistingColumn> columns = parts.catalog().columns(plan.target());
    protectReplacements(plan, ddl, columns);
    return plan.prepared(columns);
  }

  /**
   * After the transaction: gives the new columns their names, and drops those that a rule rejects.
   */
  void finish(Round round) throws SQLException {
    eraser.finish(round);
    for (Plan plan : List.copyOf(round.plans.values())) {
      round.attempt(
          plan.table(),
          table -> {
            finishRenames(plan.id());
            Layout finished = plan.evolution().finished();
            List<String> drops = TableDdl.drop(finished);
            if (!drops.isEmpty()) {
              session.execute(drops);
              store.save(
                  Map.of(
                      plan.id(),
                      store.standing(plan.id()).with(TableDdl.afterDrop(finished), Renames.NONE)));
            }
          });
    }
  }

  /** Runs what is left of the stored renames, and returns whether there were any. */
  boolean finishRenames(TableId table) throws SQLException {
    Standing standing = store.standing(table);
    Layout layout = standing.layout();
    if (layout == null || standing.renames().steps().isEmpty()) {
      return false;
    }
    List<String> names = ExistingColumn.names(parts.catalog().columns(layout.target()));
    session.execute(standing.renames().remaining(layout.target(), names));
    store.save(Map.of(table, standing.with(layout, Renames.NONE)));
    return true;
  }

  /** A role may be allowed to fill a schema that exists, and not to create one. */
  void ensureSchema(Target target) throws SQLException {
    if (!parts.catalog().hasSchemaOf(target)) {
      session.execute(TableDdl.createSchema(target));
      // A new schema becomes the session's, with its database, and the logs may be in another.
      session.execute("USE DATABASE " + Sql.name(parts.destinations().database()));
    }
  }

  /**
   * Before a replacement gets any value, it gets the masking policy and tags of its predecessor.
   */
  private void protectReplacements(Plan plan, TableDdl ddl, List<ExistingColumn> columns)
      throws SQLException {
    Map<String, String> replacements = plan.evolution().replacements();
    List<Catalog.Tag> tags =
        replacements.isEmpty() ? List.of() : parts.catalog().tags(plan.target());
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
        session.execute(ddl.setMaskingPolicy(staged, plan.target().resolve(policy)));
      } catch (SQLException e) {
        if (!Failures.isOfStatement(e)) {
          throw e;
        }
        throw new UnfitException(
            "The column %s of %s is being replaced by %s, which cannot have its masking policy %s: %s. Give %s a policy for its type, and run `firn resume %s`."
                .formatted(
                    replacement.getValue(),
                    plan.target(),
                    staged,
                    policy,
                    Failures.describe(e),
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
    return new TableDdl(
        plan.evolution().prepared(), plan.schema(), parts.destinations().keeper(plan.id()));
  }
}
