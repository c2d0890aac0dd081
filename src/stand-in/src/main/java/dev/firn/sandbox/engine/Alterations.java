package dev.firn.sandbox.engine;

import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Definition;
import dev.firn.sandbox.sql.Definition.ColumnSpec;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.translate.Translator;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Shapes one table step by step, allowing only what Snowflake allows. */
final class Alterations {
  private final Store store;
  private final Link link;
  private final PolicyRules policies;
  private final Translator translator;
  private final List<String> rowStatements = new ArrayList<>();
  private Entry table;

  Alterations(
      Store store,
      Link link,
      Catalog catalog,
      Context context,
      Translator translator,
      Entry table) {
    this.store = store;
    this.link = link;
    this.policies = new PolicyRules(catalog, context);
    this.translator = translator;
    this.table = table;
  }

  Entry entry() {
    return table;
  }

  List<String> rowStatements() {
    return rowStatements;
  }

  void declare(ColumnSpec spec) {
    if (spec.type().is(Type.Kind.NULL)) {
      throw SqlError.invalid("Column '" + spec.name() + "' needs a type.");
    } else if (table.findColumn(spec.name()).isPresent()) {
      throw SqlError.compilation(2025, "42S21", "duplicate column name '" + spec.name() + "'");
    }
    Column column =
        Column.of(store.newId(), spec.name(), spec.type())
            .withNullable(spec.nullable())
            .withDefault(spec.defaultValue())
            .withComment(spec.comment());
    translator.defaultOf(column);
    table = table.withColumns(Stream.concat(table.columns().stream(), Stream.of(column)).toList());
  }

  /** The columns of a key declared with its table become NOT NULL. */
  void declareKey(List<String> names) {
    setKey(names);
    names.forEach(name -> table = table.withColumn(table.column(name).withNullable(false)));
  }

  void apply(Definition.Alteration alteration) {
    if (alteration instanceof Definition.SetComment comment) {
      table = table.withComment(comment.comment());
    } else if (alteration instanceof Definition.AddColumn add) {
      add(add.column(), add.ifNotExists());
    } else if (alteration instanceof Definition.DropColumn drop) {
      if (!drop.ifExists() || table.findColumn(drop.column()).isPresent()) {
        drop(table.column(drop.column()));
      }
    } else if (alteration instanceof Definition.SetPrimaryKey key) {
      if (key.columns().isEmpty() == table.primaryKey().isEmpty()) {
        throw SqlError.invalid(
            "Primary key "
                + (key.columns().isEmpty() ? "does not exist" : "already exists")
                + " for table '"
                + table.name()
                + "'.");
      }
      setKey(key.columns());
    } else if (alteration instanceof Definition.AlterColumn alter) {
      table = table.withColumn(changed(table.column(alter.column()), alter.change()));
    } else if (alteration instanceof Definition.GovernanceChange change) {
      table = policies.changed(table, change);
    } else if (alteration instanceof Definition.SetBody body) {
      table = table.withQuery(body.body());
      translator.checkPolicy(table);
    }
  }

  private void setKey(List<String> names) {
    table = table.withPrimaryKey(names.stream().map(name -> table.column(name).id()).toList());
  }

  private void add(ColumnSpec spec, boolean ifNotExists) {
    if (ifNotExists && table.findColumn(spec.name()).isPresent()) {
      return;
    }
    requireUnused(spec.name());
    declare(spec);
    Column column = table.column(spec.name());
    String defaultValue = spec.defaultValue();
    if (defaultValue != null) {
      if (Parser.expression(defaultValue) instanceof Expr.Call) {
        throw SqlError.compilation(
            2263, "22000", "Invalid column default expression [" + defaultValue + "]");
      }
      rowStatements.add(
          "UPDATE %s SET %s = %s"
              .formatted(table.storedAs(), column.storedAs(), translator.defaultOf(column)));
    } else if (!spec.nullable() && anyRow("true")) {
      throw SqlError.invalid(
          "Non-nullable column '"
              + spec.name()
              + "' cannot be added to a non-empty table without a default.");
    }
    if (spec.primaryKey()) {
      apply(new Definition.SetPrimaryKey(List.of(spec.name())));
    }
  }

  private void drop(Column column) {
    PolicyRules.droppingColumn(table, column);
    if (table.columns().size() == 1) {
      throw SqlError.invalid("Cannot drop the only column of table '" + table.name() + "'.");
    } else if (table.primaryKey().contains(column.id())) {
      table = table.withPrimaryKey(List.of());
    }
    table =
        table.withColumns(
            table.columns().stream().filter(each -> each.id() != column.id()).toList());
  }

  private Column changed(Column column, Definition.ColumnChange change) {
    if (change instanceof Definition.SetName name) {
      requireUnused(name.name());
      return column.withName(name.name());
    } else if (change instanceof Definition.SetType type) {
      return retyped(column, type.type());
    } else if (change instanceof Definition.SetNullable nullable) {
      if (!nullable.nullable() && anyRow(column.storedAs() + " IS NULL")) {
        throw SqlError.nullIn(column.name());
      }
      return column.withNullable(nullable.nullable());
    } else if (change instanceof Definition.SetColumnComment comment) {
      return column.withComment(comment.comment());
    }
    return column.withDefault(null);
  }

  /** Text may grow, and a number may change its precision as far as its values allow. */
  private Column retyped(Column column, Type to) {
    Type from = column.type();
    boolean allowed =
        from.equals(to)
            || (from.is(Type.Kind.TEXT) && to.is(Type.Kind.TEXT) && to.size() > from.size());
    if (from.is(Type.Kind.NUMBER) && to.is(Type.Kind.NUMBER) && from.scale() == to.scale()) {
      allowed =
          to.size() >= from.size()
              || !anyRow(
                  "abs(%s) >= 1%s"
                      .formatted(column.storedAs(), "0".repeat(to.size() - to.scale())));
    }
    if (!allowed) {
      throw SqlError.compilation(
          2108,
          "22000",
          "cannot change column %s from type %s to %s".formatted(column.name(), from, to));
    }
    return column.withType(to);
  }

  private void requireUnused(String name) {
    if (table.findColumn(name).isPresent()) {
      throw SqlError.compilation(1430, "42601", "column '" + name + "' already exists");
    }
  }

  private boolean anyRow(String condition) {
    return link.number("SELECT count(*) FROM " + table.storedAs() + " WHERE " + condition) > 0;
  }
}
