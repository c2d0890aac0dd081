package dev.firn.source.mysql.ddl;

import static dev.firn.source.mysql.ddl.MySqlGrammar.all;
import static dev.firn.source.mysql.ddl.MySqlGrammar.charset;
import static dev.firn.source.mysql.ddl.MySqlGrammar.identifier;

import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.catalog.MySqlCatalogEdit;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.MySqlTableName;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterDatabaseContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterListItemContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterPartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CreateDatabaseContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CreateIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CreateTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CreateTableOptionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DropDatabaseContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DropIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DropTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DuplicateAsQeContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.RenameTableStatementContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.TruncateTableStatementContext;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.Consumer;
import org.antlr.v4.runtime.tree.ParseTree;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a statement into calls of {@link DdlApplier}. One that cannot be followed puts its tables
 * in doubt, for {@link UnparsedDdlResolver} to resolve.
 */
public final class DdlReader {

  private static final Logger LOG = LoggerFactory.getLogger(DdlReader.class);

  private final MySqlCatalog catalog;
  private final DdlApplier applier;
  private final MySqlCatalogEdit edit;
  private final String database;
  private final DdlDialect.Translation translation;

  private DdlReader(MySqlCatalog catalog, MySqlCatalogEdit edit, QueryEventStatement logged) {
    this.catalog = catalog;
    this.applier = new DdlApplier(catalog, edit, logged.settings());
    this.edit = edit;
    this.database = logged.database();
    MySqlTable table =
        DdlTargets.of(logged, catalog).tables().stream()
            .findFirst()
            .map(catalog::find)
            .orElse(null);
    this.translation =
        catalog.dialect().ddl().translate(logged.sql(), logged.settings().sqlMode(), table);
  }

  /** Returns the table that the statement emptied, if it was a TRUNCATE. */
  public static Optional<MySqlTableName> apply(
      QueryEventStatement logged, MySqlCatalog catalog, MySqlCatalogEdit edit) {
    try {
      DdlReader reader = new DdlReader(catalog, edit, logged);
      ParseTree statement = MySqlGrammar.parse(reader.translation.sql()).orElseThrow();
      if (statement instanceof TruncateTableStatementContext truncate) {
        return Optional.of(reader.name(truncate.tableRef()));
      }
      reader.read(statement);
    } catch (NoSuchElementException | IllegalArgumentException | IndexOutOfBoundsException e) {
      LOG.debug("A statement could not be followed: {}", e.getClass());
      DdlTargets.of(logged, catalog)
          .tables()
          .forEach(new DdlApplier(catalog, edit, logged.settings())::markUnverified);
    }
    return Optional.empty();
  }

  /** The columns that a statement adds; empty if it may change a definition in any other way. */
  static Optional<List<String>> onlyAddedColumns(String sql) {
    ParseTree statement = MySqlGrammar.parse(sql).orElse(null);
    if (statement instanceof AlterTableContext alter) {
      return TableClauseReader.onlyAddedColumns(alter);
    }
    return statement instanceof TruncateTableStatementContext
            || (statement instanceof CreateIndexContext index && index.UNIQUE_SYMBOL() == null)
        ? Optional.of(List.of())
        : Optional.empty();
  }

  private void read(ParseTree statement) {
    if (statement instanceof CreateTableContext create) {
      createTable(create);
    } else if (statement instanceof AlterTableContext alter) {
      alterTable(alter);
    } else if (statement instanceof CreateIndexContext index) {
      if (index.UNIQUE_SYMBOL() != null) {
        alterTable(
            name(index.createIndexTarget().tableRef()),
            editor ->
                new TableClauseReader(editor, translation.types())
                    .addKey(
                        identifier(index.indexName()),
                        index.createIndexTarget().keyListWithExpression()));
      }
    } else if (statement instanceof DropIndexContext index) {
      alterTable(name(index.tableRef()), editor -> editor.dropKey(identifier(index.indexRef())));
    } else if (statement instanceof DropTableContext drop) {
      drop.tableRefList().tableRef().forEach(table -> applier.dropTable(name(table)));
    } else if (statement instanceof RenameTableStatementContext rename) {
      rename
          .renamePair()
          .forEach(pair -> applier.renameTable(name(pair.tableRef()), name(pair.tableName())));
    } else if (statement instanceof CreateDatabaseContext create) {
      // Without a word on it, the default depends on the session, so it is looked up when needed.
      if (create.ifNotExists() == null) {
        setDefaults(identifier(create.schemaName()), create);
      }
    } else if (statement instanceof AlterDatabaseContext alter) {
      setDefaults(identifier(alter.schemaRef()), alter);
    } else if (statement instanceof DropDatabaseContext drop) {
      applier.dropDatabase(identifier(drop.schemaRef()));
    } else {
      throw new NoSuchElementException(statement.getClass().getSimpleName());
    }
  }

  private void createTable(CreateTableContext create) {
    MySqlTableName name = name(create.tableName());
    boolean ifNotExists = create.ifNotExists() != null;
    if (create.LIKE_SYMBOL() != null) {
      applier.createTableLike(name, ifNotExists, name(create.tableRef()));
    } else if (create.tableElementList() != null
        && all(create, DuplicateAsQeContext.class).isEmpty()) {
      applier.createTable(
          name,
          ifNotExists,
          charset(all(create, CreateTableOptionContext.class)),
          editor ->
              new TableClauseReader(editor, translation.types()).define(create.tableElementList()));
    } else {
      throw new NoSuchElementException("the columns of a query");
    }
  }

  private void alterTable(AlterTableContext alter) {
    MySqlTableName name = name(alter.tableRef());
    alterTable(name, editor -> new TableClauseReader(editor, translation.types()).alter(alter));
    for (AlterPartitionContext partition : all(alter, AlterPartitionContext.class)) {
      if (partition.EXCHANGE_SYMBOL() != null) {
        applier.alterTable(name(partition.tableRef()), MySqlTableEditor::rewrite);
      }
    }
    for (AlterListItemContext item : all(alter, AlterListItemContext.class)) {
      if (item.tableName() != null && !name(item.tableName()).equals(name)) {
        applier.renameTable(name, name(item.tableName()));
      }
    }
  }

  private void alterTable(MySqlTableName name, Consumer<MySqlTableEditor> clauses) {
    MySqlTable before = catalog.find(name);
    applier.alterTable(name, clauses);
    MySqlTable altered = catalog.find(name);
    if (before != null && altered != null && !altered.doubtful()) {
      PartitionCommand.of(translation.sql()).apply(before, altered, catalog, edit);
    }
  }

  /** {@link GrammarGaps} gives the empty name to a statement that means the default database. */
  private void setDefaults(String name, ParseTree statement) {
    charset(List.of(statement))
        .ifPresent(charset -> applier.setDefaultCharset(name.isEmpty() ? database : name, charset));
  }

  private MySqlTableName name(ParseTree node) {
    return catalog.fold(MySqlGrammar.tableName(node, database));
  }
}
