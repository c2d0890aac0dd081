package dev.firn.sandbox.engine;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Schedules;
import dev.firn.sandbox.sql.Definition;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Statement.Action;
import dev.firn.sandbox.sql.Statement.Control;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.translate.Change;
import dev.firn.sandbox.translate.Plan;
import dev.firn.sandbox.translate.Translator;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Runs one client's statements, one at a time. Only {@link #cancel} may come from elsewhere. */
public final class Session implements AutoCloseable {
  private static final List<Column> STATUS = List.of(Column.of(1, "status", Type.TEXT));
  static final String DONE = "Statement executed successfully.";

  private final Store store;
  private final Link link;
  private final Transaction transaction;
  private volatile Context context;
  private volatile boolean canceled;
  private boolean begun;

  public Session(Store store, Context context) {
    this.store = store;
    this.link = store.newLink();
    this.transaction = new Transaction(store, link);
    this.context = context;
  }

  public Context context() {
    return context;
  }

  public Duration statementTimeout() {
    return context.statementTimeout(store.catalog());
  }

  /** Whether another session waits for a lock of this one. */
  public boolean blocksAnother() {
    return store.locks().blocksAnother(transaction);
  }

  /** The columns that a statement would return. It is checked, but not run. */
  public List<Column> describe(Statement statement) {
    Translator translator = translator(store.catalog());
    if (statement instanceof Statement.Dml dml && !(dml instanceof Statement.Truncate)) {
      translator.change(dml);
      return Counts.columns(dml);
    } else if (statement instanceof Statement.ListFiles list) {
      return FileCommands.columns(list);
    }
    return plan(statement, translator).map(Plan::columns).orElse(STATUS);
  }

  /** Runs a statement and returns the columns of the rows that went to the output. */
  public List<Column> execute(Statement statement, Output output) {
    canceled = false;
    return step(statement, output);
  }

  private List<Column> step(Statement statement, Output output) {
    try {
      checkNotCanceled();
      List<Column> columns = run(statement, output);
      if (!begun) {
        transaction.commit();
      }
      return columns;
    } catch (RuntimeException | Error e) {
      if (!begun || context.parameters().flag("TRANSACTION_ABORT_ON_ERROR")) {
        begun = false;
        transaction.rollBack();
      }
      throw e;
    }
  }

  /** Makes the running statement fail, if it has not begun to commit. */
  public void cancel() {
    canceled = true;
    link.cancel();
  }

  @Override
  public void close() {
    store.locks().releaseAll(transaction);
    link.close();
  }

  private List<Column> run(Statement statement, Output output) {
    String status = DONE;
    if (statement instanceof Statement.Truncate truncate) {
      boolean exists =
          store.catalog().find(ObjectKind.TABLE, context.qualify(truncate.table(), 3)).isPresent();
      if (exists || !truncate.ifExists()) {
        change(truncate, output);
      }
    } else if (statement instanceof Statement.Dml dml) {
      output.row(Counts.row(dml, change(dml, output)));
      return Counts.columns(dml);
    } else if (statement instanceof Statement.Copy copy) {
      return copy(copy, output);
    } else if (statement instanceof Statement.ListFiles list) {
      return new FileCommands(store, context).list(list, output);
    } else if (statement instanceof Statement.Transfer transfer) {
      output.transfer(new FileCommands(store, context).transfer(transfer));
    } else if (statement instanceof Statement.Script script) {
      return new Script(this::step, output).run(script.block());
    } else if (statement instanceof Statement.Immediate immediate) {
      return run(Parser.statement(immediate.text()), output);
    } else if (statement instanceof Statement.ExecuteTask execute) {
      status = request(operated(ObjectKind.TASK, execute.task()));
    } else if (statement instanceof Statement.Refresh refresh) {
      status = refresh(operated(ObjectKind.DYNAMIC_TABLE, refresh.dynamicTable()), output);
    } else if (statement instanceof Statement.Granting granting) {
      begun = false;
      transaction.commit();
      store.define(link, catalog -> Grants.edit(catalog, context, granting));
    } else if (statement instanceof Control control) {
      begun = control == Control.BEGIN;
      if (control == Control.ROLLBACK) {
        transaction.rollBack();
      }
    } else if (statement instanceof Definition definition) {
      status = define(definition, output);
    } else if (statement instanceof Statement.Use use) {
      context = context.use(use, store.catalog());
    } else if (statement instanceof Statement.AlterSession alter) {
      context = context.withParameters(context.parameters().altered(alter));
      begun &= !alter.set().containsKey("AUTOCOMMIT");
    } else {
      return query(statement, output);
    }
    output.row(List.of(status));
    return STATUS;
  }

  private List<Column> query(Statement statement, Output output) {
    return againstCatalog(
        catalog -> {
          Translator translator = translator(catalog);
          Plan plan = plan(statement, translator).orElseThrow();
          if (translator.readsTables() && !countsATable(statement, catalog)) {
            useWarehouse(output);
          }
          seeStreams(translator, false);
          link.queryWhole(
              Cells.select(plan),
              row -> output.row(Cells.read(row, plan.columns(), output.roundsFloats())));
          return plan.columns();
        });
  }

  /** The one query of a table that Snowflake documents as answered from metadata. */
  private boolean countsATable(Statement statement, Catalog catalog) {
    return statement instanceof Statement.Select select
        && select.query() instanceof Query.Select query
        && query.equals(
            new Query.Select(
                false, query.items(), query.from(), null, false, List.of(), null, null))
        && query.items().size() == 1
        && query.items().get(0).expr() instanceof Expr.Call call
        && call.equals(new Expr.Call("COUNT", new Expr.Star(Name.of(), List.of())))
        && query.from() instanceof Query.Table table
        && catalog
            .find(ObjectKind.TABLE, context.qualify(table.name(), 3))
            .filter(
                entry ->
                    entry.kind() == ObjectKind.TABLE
                        && entry.governance().rowAccessPolicy() == null)
            .isPresent();
  }

  private static Optional<Plan> plan(Statement statement, Translator translator) {
    if (statement instanceof Statement.Select select) {
      return Optional.of(translator.query(select.query()));
    } else if (statement instanceof Statement.Show show) {
      return Optional.of(translator.show(show));
    } else if (statement instanceof Statement.ShowGrants show) {
      return Optional.of(translator.show(show));
    } else if (statement instanceof Statement.Describe describe) {
      return Optional.of(translator.describe(describe));
    }
    return Optional.empty();
  }

  private Map<Action, Long> change(Statement.Dml dml, Output output) {
    begun |= !context.parameters().flag("AUTOCOMMIT");
    boolean onlyAdds = dml instanceof Statement.Insert insert && !insert.overwrite();
    return againstCatalog(
        catalog -> {
          Translator translator = translator(catalog);
          Change change = translator.change(dml);
          if (!(dml instanceof Statement.Truncate)) {
            useWarehouse(output);
          }
          lock(change.table(), onlyAdds ? Locks.Mode.INSERT : Locks.Mode.CHANGE);
          if (!store.catalog().find(change.table().id()).equals(Optional.of(change.table()))) {
            throw SqlError.internal("the table changed while the statement waited");
          }
          seeStreams(translator, true);
          Map<Action, Long> counts = transaction.add(change);
          if (dml instanceof Statement.Truncate) {
            Copying.forgetLoads(transaction, change.table());
          }
          return counts;
        });
  }

  private void seeStreams(Translator translated, boolean consumes) {
    for (Entry stream : translated.read()) {
      if (stream.kind() == ObjectKind.STREAM) {
        if (consumes) {
          lock(stream, Locks.Mode.CHANGE);
        }
        transaction.see(stream, consumes);
      }
    }
  }

  private Entry operated(ObjectKind kind, Name name) {
    return Definitions.ofKind(
        new Access(store.catalog(), context.role()).get(kind, context.qualify(name, 3), "OPERATE"),
        kind);
  }

  private String request(Entry task) {
    TaskRules.requireRunnable(store.catalog(), task);
    if (!Schedules.predecessors(store.catalog(), task).isEmpty()) {
      throw new SqlError(
          91446, "42601", "Execute task cannot be called on non-root task " + task.name() + ".");
    }
    store.requestedRuns().add(task.id());
    return "Task " + task.name().last() + " is scheduled to run immediately.";
  }

  private String refresh(Entry table, Output output) {
    begun = false;
    transaction.commit();
    lock(table, Locks.Mode.CHANGE);
    return Refreshing.run(store, transaction, table, output)
        .map(rows -> "{\"insertedRows\":" + rows + "}")
        .orElse("No new data");
  }

  private List<Column> copy(Statement.Copy copy, Output output) {
    begun |= !context.parameters().flag("AUTOCOMMIT");
    Entry table = new Copying(store, link, transaction, context, copy).table();
    useWarehouse(output);
    lock(table, Locks.Mode.COPY);
    // Read again, since the table may have changed while the lock was awaited.
    return new Copying(store, link, transaction, context, copy).run(output);
  }

  /** Starts again if it failed while another session's DDL changed the catalog under it. */
  private <T> T againstCatalog(Function<Catalog, T> work) {
    while (true) {
      Catalog catalog = store.catalog();
      try {
        return work.apply(catalog);
      } catch (SqlError e) {
        if (!e.mayComeFromStaleCatalog() || catalog.equals(store.catalog())) {

          throw e;
        }
      }
    }
  }

  private String define(Definition definition, Output output) {
    begun = false;
    transaction.commit();
    boolean dynamic = definition.kind() == ObjectKind.DYNAMIC_TABLE;
    Name name = context.qualify(definition.name(), definition.kind().depth());
    Context inQuery = dynamic ? context.withPath(name.parent()) : context;
    Function<Catalog, Translator> translators =
        catalog -> new Translator(catalog, inQuery, transaction);
    Definitions definitions = new Definitions(store, link, context, translators);
    definitions.tablesAffectedBy(definition).forEach(table -> lock(table, Locks.Mode.DEFINE));
    Optional<Entry> before = store.catalog().find(definition.kind(), name);
    Refreshing first = null;
    if (definition instanceof Definition.Create create
        && create.kind().stored()
        && create.body().query() != null
        && (before.isEmpty() || create.ifTaken() == Definition.IfTaken.REPLACE)) {
      Translator translator = translators.apply(store.catalog());
      translator.query(create.body().query());
      first = dynamic ? new Refreshing(store, translator) : null;
      useWarehouse(output);
      seeStreams(translator, true);
    }
    String status = definitions.run(definition);
    context = definitions.contextAfter();
    if (first != null) {
      first.noteOn(store.catalog().get(definition.kind(), name), transaction);
    }
    return status;
  }

  private void lock(Entry table, Locks.Mode mode) {
    Instant deadline = Instant.now().plusSeconds(context.parameters().number("LOCK_TIMEOUT"));
    store
        .locks()
        .acquire(
            transaction,
            table,
            mode,
            () -> {
              checkNotCanceled();
              if (!Instant.now().isBefore(deadline)) {
                throw new SqlError(
                    625,
                    "57014",
                    "Statement was aborted because it waited longer than LOCK_TIMEOUT for table '"
                        + table.name()
                        + "'.");
              }
            });
  }

  private void useWarehouse(Output output) {
    boolean serverless = Context.SERVERLESS.equals(context.warehouse());
    if (!serverless && !context.canCompute(store.catalog())) {
      throw new SqlError(
          606,
          "57P03",
          "No active warehouse selected in the current session. Select an active warehouse with the 'use warehouse' command.");
    }
    if (!serverless) {
      output.useWarehouse();
    }
    checkNotCanceled();
  }

  private void checkNotCanceled() {
    if (canceled) {
      throw SqlError.canceled();
    }
  }

  private Translator translator(Catalog catalog) {
    return new Translator(catalog, context, transaction);
  }
}
