package dev.firn.sandbox.engine;

import static java.util.Objects.requireNonNull;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Schedules;
import dev.firn.sandbox.sql.Definition;
import dev.firn.sandbox.sql.Definition.Alter;
import dev.firn.sandbox.sql.Definition.ColumnSpec;
import dev.firn.sandbox.sql.Definition.Create;
import dev.firn.sandbox.sql.Definition.Drop;
import dev.firn.sandbox.sql.Definition.IfTaken;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.translate.Translator;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Carries out one CREATE, DROP or ALTER. */
final class Definitions {
  private final Store store;
  private final Link link;
  private final Function<Catalog, Translator> translators;
  private Context context;
  private String status = Session.DONE;

  Definitions(Store store, Link link, Context context, Function<Catalog, Translator> translators) {
    this.store = store;
    this.link = link;
    this.context = context;
    this.translators = translators;
  }

  List<Entry> tablesAffectedBy(Definition definition) {
    Catalog catalog = store.catalog();
    List<Entry> tables = new ArrayList<>();
    if (definition instanceof Create create && create.kind() == ObjectKind.STREAM) {
      Name source = Name.parse(requireNonNull(create.body().properties().get("ON")));
      catalog.find(ObjectKind.TABLE, context.qualify(source, 3)).ifPresent(tables::add);
    }
    if (!(definition instanceof Create create) || create.ifTaken() == IfTaken.REPLACE) {
      catalog
          .find(definition.kind(), fullName(definition))
          .ifPresent(
              entry -> {
                if (entry.kind() == ObjectKind.STREAM) {
                  Streams.source(catalog, entry).ifPresent(tables::add);
                }
                tables.addAll(Edit.tables(withContent(catalog, entry)));
              });
    }
    return tables;
  }

  /** Returns Snowflake's status line. */
  String run(Definition definition) {
    Name name = fullName(definition);
    if (name.parts().indexOf(Catalog.INFORMATION_SCHEMA) == 1) {
      throw new SqlError(
          3001, "42501", "SQL access control error:\nINFORMATION_SCHEMA is read-only");
    }
    store.define(
        link,
        catalog -> {
          Access access = new Access(catalog, context.role());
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
            return Edit.NONE;
          }
          Entry entry = ofKind(visible.get(definition.kind(), name), definition.kind());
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
  Context contextAfter() {
    return context;
  }

  private static void requireCreate(Access access, ObjectKind kind, Name name) {
    Entry outer =
        kind.depth() == 1
            ? access.account()
            : access.get(
                kind.depth() == 2 ? ObjectKind.DATABASE : ObjectKind.SCHEMA,
                name.parent(),
                Access.USAGE);
    access.require(outer, "CREATE " + kind.keywords());
  }

  private static String privilegeFor(Definition definition) {
    if (definition instanceof Alter alter
        && alter.alterations().get(0) instanceof Definition.SetProperties change) {
      if (alter.kind() == ObjectKind.WAREHOUSE) {
        return "MODIFY";
      } else if (change.set().containsKey(Schedules.STATE)
          || change.set().containsKey("PIPE_EXECUTION_PAUSED")) {
        return "OPERATE";
      }
    }
    return Access.OWNERSHIP;
  }

  private Name fullName(Definition definition) {
    return context.qualify(definition.name(), definition.kind().depth());
  }

  private Edit create(Catalog catalog, Create create, Name name) {
    Optional<Entry> taken = catalog.find(create.kind(), name);
    Access access = new Access(catalog, context.role());
    if (taken.isPresent()
        && !create.kind().outsideDatabases()
        && access.visible().find(create.kind(), name).isEmpty()) {
      throw SqlError.compilation(
          3041,
          "42710",
          create.kind().title()
              + " '"
              + name.last()
              + "' already exists, but current role has no privileges on it.");
    } else if (taken.isPresent() && create.ifTaken() == IfTaken.FAIL) {
      throw SqlError.exists(name);
    } else if (taken.isPresent() && create.ifTaken() == IfTaken.KEEP) {
      status =
          ofKind(taken.get(), create.kind()).name().last()
              + " already exists, statement succeeded.";
      return Edit.NONE;
    }
    taken.ifPresent(entry -> access.require(entry, Access.OWNERSHIP));
    if (taken.isPresent()
        && (create.kind() == ObjectKind.ROLE || create.kind() == ObjectKind.USER)) {
      throw SqlError.unsupported("replacing a role or user");
    }
    List<Entry> removed =
        taken.map(entry -> drop(catalog, ofKind(entry, create.kind())).removed()).orElse(List.of());
    status = create.kind().title() + " " + name.last() + " successfully created.";
    Definition.Body body = create.body();
    if (create.kind() == ObjectKind.DATABASE) {
      List<Entry> added = store.newDatabase(name, context.role());
      context = context.withPath(added.get(1).name());
      return new Edit(
          removed,
          List.of(governed(catalog, added.get(0).withComment(body.comment()), body), added.get(1)),
          List.of());
    } else if (create.kind() == ObjectKind.SCHEMA) {
      context = context.withPath(name);
    } else if (create.kind() == ObjectKind.WAREHOUSE) {
      context = context.withWarehouse(name.last());
    }
    Entry entry =
        shaped(catalog, Entry.of(store.newId(), create.kind(), name, context.role()), body)
            .withComment(body.comment())
            .withProperties(body.properties());
    entry = new ObjectRules(store, link, catalog, context).created(governed(catalog, entry, body));
    if (create.kind().protectsData()) {
      translators.apply(catalog).checkPolicy(entry.withQuery(body.queryText()));
    }
    entry =
        entry.withAccess(
            entry.owner(),
            body.copyGrants()
                ? taken.map(Entry::grants).orElse(List.of())
                : Grants.initial(catalog, entry));
    if (entry.flag("SHOW_INITIAL_ROWS")) {
      return new Edit(
          removed,
          List.of(entry),
          List.of(Streams.copy(entry, 1, Streams.source(catalog, entry).orElseThrow().storedAs())));
    } else if (create.kind() == ObjectKind.DYNAMIC_TABLE) {
      entry = RefreshModes.resolved(catalog, entry.withQuery(body.queryText()));
    }
    Query query = body.query();
    if (query == null || create.kind() == ObjectKind.VIEW) {
      return new Edit(removed, List.of(entry.withQuery(body.queryText())), List.of());
    }
    String rows = Transaction.typed(translators.apply(catalog).fill(entry, query));
    String fill =
        "INSERT INTO %s BY NAME SELECT row_number() OVER () AS id, * EXCLUDE (action, replaced) FROM (%s)"
            .formatted(entry.storedAs(), rows);
    return new Edit(removed, List.of(entry), List.of(fill));
  }

  private Entry governed(Catalog catalog, Entry entry, Definition.Body body) {
    Entry governed = entry;
    for (Definition.GovernanceChange change : body.governance()) {
      governed = new PolicyRules(catalog, context).changed(governed, change);
    }
    return governed;
  }

  private Entry shaped(Catalog catalog, Entry entry, Definition.Body body) {
    Name like = body.like();
    if (like != null) {
      Entry model =
          new Access(catalog, context.role())
              .visible()
              .get(ObjectKind.TABLE, context.qualify(like, 3));
      return entry.withColumns(model.columns()).withPrimaryKey(model.primaryKey());
    }
    Translator translator = translators.apply(catalog);
    Alterations table = new Alterations(store, link, catalog, context, translator, entry);
    Query query = body.query();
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
  private static List<ColumnSpec> completed(List<ColumnSpec> written, List<Column> selected) {
    if (!written.isEmpty() && written.size() != selected.size()) {
      throw SqlError.compilation(2026, "42601", "Invalid column definition list");
    }
    List<ColumnSpec> specs = new ArrayList<>();
    for (Column column : selected) {
      ColumnSpec spec =
          written.isEmpty()
              ? new ColumnSpec(column.name(), Type.NULL, true, false, null, null)
              : written.get(specs.size());
      Type type = spec.type().is(Type.Kind.NULL) ? column.type() : spec.type();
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

  private Edit drop(Catalog catalog, Entry entry) {
    new ObjectRules(store, link, catalog, context).dropping(entry);
    PolicyRules.dropping(catalog, withContent(catalog, entry));
    status = entry.name().last() + " successfully dropped.";
    return entry.kind() == ObjectKind.ROLE || entry.kind() == ObjectKind.USER
        ? Grants.dropping(catalog, entry, context.role())
        : new Edit(withContent(catalog, entry), List.of(), List.of());
  }

  private Edit alter(Catalog catalog, Alter alter, Entry entry) {
    Definition.Alteration first = alter.alterations().get(0);
    if (first instanceof Definition.Rename rename) {
      Name to = context.qualify(rename.to(), entry.kind().depth());
      requireCreate(new Access(catalog, context.role()), entry.kind(), to);
      List<Entry> moved = withContent(catalog, entry);
      return new Edit(
          moved,
          moved.stream().map(each -> each.withName(each.name().movedTo(to))).toList(),
          List.of());
    } else if (first instanceof Definition.SetProperties
        || first instanceof Definition.SetPredecessors) {
      return new Edit(
          List.of(entry),
          List.of(new ObjectRules(store, link, catalog, context).altered(entry, first)),
          List.of());
    } else if (first instanceof Definition.Swap swap) {
      Entry other =
          ofKind(
              new Access(catalog, context.role())
                  .get(ObjectKind.TABLE, context.qualify(swap.with(), 3), Access.OWNERSHIP),
              ObjectKind.TABLE);
      return new Edit(
          List.of(entry, other),
          List.of(entry.withName(other.name()), other.withName(entry.name())),
          List.of());
    }
    Alterations table =
        new Alterations(store, link, catalog, context, translators.apply(catalog), entry);
    alter.alterations().forEach(table::apply);
    List<Entry> streams = Streams.on(catalog, entry);
    return new Edit(
        Stream.concat(Stream.of(entry), streams.stream()).toList(),
        Stream.concat(
                Stream.of(table.entry()),
                streams.stream().map(stream -> Streams.following(stream, table.entry())))
            .toList(),
        table.rowStatements());
  }

  private static List<Entry> withContent(Catalog catalog, Entry entry) {
    return entry.kind().depth() < 3 && !entry.kind().outsideDatabases()
        ? catalog.within(entry.name())
        : List.of(entry);
  }

  static Entry ofKind(Entry entry, ObjectKind kind) {
    if (entry.kind() != kind) {
      throw SqlError.compilation(
          2203,
          "42601",
          "Object found is of type '%s', not specified type '%s'.".formatted(entry.kind(), kind));
    }
    return entry;
  }
}
