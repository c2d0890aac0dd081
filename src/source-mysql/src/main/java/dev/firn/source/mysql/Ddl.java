package dev.firn.source.mysql;

import static dev.firn.source.mysql.SqlText.identifier;

import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByExchangePartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByRenameContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterSimpleDatabaseContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ColumnCreateTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CopyCreateTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CreateDatabaseContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CreateDatabaseOptionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CreateIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DropDatabaseContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DropIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DropTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.RenameTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.TruncateTableContext;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.tree.ParseTree;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Does to the catalog what a statement did at the server. Debezium's own model of tables cannot
 * serve: it keeps no former names, foreign keys or unique keys, and stops at a statement that it
 * cannot read. Here that puts the tables in doubt, for {@link DefinitionLookup} to resolve.
 */
final class Ddl {

  private static final Logger LOG = LoggerFactory.getLogger(Ddl.class);

  private static final Pattern ABOUT_TABLES =
      Pattern.compile(
          "(?i)TRUNCATE\\b|(CREATE|ALTER|DROP|RENAME)\\s+(TABLES?|DATABASE|SCHEMA|(UNIQUE\\s+)?INDEX)\\b");

  private final Catalog catalog;
  private final CatalogEdit edit;
  private final LoggedStatement logged;
  private final String database;
  private @Nullable TableName truncated;

  Ddl(Catalog catalog, CatalogEdit edit, LoggedStatement logged) {
    this.catalog = catalog;
    this.edit = edit;
    this.logged = logged;
    this.database = logged.database();
  }

  static boolean isAboutTables(String sql) {
    return ABOUT_TABLES.matcher(sql).lookingAt();
  }

  /** The columns that a statement adds; empty if it may change a definition in any other way. */
  static Optional<List<String>> onlyAddedColumns(String sql) {
    ParseTree statement = SqlText.parse(sql).orElse(null);
    if (statement instanceof AlterTableContext alter) {
      return TableClauses.onlyAddedColumns(alter.alterSpecification());
    }
    return statement instanceof TruncateTableContext
            || (statement instanceof CreateIndexContext index && index.UNIQUE() == null)
        ? Optional.of(List.of())
        : Optional.empty();
  }

  /** Returns the table that the statement emptied, if it was a TRUNCATE. */
  Optional<TableName> apply() {
    // How the binlog writes CREATE TABLE … AS SELECT, whose rows follow.
    String sql = logged.sql().replaceFirst("\\sSTART TRANSACTION$", "");
    try {
      apply(SqlText.parse(sql).orElseThrow());
    } catch (NoSuchElementException | IllegalArgumentException | IndexOutOfBoundsException e) {
      LOG.debug("A statement could not be followed: {}", e.getClass());
      new DdlTargets(logged, catalog).tables().forEach(this::doubt);
    }
    return Optional.ofNullable(truncated);
  }

  /** The columns that its children refer to may have new names, so any may be one of them. */
  private void doubt(TableName name) {
    edit.doubt(name);
    repointChildren(name, name, columns -> List.of());
  }

  private void apply(ParseTree statement) {
    if (statement instanceof ColumnCreateTableContext create) {
      create(create);
    } else if (statement instanceof CopyCreateTableContext copy) {
      copy(name(copy.tableName(0)), name(copy.tableName(1)), copy.ifNotExists() != null);
    } else if (statement instanceof AlterTableContext alter) {
      alter(alter);
    } else if (statement instanceof CreateIndexContext index) {
      if (index.UNIQUE() != null) {
        alter(
            name(index.tableName()),
            draft ->
                new TableClauses(draft, database)
                    .addKey(identifier(index.uid()), index.indexColumnNames()));
      }
    } else if (statement instanceof DropIndexContext index) {
      alter(name(index.tableName()), draft -> draft.dropKey(identifier(index.uid())));
    } else if (statement instanceof DropTableContext drop) {
      drop.tables().tableName().forEach(table -> edit.remove(name(table)));
    } else if (statement instanceof RenameTableContext rename) {
      rename
          .renameTableClause()
          .forEach(each -> rename(name(each.tableName(0)), name(each.tableName(1))));
    } else if (statement instanceof TruncateTableContext truncate) {
      truncated = name(truncate.tableName());
    } else if (statement instanceof CreateDatabaseContext create) {
      // Without a word on it, the default depends on the session, so it is looked up when needed.
      if (create.ifNotExists() == null) {
        setDefaults(identifier(create.uid()), create.createDatabaseOption());
      }
    } else if (statement instanceof AlterSimpleDatabaseContext alter) {
      setDefaults(
          alter.uid() == null ? database : identifier(alter.uid()), alter.createDatabaseOption());
    } else if (statement instanceof DropDatabaseContext drop) {
      dropDatabase(catalog.fold(identifier(drop.uid())));
    } else {
      throw new NoSuchElementException(statement.getClass().getSimpleName());
    }
  }

  private void create(ColumnCreateTableContext create) {
    TableName name = name(create.tableName());
    if (!catalog.follows(name.database())
        || (create.ifNotExists() != null && catalog.find(name) != null)) {
      return;
    }
    String charset =
        SqlText.charset(create.tableOption()).orElseGet(() -> catalog.charsetOf(name.database()));
    TableDraft draft =
        new TableDraft(new TableDefinition(name, charset, List.of(), Map.of(), List.of(), false));
    create
        .createDefinitions()
        .createDefinition()
        .forEach(new TableClauses(draft, name.database())::define);
    edit.replace(draft.finish());
  }

  private void copy(TableName name, TableName model, boolean onlyIfAbsent) {
    TableDefinition table = catalog.find(model);
    if (onlyIfAbsent && catalog.find(name) != null) {
      return;
    }
    if (table != null) {
      edit.replace(table.named(name).withCascades(List.of()));
    }
    if (table == null || table.doubtful()) {
      edit.doubt(name);
    }
  }

  private void alter(AlterTableContext alter) {
    TableName name = name(alter.tableName());
    alter(
        name, draft -> new TableClauses(draft, name.database()).alter(alter.alterSpecification()));
    for (AlterByExchangePartitionContext exchange :
        SqlText.all(alter, AlterByExchangePartitionContext.class)) {
      alter(name(exchange.tableName()), TableDraft::rewrite);
    }
    for (AlterByRenameContext rename : SqlText.all(alter, AlterByRenameContext.class)) {
      TableName next = name(rename.uid() != null ? rename.uid() : rename.fullId());
      if (!next.equals(name)) {
        rename(name, next);
      }
    }
  }

  private void alter(TableName name, Consumer<TableDraft> clauses) {
    TableDefinition before = catalog.find(name);
    if (before == null || before.doubtful()) {
      doubt(name);
      return;
    }
    TableDraft draft = new TableDraft(before);
    clauses.accept(draft);
    edit.alter(draft.finish(), draft.formerNames(), draft.isRewritten());
    repointChildren(name, name, draft::presentNames);
  }

  private void rename(TableName from, TableName to) {
    TableDefinition table = catalog.find(from);
    edit.remove(from);
    if (table != null) {
      edit.replace(table.named(to));
    }
    if (table == null || table.doubtful()) {
      edit.doubt(to);
    }
    repointChildren(from, to, UnaryOperator.identity());
  }

  private void repointChildren(TableName from, TableName to, UnaryOperator<List<String>> columns) {
    for (TableDefinition child : catalog.childrenOf(from)) {
      edit.update(
          child.withCascades(
              child.cascades().stream()
                  .map(
                      key ->
                          catalog.fold(key.parent()).equals(from)
                              ? key.to(to, columns.apply(key.parentColumns()))
                              : key)
                  .toList()));
    }
  }

  private void setDefaults(String name, List<CreateDatabaseOptionContext> options) {
    if (catalog.follows(name)) {
      SqlText.charset(options).ifPresent(charset -> catalog.putDatabase(name, charset));
    }
  }

  private void dropDatabase(String name) {
    catalog.tables().stream()
        .map(TableDefinition::name)
        .filter(table -> catalog.fold(table.database()).equals(name))
        .forEach(edit::remove);
    catalog.putDatabase(name, null);
  }

  private TableName name(ParseTree node) {
    return catalog.fold(TableClauses.tableName(node, database));
  }
}
