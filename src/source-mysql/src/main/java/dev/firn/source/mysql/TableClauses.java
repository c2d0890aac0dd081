package dev.firn.source.mysql;

import static dev.firn.source.mysql.SqlText.identifier;

import dev.firn.source.mysql.TableDefinition.Cascade;
import dev.firn.source.mysql.TableDraft.Place;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddCheckTableConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddColumnContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddColumnsContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddDefinitionsContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddForeignKeyContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddPrimaryKeyContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddSpecialIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAddUniqueKeyContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByAlterColumnDefaultContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByChangeColumnContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByChangeDefaultContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByConvertCharsetContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDefaultCharsetContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropColumnContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropConstraintCheckContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropForeignKeyContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropPartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByDropPrimaryKeyContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByExchangePartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByForceContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByImportPartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByImportTablespaceContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByLockContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByModifyColumnContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByRenameColumnContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByRenameIndexContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterBySetAlgorithmContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByTableOptionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterByTruncatePartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterPartitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterSpecificationContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ColumnDeclarationContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ConstraintDeclarationContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CreateDefinitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ForeignKeyTableConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.IndexColumnNamesContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.PrimaryKeyTableConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ReferenceActionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ReferenceControlTypeContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ReferenceDefinitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.TableConstraintContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.UidContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.UniqueKeyTableConstraintContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.antlr.v4.runtime.tree.ParseTree;
import org.antlr.v4.runtime.tree.TerminalNode;
import org.jspecify.annotations.Nullable;

/** Applies the clauses of CREATE TABLE and ALTER TABLE that bear on columns, keys or rows. */
final class TableClauses {

  /** These add or remove rows and log none of them. */
  private static final Set<Class<?>> UNLOGGED =
      Set.of(
          AlterByTruncatePartitionContext.class,
          AlterByDropPartitionContext.class,
          AlterByExchangePartitionContext.class,
          AlterByImportPartitionContext.class,
          AlterByImportTablespaceContext.class);

  /** These leave the columns, the unique keys and the foreign keys as they are. */
  private static final Set<Class<?>> NEUTRAL =
      Set.of(
          AlterByAddIndexContext.class,
          AlterByAddSpecialIndexContext.class,
          AlterByChangeDefaultContext.class,
          AlterByAlterColumnDefaultContext.class,
          AlterByAddCheckTableConstraintContext.class,
          AlterBySetAlgorithmContext.class,
          AlterByLockContext.class,
          AlterByForceContext.class,
          AlterByTableOptionContext.class,
          AlterPartitionContext.class);

  private final TableDraft draft;
  private final String database;

  TableClauses(TableDraft draft, String database) {
    this.draft = draft;
    this.database = database;
  }

  static TableName tableName(ParseTree name, String database) {
    return TableName.of(SqlText.path(name), database);
  }

  /** The columns that the clauses add; empty if they change a definition in any other way. */
  static Optional<List<String>> onlyAddedColumns(List<AlterSpecificationContext> clauses) {
    List<String> added = new ArrayList<>();
    for (AlterSpecificationContext clause : clauses) {
      if (clause instanceof AlterByAddColumnContext add) {
        ColumnClause column = new ColumnClause(add.columnDefinition());
        if (column.isPrimaryKey() || column.isUnique()) {
          return Optional.empty();
        }
        added.add(identifier(add.uid(0)));
      } else if (!NEUTRAL.contains(clause.getClass())
          || SqlText.charset(List.of(clause)).isPresent()) {
        return Optional.empty();
      }
    }
    return Optional.of(added);
  }

  void define(CreateDefinitionContext definition) {
    if (definition instanceof ColumnDeclarationContext column) {
      List<String> path = SqlText.path(column.fullColumnName());
      draft.add(
          path.get(path.size() - 1), new ColumnClause(column.columnDefinition()), Place.USUAL);
    } else if (definition instanceof ConstraintDeclarationContext declaration) {
      TableConstraintContext constraint = declaration.tableConstraint();
      if (constraint instanceof PrimaryKeyTableConstraintContext key) {
        addKey(TableDefinition.PRIMARY, key.indexColumnNames());
      } else if (constraint instanceof UniqueKeyTableConstraintContext key) {
        addKey(either(key.index, key.name), key.indexColumnNames());
      } else if (constraint instanceof ForeignKeyTableConstraintContext key) {
        addForeignKey(either(key.name, null), key.indexColumnNames(), key.referenceDefinition());
      }
    }
  }

  void alter(List<AlterSpecificationContext> clauses) {
    // A new default holds for every column of the statement, wherever it stands.
    for (AlterSpecificationContext clause : clauses) {
      if (clause instanceof AlterByConvertCharsetContext) {
        draft.convertTo(SqlText.charset(List.of(clause)).orElseThrow());
      } else if (clause instanceof AlterByTableOptionContext
          || clause instanceof AlterByDefaultCharsetContext) {
        SqlText.charset(List.of(clause)).ifPresent(draft::setCharset);
      }
    }
    for (AlterSpecificationContext clause : clauses) {
      alterColumns(clause);
      alterKeys(clause);
      ParseTree action = clause instanceof AlterPartitionContext ? clause.getChild(0) : clause;
      if (UNLOGGED.contains(action.getClass())) {
        draft.rewrite();
      }
    }
  }

  private void alterColumns(AlterSpecificationContext clause) {
    if (clause instanceof AlterByAddColumnContext add) {
      draft.add(
          identifier(add.uid(0)),
          new ColumnClause(add.columnDefinition()),
          place(add.FIRST(), add.uid(1)));
    } else if (clause instanceof AlterByAddColumnsContext add) {
      for (int i = 0; i < add.uid().size(); i++) {
        draft.add(identifier(add.uid(i)), new ColumnClause(add.columnDefinition(i)), Place.USUAL);
      }
    } else if (clause instanceof AlterByAddDefinitionsContext add) {
      add.createDefinition().forEach(this::define);
    } else if (clause instanceof AlterByModifyColumnContext modify) {
      String name = identifier(modify.uid(0));
      draft.change(
          name,
          name,
          new ColumnClause(modify.columnDefinition()),
          place(modify.FIRST(), modify.uid(1)));
    } else if (clause instanceof AlterByChangeColumnContext change) {
      draft.change(
          identifier(change.oldColumn),
          identifier(change.newColumn),
          new ColumnClause(change.columnDefinition()),
          place(change.FIRST(), change.afterColumn));
    } else if (clause instanceof AlterByRenameColumnContext rename) {
      draft.rename(identifier(rename.oldColumn), identifier(rename.newColumn));
    } else if (clause instanceof AlterByDropColumnContext drop) {
      draft.drop(identifier(drop.uid()));
    }
  }

  private void alterKeys(AlterSpecificationContext clause) {
    if (clause instanceof AlterByAddPrimaryKeyContext add) {
      addKey(TableDefinition.PRIMARY, add.indexColumnNames());
    } else if (clause instanceof AlterByAddUniqueKeyContext add) {
      addKey(either(add.indexName, add.name), add.indexColumnNames());
    } else if (clause instanceof AlterByAddForeignKeyContext add) {
      addForeignKey(either(add.name, null), add.indexColumnNames(), add.referenceDefinition());
    } else if (clause instanceof AlterByDropPrimaryKeyContext) {
      draft.dropKey(TableDefinition.PRIMARY);
    } else if (clause instanceof AlterByDropIndexContext drop) {
      draft.dropKey(identifier(drop.uid()));
    } else if (clause instanceof AlterByRenameIndexContext rename) {
      draft.renameKey(identifier(rename.uid(0)), identifier(rename.uid(1)));
    } else if (clause instanceof AlterByDropForeignKeyContext drop) {
      draft.dropCascade(identifier(drop.uid()));
    } else if (clause instanceof AlterByDropConstraintCheckContext drop && drop.CHECK() == null) {
      draft.dropKey(identifier(drop.uid()));
      draft.dropCascade(identifier(drop.uid()));
    }
  }

  void addKey(String name, IndexColumnNamesContext parts) {
    if (parts.indexColumnName().stream().allMatch(part -> part.expression() == null)) {
      draft.addKey(name, columns(parts));
    }
  }

  private void addForeignKey(
      String name, IndexColumnNamesContext parts, ReferenceDefinitionContext reference) {
    ReferenceActionContext action = reference.referenceAction();
    if (action != null) {
      draft.addCascade(
          new Cascade(
              name,
              columns(parts),
              tableName(reference.tableName(), database),
              reference.indexColumnNames() == null
                  ? List.of()
                  : columns(reference.indexColumnNames()),
              rule(action.onDelete),
              rule(action.onUpdate)));
    }
  }

  private static String rule(@Nullable ReferenceControlTypeContext rule) {
    return rule == null
        ? "NO ACTION"
        : rule.children.stream()
            .map(word -> word.getText().toUpperCase(Locale.ROOT))
            .collect(Collectors.joining(" "));
  }

  private static List<String> columns(IndexColumnNamesContext parts) {
    return parts.indexColumnName().stream().map(part -> identifier(part.getChild(0))).toList();
  }

  private static String either(@Nullable UidContext name, @Nullable UidContext otherwise) {
    UidContext given = name == null ? otherwise : name;
    return given == null ? "" : identifier(given);
  }

  private static Place place(@Nullable TerminalNode first, @Nullable UidContext after) {
    return new Place(first != null, after == null ? null : identifier(after));
  }
}
