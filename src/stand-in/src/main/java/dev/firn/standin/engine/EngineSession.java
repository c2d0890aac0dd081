package dev.firn.standin.engine;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Schedules;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.UserToken;
import dev.firn.standin.engine.ddl.DdlExecutor;
import dev.firn.standin.engine.ddl.GrantExecutor;
import dev.firn.standin.engine.ddl.TaskRules;
import dev.firn.standin.sql.DdlStatement;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlStatement.Action;
import dev.firn.standin.sql.SqlStatement.Control;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.StatementParser;
import dev.firn.standin.translate.DmlPlan;
import dev.firn.standin.translate.QueryPlan;
import dev.firn.standin.translate.StatementTranslator;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/** Runs one client's statements, one at a time. Only {@link #cancel} may come from elsewhere. */
public final class EngineSession implements AutoCloseable {
  private static final List<CatalogColumn> STATUS =
      List.of(CatalogColumn.of(1, "status", SqlType.TEXT));
  public static final String DONE = "Statement executed successfully.";

  private final AccountStore store;
  private final DuckDbConnection duckDb;
  private final OpenTransaction transaction;
  private volatile SessionContext context;
  private volatile boolean canceled;
  private boolean begun;

  public EngineSession(AccountStore store, SessionContext context) {
    this.store = store;
    this.duckDb = store.newConnection();
    this.transaction = new OpenTransaction(store, duckDb);
    this.context = context;
  }

  public SessionContext context() {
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
  public List<CatalogColumn> describe(SqlStatement statement) {
    StatementTranslator translator = transaction.translator(context);
    if (statement instanceof SqlStatement.Dml dml && !(dml instanceof SqlStatement.Truncate)) {
      translator.change(dml);
      return DmlCounts.columns(dml);
    } else if (statement instanceof SqlStatement.ListFiles list) {
      return FileCommands.columns(list);
    }
    return translator.plan(statement).map(QueryPlan::columns).orElse(STATUS);
  }

  /** Runs a statement and returns the columns of the rows that went to the output. */
  public List<CatalogColumn> execute(SqlStatement statement, StatementListener listener) {
    canceled = false;
    return step(statement, listener);
  }

  private List<CatalogColumn> step(SqlStatement statement, StatementListener listener) {
    try {
      checkNotCanceled();
      List<CatalogColumn> columns = run(statement, listener);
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
    duckDb.cancel();
  }

  @Override
  public void close() {
    store.locks().releaseAll(transaction);
    duckDb.close();
  }

  private List<CatalogColumn> run(SqlStatement statement, StatementListener listener) {
    String status = DONE;
    if (statement instanceof SqlStatement.Truncate truncate) {
      boolean exists =
          store.catalog().find(ObjectKind.TABLE, context.qualify(truncate.table(), 3)).isPresent();
      if (exists || !truncate.ifExists()) {
        change(truncate, listener);
      }
    } else if (statement instanceof SqlStatement.Dml dml) {
      listener.row(DmlCounts.row(dml, change(dml, listener)));
      return DmlCounts.columns(dml);
    } else if (statement instanceof SqlStatement.Copy copy) {
      return copy(copy, listener);
    } else if (statement instanceof SqlStatement.ListFiles list) {
      return new FileCommands(store, context).list(list, listener);
    } else if (statement instanceof SqlStatement.Transfer transfer) {
      listener.transfer(new FileCommands(store, context).transfer(transfer));
    } else if (statement instanceof SqlStatement.Script script) {
      return new ScriptInterpreter(
              this::step, listener.detachesChildJobs() ? this::apart : this::step, listener)
          .run(script.block());
    } else if (statement instanceof SqlStatement.Immediate immediate) {
      return run(StatementParser.statement(immediate.text()), listener);
    } else if (statement instanceof SqlStatement.ExecuteTask execute) {
      status = request(operated(ObjectKind.TASK, execute.task()));
    } else if (statement instanceof SqlStatement.Refresh refresh) {
      status = refresh(operated(ObjectKind.DYNAMIC_TABLE, refresh.dynamicTable()), listener);
    } else if (statement instanceof SqlStatement.SuspendWarehouse suspend) {
      suspend(operated(ObjectKind.WAREHOUSE, suspend.warehouse()));
    } else if (statement instanceof SqlStatement.AddToken add) {
      String secret = UUID.randomUUID().toString();
      define(UserToken.adding(add, secret, store.catalog()), listener);
      listener.row(List.of(add.name(), secret));
      return List.of(
          CatalogColumn.of(1, "token_name", SqlType.TEXT),
          CatalogColumn.of(2, "token_secret", SqlType.TEXT));
    } else if (statement instanceof SqlStatement.Granting granting) {
      begun = false;
      transaction.commit();
      store.define(duckDb, catalog -> GrantExecutor.apply(catalog, context, granting));
    } else if (statement instanceof Control control) {
      begun = control == Control.BEGIN;
      if (control == Control.ROLLBACK) {
        transaction.rollBack();
      }
    } else if (statement instanceof DdlStatement definition) {
      status = define(definition, listener);
    } else if (statement instanceof SqlStatement.Use use) {
      context = context.use(use, store.catalog());
    } else if (statement instanceof SqlStatement.AlterSession alter) {
      context = context.withParameters(context.parameters().altered(alter));
      begun &= !alter.set().containsKey("AUTOCOMMIT");
    } else {
      return query(statement, listener);
    }
    listener.row(List.of(status));
    return STATUS;
  }

  private List<CatalogColumn> query(SqlStatement statement, StatementListener listener) {
    return againstCatalog(
        catalog -> {
          StatementTranslator translator = translator(catalog);
          QueryPlan plan = translator.plan(statement).orElseThrow();
          if (translator.readsTables() && !countsATable(statement, catalog)) {
            useWarehouse(listener);
          }
          seeStreams(translator, false);
          duckDb.queryWhole(
              ResultCells.select(plan),
              row -> listener.row(ResultCells.read(row, plan.columns(), listener.roundsFloats())));
          return plan.columns();
        });
  }

  /** The one query of a table that Snowflake documents as answered from metadata. */
  private boolean countsATable(SqlStatement statement, Catalog catalog) {
    return statement instanceof SqlStatement.Select select
        && select.query() instanceof ParsedQuery.Select query
        && query.equals(ParsedQuery.Select.of(query.items(), query.from()))
        && query.items().size() == 1
        && query.items().get(0).expr().equals(new SqlExpression.Call("COUNT", SqlExpression.STAR))
        && query.from() instanceof ParsedQuery.Table table
        && catalog
            .find(ObjectKind.TABLE, context.qualify(table.name(), 3))
            .filter(
                entry ->
                    entry.kind() == ObjectKind.TABLE
                        && entry.governance().rowAccessPolicy() == null)
            .isPresent();
  }

  private Map<Action, Long> change(SqlStatement.Dml dml, StatementListener listener) {
    begun |= !context.parameters().flag("AUTOCOMMIT");
    boolean onlyAdds = dml instanceof SqlStatement.Insert insert && !insert.overwrite();
    return againstCatalog(
        catalog -> {
          StatementTranslator translator = translator(catalog);
          DmlPlan change = translator.change(dml);
          if (!(dml instanceof SqlStatement.Truncate)) {
            useWarehouse(listener);
          }
          lock(change.table(), onlyAdds ? TableLocks.Mode.INSERT : TableLocks.Mode.CHANGE);
          if (!store.catalog().find(change.table().id()).equals(Optional.of(change.table()))) {
            throw SqlError.internal("the table changed while the statement waited");
          }
          seeStreams(translator, true);
          Map<Action, Long> counts = transaction.add(change);
          if (dml instanceof SqlStatement.Truncate) {
            CopyExecutor.forgetLoads(transaction, change.table());
          }
          return counts;
        });
  }

  private void seeStreams(StatementTranslator translated, boolean consumes) {
    for (CatalogObject stream : translated.read()) {
      if (stream.kind() == ObjectKind.STREAM) {
        if (consumes) {
          lock(stream, TableLocks.Mode.CHANGE);
        }
        transaction.see(stream, consumes);
      }
    }
  }

  private CatalogObject operated(ObjectKind kind, ObjectName name) {
    return DdlExecutor.ofKind(
        context.access(store.catalog()).get(kind, context.qualify(name, kind.depth()), "OPERATE"),
        kind);
  }

  private void suspend(CatalogObject warehouse) {
    begun = false;
    transaction.commit();
    if (!store.warehouse().suspend()) {
      throw new SqlError(
          90064,
          "22000",
          "Invalid state. Warehouse '%s' cannot be suspended.".formatted(warehouse.name().last()));
    }
  }

  /** Runs a child job outside this session's transaction. */
  private List<CatalogColumn> apart(SqlStatement statement, StatementListener listener) {
    try (EngineSession own = new EngineSession(store, context)) {
      return own.execute(statement, listener);
    }
  }

  private String request(CatalogObject task) {
    TaskRules.requireRunnable(store.catalog(), task);
    if (!Schedules.predecessors(store.catalog(), task).isEmpty()) {
      throw new SqlError(
          91446, "42601", "Execute task cannot be called on non-root task " + task.name() + ".");
    }
    store.requestedRuns().add(task.id());
    return "Task " + task.name().last() + " is scheduled to run immediately.";
  }

  private String refresh(CatalogObject table, StatementListener listener) {
    begun = false;
    transaction.commit();
    lock(table, TableLocks.Mode.CHANGE);
    return DynamicTableRefresh.run(transaction, table, listener)
        .map(rows -> "{\"insertedRows\":" + rows + "}")
        .orElse("No new data");
  }

  private List<CatalogColumn> copy(SqlStatement.Copy copy, StatementListener listener) {
    begun |= !context.parameters().flag("AUTOCOMMIT");
    CatalogObject table = new CopyExecutor(transaction, context, copy).table();
    useWarehouse(listener);
    lock(table, TableLocks.Mode.COPY);
    // Read again, since the table may have changed while the lock was awaited.
    return new CopyExecutor(transaction, context, copy).run(listener);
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

  private String define(DdlStatement definition, StatementListener listener) {
    begun = false;
    transaction.commit();
    boolean dynamic = definition.kind() == ObjectKind.DYNAMIC_TABLE;
    ObjectName name = context.qualify(definition.name(), definition.kind().depth());
    SessionContext inQuery = dynamic ? context.withPath(name.parent()) : context;
    DdlExecutor definitions = new DdlExecutor(transaction, context, inQuery);
    definitions.tablesAffectedBy(definition).forEach(table -> lock(table, TableLocks.Mode.DEFINE));
    Optional<CatalogObject> before = store.catalog().find(definition.kind(), name);
    DynamicTableRefresh first = null;
    if (definition instanceof DdlStatement.Create create
        && create.kind().stored()
        && create.body().query() != null
        && (before.isEmpty() || create.ifTaken() == DdlStatement.IfTaken.REPLACE)) {
      StatementTranslator translator = transaction.translator(inQuery);
      translator.query(create.body().query());
      first = dynamic ? new DynamicTableRefresh(store, translator) : null;
      useWarehouse(listener);
      seeStreams(translator, true);
    }
    String status = definitions.run(definition);
    context = definitions.contextAfter();
    if (first != null) {
      first.recordOn(store.catalog().get(definition.kind(), name), transaction);
    }
    return status;
  }

  private void lock(CatalogObject table, TableLocks.Mode mode) {
    Instant deadline = Instant.now().plusSeconds(context.parameters().number("LOCK_TIMEOUT"));
    Runnable stillWanted =
        () -> {
          checkNotCanceled();
          if (!Instant.now().isBefore(deadline)) {
            throw new SqlError(
                625,
                "57014",
                "Statement was aborted because it waited longer than LOCK_TIMEOUT for table '%s'."
                    .formatted(table.name()));
          }
        };
    store.locks().acquire(transaction, table, mode, stillWanted);
  }

  private void useWarehouse(StatementListener listener) {
    if (!SessionContext.SERVERLESS.equals(context.warehouse())) {
      if (!context.canCompute(store.catalog())) {
        throw new SqlError(
            606,
            "57P03",
            "No active warehouse selected in the current session. Select an active warehouse with the 'use warehouse' command.");
      }
      listener.useWarehouse();
    }
    checkNotCanceled();
  }

  private void checkNotCanceled() {
    if (canceled) {
      throw SqlError.canceled();
    }
  }

  private StatementTranslator translator(Catalog catalog) {
    return new StatementTranslator(catalog, context, transaction);
  }
}
