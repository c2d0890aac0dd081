package dev.firn.standin.engine.ddl;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.engine.OpenTransaction;
import dev.firn.standin.sql.DdlStatement;
import dev.firn.standin.sql.DdlStatement.ColumnSpec;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.StatementParser;
import dev.firn.standin.translate.StatementTranslator;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Defines or alters one table step by step, allowing only what Snowflake allows. */
final class TableAlteration {
  private final OpenTransaction transaction;
  private final PolicyRules policies;
  private final StatementTranslator translator;
  private final List<String> rowStatements = new ArrayList<>();
  private CatalogObject table;

  TableAlteration(
      OpenTransaction transaction,
      SessionContext context,
      StatementTranslator translator,
      CatalogObject table) {
    this.transaction = transaction;
    this.policies = new PolicyRules(transaction.store().catalog(), context);
    this.translator = translator;
    this.table = table;
  }

  CatalogObject entry() {
    return table;
  }

  List<String> rowStatements() {
    return rowStatements;
  }

  void declare(ColumnSpec spec) {
    if (spec.type().is(SqlType.Kind.NULL)) {
      throw SqlError.invalid("Column '" + spec.name() + "' needs a type.");
    } else if (table.findColumn(spec.name()).isPresent()) {
      throw SqlError.compilation(2025, "42S21", "duplicate column name '" + spec.name() + "'");
    }
    CatalogColumn column =
        CatalogColumn.of(transaction.store().newId(), spec.name(), spec.type())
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

  void apply(DdlStatement.Alteration alteration) {
    if (alteration instanceof DdlStatement.SetComment comment) {
      table = table.withComment(comment.comment());
    } else if (alteration instanceof DdlStatement.AddColumn add) {
      add(add.column(), add.ifNotExists());
    } else if (alteration instanceof DdlStatement.DropColumn drop) {
      if (!drop.ifExists() || table.findColumn(drop.column()).isPresent()) {
        drop(table.column(drop.column()));
      }
    } else if (alteration instanceof DdlStatement.SetPrimaryKey key) {
      if (key.columns().isEmpty() == table.primaryKey().isEmpty()) {
        throw SqlError.invalid(
            "Primary key %s for table '%s'."
                .formatted(
                    key.columns().isEmpty() ? "does not exist" : "already exists", table.name()));
      }
      setKey(key.columns());
    } else if (alteration instanceof DdlStatement.AlterColumn alter) {
      table = table.withColumn(changed(table.column(alter.column()), alter.change()));
    } else if (alteration instanceof DdlStatement.GovernanceChange change) {
      table = policies.changed(table, change);
    } else if (alteration instanceof DdlStatement.SetBody body) {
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
    CatalogColumn column = table.column(spec.name());
    String defaultValue = spec.defaultValue();
    if (defaultValue != null) {
      if (StatementParser.expression(defaultValue) instanceof SqlExpression.Call) {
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
      apply(new DdlStatement.SetPrimaryKey(List.of(spec.name())));
    }
  }

  private void drop(CatalogColumn column) {
    PolicyRules.droppingColumn(table, column);
    StorageRules.requireOutsideKey(table, column, "drop");
    if (table.columns().size() == 1) {
      throw SqlError.invalid("Cannot drop the only column of table '" + table.name() + "'.");
    } else if (table.primaryKey().contains(column.id())) {
      table = table.withPrimaryKey(List.of());
    }
    table =
        table.withColumns(
            table.columns().stream().filter(each -> each.id() != column.id()).toList());
  }

  private CatalogColumn changed(CatalogColumn column, DdlStatement.ColumnChange change) {
    if (change instanceof DdlStatement.SetName name) {
      StorageRules.requireOutsideKey(table, column, "rename");
      requireUnused(name.name());
      return column.withName(name.name());
    } else if (change instanceof DdlStatement.SetType type) {
      return retyped(column, type.type());
    } else if (change instanceof DdlStatement.SetNullable nullable) {
      if (!nullable.nullable() && anyRow(column.storedAs() + " IS NULL")) {
        throw SqlError.nullIn(column.name());
      }
      return column.withNullable(nullable.nullable());
    } else if (change instanceof DdlStatement.SetColumnComment comment) {
      return column.withComment(comment.comment());
    }
    return column.withDefault(null);
  }

  /** Text may grow, and a number may change its precision as far as its values allow. */
  private CatalogColumn retyped(CatalogColumn column, SqlType to) {
    SqlType from = column.type();
    boolean allowed =
        from.equals(to)
            || (from.is(SqlType.Kind.TEXT) && to.is(SqlType.Kind.TEXT) && to.size() > from.size());
    if (from.is(SqlType.Kind.NUMBER) && to.is(SqlType.Kind.NUMBER) && from.scale() == to.scale()) {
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
    String count = "SELECT count(*) FROM " + table.storedAs() + " WHERE " + condition;
    return transaction.duckDb().number(count) > 0;
  }
}
