package dev.firn.standin.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.Schedules;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.engine.AccountStore;
import dev.firn.standin.engine.EngineSession;
import dev.firn.standin.engine.OpenTransaction;
import dev.firn.standin.engine.TableStreams;
import dev.firn.standin.sql.DdlStatement;
import dev.firn.standin.sql.DdlStatement.Alter;
import dev.firn.standin.sql.DdlStatement.ColumnSpec;
import dev.firn.standin.sql.DdlStatement.Create;
import dev.firn.standin.sql.DdlStatement.Drop;
import dev.firn.standin.sql.DdlStatement.IfTaken;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.StatementTranslator;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Carries out one CREATE, DROP or ALTER. */
public final class DdlExecutor {
  private final AccountStore store;
  private final OpenTransaction transaction;
  private final SessionContext inQuery;
  private SessionContext context;
  private String status = EngineSession.DONE;

  /** Names in the definition's query count from {@code inQuery}. */
  public DdlExecutor(OpenTransaction transaction, SessionContext context, SessionContext inQuery) {
    this.store = transaction.store();
    this.transaction = transaction;
    this.context = context;
    this.inQuery = inQuery;
  }

  public List<CatalogObject> tablesAffectedBy(DdlStatement definition) {
    Catalog catalog = store.catalog();
    List<CatalogObject> tables = new ArrayList<>();
    if (definition instanceof Create create && create.kind() == ObjectKind.STREAM) {
      ObjectName source = ObjectName.parse(requireNonNull(create.body().properties().get("ON")));
      catalog.find(ObjectKind.TABLE, context.qualify(source, 3)).ifPresent(tables::add);
    }
    if (definition instanceof Create create && isClone(create.body())) {
      tables.add(original(catalog, create.body()));
    }
    if (!(definition instanceof Create create) || create.ifTaken() == IfTaken.REPLACE) {
      catalog
          .find(definition.kind(), fullName(definition))
          .ifPresent(
              entry -> {
                if (entry.kind() == ObjectKind.STREAM) {
                  catalog.sourceOf(entry).ifPresent(tables::add);
                }
                tables.addAll(CatalogUpdate.tables(withContent(catalog, entry)));
              });
    }
    return tables;
  }

  /** Returns Snowflake's status line. */
  public String run(DdlStatement definition) {
    ObjectName name = fullName(definition);
    if (name.parts().indexOf(Catalog.INFORMATION_SCHEMA) == 1) {
      throw SqlError.denied(3001, "INFORMATION_SCHEMA is read-only");
    }
    store.define(
        transaction.duckDb(),
        catalog -> {
          Privileges access = context.access(catalog);
          boolean governs = PolicyRules.needsNoOwnership(access, definition);
          Catalog visible = governs ? catalog : access.visible();
          visible.requireParent(name);
          if (definition instanceof Create create) {
            requireCreate(access, create.kind(), name);
            return create(catalog, create, name);
          }
          boolean ifExists =
              definition instanceof Drop drop ? drop.ifExists() : ((Alter) definition).ifExists();
          if (ifExists && visible.find(definition.kind(), name).isEmpty()) {
            return CatalogUpdate.NONE;
          }
          CatalogObject entry = ofKind(visible.get(definition.kind(), name), definition.kind());
          if (!governs) {
            access.require(entry, privilegeFor(definition));
          }
          return definition instanceof Alter alter
              ? alter(catalog, alter, entry)
              : drop(catalog, entry);
        });
    return status;
  }

  /** As in Snowflake, a new database or schema becomes the current one. */
  public SessionContext contextAfter() {
    return context;
  }

  private static void requireCreate(Privileges access, ObjectKind kind, ObjectName name) {
    CatalogObject outer =
        kind.depth() == 1
            ? access.account()
            : access.get(ObjectKind.ofDepth(kind.depth() - 1), name.parent(), Privileges.USAGE);
    access.require(outer, "CREATE " + kind.keywords());
  }

  private static String privilegeFor(DdlStatement definition) {
    if (definition instanceof Alter alter
        && alter.alterations().get(0) instanceof DdlStatement.SetProperties change) {
      if (alter.kind() == ObjectKind.WAREHOUSE) {
        return "MODIFY";
      } else if (change.set().containsKey(Schedules.STATE)
          || change.set().containsKey("PIPE_EXECUTION_PAUSED")) {
        return "OPERATE";
      }
    }
    return Privileges.OWNERSHIP;
  }

  private ObjectName fullName(DdlStatement definition) {
    return context.qualify(definition.name(), definition.kind().depth());
  }

  private CatalogUpdate create(Catalog catalog, Create create, ObjectName name) {
    Optional<CatalogObject> taken = catalog.find(create.kind(), name);
    Privileges access = context.access(catalog);
    if (taken.isPresent()
        && !create.kind().outsideDatabases()
        && access.visible().find(create.kind(), name).isEmpty()) {
      throw SqlError.compilation(
          3041,
          "42710",
          "%s '%s' already exists, but current role has no privileges on it."
              .formatted(create.kind().title(), name.last()));
    } else if (taken.isPresent() && create.ifTaken() == IfTaken.FAIL) {
      throw SqlError.exists(name);
    } else if (taken.isPresent() && create.ifTaken() == IfTaken.KEEP) {
      status =
          ofKind(taken.get(), create.kind()).name().last()
              + " already exists, statement succeeded.";
      return CatalogUpdate.NONE;
    }
    taken.ifPresent(entry -> access.require(entry, Privileges.OWNERSHIP));
    if (taken.isPresent()
        && (create.kind() == ObjectKind.ROLE || create.kind() == ObjectKind.USER)) {
      throw SqlError.unsupported("replacing a role or user");
    }
    List<CatalogObject> removed =
        taken.map(entry -> drop(catalog, ofKind(entry, create.kind())).removed()).orElse(List.of());
    status = create.kind().title() + " " + name.last() + " successfully created.";
    DdlStatement.Body body = create.body();
    if (create.kind() == ObjectKind.DATABASE) {
      List<CatalogObject> added = store.newDatabase(name, context.role());
      context = context.withPath(added.get(1).name());
      return new CatalogUpdate(
          removed,
          List.of(governed(catalog, added.get(0).withComment(body.comment()), body), added.get(1)));
    } else if (isClone(body)) {
      return cloned(catalog, name, body, removed);
    } else if (create.kind() == ObjectKind.SCHEMA) {
      context = context.withPath(name);
    } else if (create.kind() == ObjectKind.WAREHOUSE) {
      context = context.withWarehouse(name.last());
    }
    CatalogObject entry =
        withColumns(
                catalog, CatalogObject.of(store.newId(), create.kind(), name, context.role()), body)
            .withComment(body.comment())
            .withProperties(body.properties());
    entry = new ObjectRules(transaction, context).created(governed(catalog, entry, body));
    if (create.kind().protectsData()) {
      transaction.translator(inQuery).checkPolicy(entry.withQuery(body.queryText()));
    }
    entry =
        entry.withAccess(
            entry.owner(),
            body.copyGrants()
                ? taken.map(CatalogObject::grants).orElse(List.of())
                : GrantExecutor.initial(catalog, entry));
    if (entry.flag("SHOW_INITIAL_ROWS")) {
      String source = catalog.sourceOf(entry).orElseThrow().storedAs();
      return new CatalogUpdate(
          removed, List.of(entry), List.of(TableStreams.copy(entry, 1, source)));
    } else if (create.kind() == ObjectKind.DYNAMIC_TABLE) {
      entry = RefreshModes.resolved(catalog, entry.withQuery(body.queryText()));
    }
    ParsedQuery query = body.query();
    if (query == null || create.kind() == ObjectKind.VIEW) {
      return new CatalogUpdate(removed, List.of(entry.withQuery(body.queryText())));
    }
    String rows = OpenTransaction.typed(transaction.translator(inQuery).fill(entry, query));
    String fill =
        "INSERT INTO %s BY NAME SELECT row_number() OVER () AS id, * EXCLUDE (action, replaced) FROM (%s)"
            .formatted(entry.storedAs(), rows);
    return new CatalogUpdate(removed, List.of(entry), List.of(fill));
  }

  private static boolean isClone(DdlStatement.Body body) {
    return body.properties().containsKey(DdlStatement.CLONE);
  }

  private CatalogObject original(Catalog catalog, DdlStatement.Body body) {
    ObjectName name = context.qualify(requireNonNull(body.like()), 3);
    return ofKind(context.access(catalog).get(ObjectKind.TABLE, name, "SELECT"), ObjectKind.TABLE);
  }

  /** A clone has the original's rows, policies and tags, and with COPY GRANTS its grants. */
  private CatalogUpdate cloned(
      Catalog catalog, ObjectName name, DdlStatement.Body body, List<CatalogObject> removed) {
    CatalogObject original = original(catalog, body);
    CatalogObject entry =
        CatalogObject.of(store.newId(), ObjectKind.TABLE, name, context.role())
            .withColumns(original.columns())
            .withPrimaryKey(original.primaryKey())
            .withComment(original.comment())
            .withGovernance(original.governance());
    entry = StorageRules.cloned(entry, original, body);
    List<CatalogObject> replaced = removed.isEmpty() ? List.of(original) : removed;
    entry =
        entry.withAccess(
            entry.owner(),
            body.copyGrants() ? replaced.get(0).grants() : GrantExecutor.initial(catalog, entry));
    String fill =
        "INSERT INTO %s BY NAME SELECT * FROM %s".formatted(entry.storedAs(), original.storedAs());
    return new CatalogUpdate(removed, List.of(entry), List.of(fill));
  }

  private CatalogObject governed(Catalog catalog, CatalogObject entry, DdlStatement.Body body) {
    CatalogObject governed = entry;
    for (DdlStatement.GovernanceChange change : body.governance()) {
      governed = new PolicyRules(catalog, context).changed(governed, change);
    }
    return governed;
  }

  private CatalogObject withColumns(Catalog catalog, CatalogObject entry, DdlStatement.Body body) {
    ObjectName like = body.like();
    if (like != null) {
      CatalogObject model =
          context.access(catalog).visible().get(ObjectKind.TABLE, context.qualify(like, 3));
      return entry.withColumns(model.columns()).withPrimaryKey(model.primaryKey());
    }
    StatementTranslator translator = transaction.translator(inQuery);
    TableAlteration table = new TableAlteration(transaction, context, translator, entry);
    ParsedQuery query = body.query();
    List<ColumnSpec> specs = body.columns();
    if (query != null) {
      boolean view = entry.kind() == ObjectKind.VIEW;
      specs =
          completed(
              specs,
              view ? translator.viewColumns(entry, query) : translator.query(query).columns());
    } else if (entry.kind() == ObjectKind.TABLE && specs.isEmpty()) {
      throw SqlError.invalid("A table needs at least one column.");
    }
    specs.forEach(table::declare);
    table.declareKey(body.primaryKey());
    return table.entry();
  }

  /** Takes from a query the names and types that the statement left out. */
  private static List<ColumnSpec> completed(
      List<ColumnSpec> written, List<CatalogColumn> selected) {
    if (!written.isEmpty() && written.size() != selected.size()) {
      throw SqlError.compilation(2026, "42601", "Invalid column definition list");
    }
    List<ColumnSpec> specs = new ArrayList<>();
    for (CatalogColumn column : selected) {
      ColumnSpec spec =
          written.isEmpty()
              ? new ColumnSpec(column.name(), SqlType.NULL, true, false, null, null)
              : written.get(specs.size());
      SqlType type = spec.type().is(SqlType.Kind.NULL) ? column.type() : spec.type();
      specs.add(
          new ColumnSpec(
              spec.name(),
              type,
              spec.nullable(),
              spec.primaryKey(),
              spec.defaultValue(),
              spec.comment()));
    }
    return specs;
  }

  private CatalogUpdate drop(Catalog catalog, CatalogObject entry) {
    new ObjectRules(transaction, context).dropping(entry);
    PolicyRules.dropping(catalog, withContent(catalog, entry));
    status = entry.name().last() + " successfully dropped.";
    return entry.kind() == ObjectKind.ROLE || entry.kind() == ObjectKind.USER
        ? GrantExecutor.dropping(catalog, entry, context.role())
        : new CatalogUpdate(withContent(catalog, entry), List.of());
  }

  private CatalogUpdate alter(Catalog catalog, Alter alter, CatalogObject entry) {
    DdlStatement.Alteration first = alter.alterations().get(0);
    if (first instanceof DdlStatement.Rename rename) {
      ObjectName to = context.qualify(rename.to(), entry.kind().depth());
      requireCreate(context.access(catalog), entry.kind(), to);
      List<CatalogObject> moved = withContent(catalog, entry);
      return new CatalogUpdate(
          moved, moved.stream().map(each -> each.withName(each.name().movedTo(to))).toList());
    } else if (first instanceof DdlStatement.SetProperties
        || first instanceof DdlStatement.SetPredecessors) {
      return CatalogUpdate.replacing(
          entry, new ObjectRules(transaction, context).altered(entry, first));
    } else if (first instanceof DdlStatement.Swap swap) {
      CatalogObject other =
          ofKind(
              context
                  .access(catalog)
                  .get(ObjectKind.TABLE, context.qualify(swap.with(), 3), Privileges.OWNERSHIP),
              ObjectKind.TABLE);
      return new CatalogUpdate(
          List.of(entry, other),
          List.of(entry.withName(other.name()), other.withName(entry.name())));
    }
    TableAlteration table =
        new TableAlteration(transaction, context, transaction.translator(inQuery), entry);
    alter.alterations().forEach(table::apply);
    List<CatalogObject> streams = TableStreams.on(catalog, entry);
    return new CatalogUpdate(
        Stream.concat(Stream.of(entry), streams.stream()).toList(),
        Stream.concat(
                Stream.of(table.entry()),
                streams.stream().map(stream -> TableStreams.following(stream, table.entry())))
            .toList(),
        table.rowStatements());
  }

  private static List<CatalogObject> withContent(Catalog catalog, CatalogObject entry) {
    return entry.kind().depth() < 3 && !entry.kind().outsideDatabases()
        ? catalog.within(entry.name())
        : List.of(entry);
  }

  public static CatalogObject ofKind(CatalogObject entry, ObjectKind kind) {
    if (entry.kind() != kind) {
      throw SqlError.compilation(
          2203,
          "42601",
          "Object found is of type '%s', not specified type '%s'.".formatted(entry.kind(), kind));
    }
    return entry;
  }
}
