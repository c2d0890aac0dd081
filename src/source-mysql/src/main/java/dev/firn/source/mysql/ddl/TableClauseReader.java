package dev.firn.source.mysql.ddl;

import static dev.firn.source.mysql.ddl.MySqlGrammar.all;
import static dev.firn.source.mysql.ddl.MySqlGrammar.charset;
import static dev.firn.source.mysql.ddl.MySqlGrammar.identifier;

import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.catalog.MySqlTable.Cascade;
import dev.firn.source.mysql.ddl.MySqlTableEditor.ColumnPosition;
import io.debezium.ddl.parser.mysql.generated.MySqlLexer;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterListItemContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.AlterTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ColumnDefinitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.CreateTableOptionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.FieldDefinitionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.IdentifierContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.KeyListWithExpressionContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.PlaceContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ReferencesContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.StandaloneAlterCommandsContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.TableConstraintDefContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.TableElementContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.TableElementListContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.antlr.v4.runtime.tree.ParseTree;
import org.jspecify.annotations.Nullable;

/** Reads the clauses of CREATE TABLE and ALTER TABLE that bear on columns, keys or rows. */
final class TableClauseReader {

  /** Clauses that begin so leave the columns, the unique keys and the foreign keys as they are. */
  private static final Set<Integer> NEUTRAL =
      Set.of(MySqlLexer.ALTER_SYMBOL, MySqlLexer.FORCE_SYMBOL);

  private final MySqlTableEditor editor;
  private final Map<String, MySqlDataType> ownTypes;

  TableClauseReader(MySqlTableEditor editor, Map<String, MySqlDataType> ownTypes) {
    this.ownTypes = ownTypes;
    this.editor = editor;
  }

  /** The columns that the clauses add; empty if they change a definition in any other way. */
  static Optional<List<String>> onlyAddedColumns(AlterTableContext alter) {
    List<String> added = new ArrayList<>();
    for (AlterListItemContext item : all(alter, AlterListItemContext.class)) {
      TableConstraintDefContext constraint = item.tableConstraintDef();
      if (item.ADD_SYMBOL() != null && item.fieldDefinition() != null) {
        ColumnClauseReader column = new ColumnClauseReader(item.fieldDefinition());
        if (column.isPrimaryKey() || column.isUnique()) {
          return Optional.empty();
        }
        added.add(identifier(item.identifier()));
      } else if (constraint == null
          ? !NEUTRAL.contains(item.getStart().getType())
          : constraint.PRIMARY_SYMBOL() != null
              || constraint.UNIQUE_SYMBOL() != null
              || constraint.FOREIGN_SYMBOL() != null) {
        return Optional.empty();
      }
    }
    return charset(all(alter, CreateTableOptionContext.class)).isPresent()
        ? Optional.empty()
        : Optional.of(added);
  }

  void define(TableElementListContext elements) {
    for (TableElementContext element : elements.tableElement()) {
      ColumnDefinitionContext column = element.columnDefinition();
      if (column == null) {
        addConstraint(element.tableConstraintDef());
      } else {
        editor.add(column(column.columnName(), column.fieldDefinition()), ColumnPosition.USUAL);
      }
    }
  }

  void alter(AlterTableContext alter) {
    List<CreateTableOptionContext> options = all(alter, CreateTableOptionContext.class);
    List<AlterListItemContext> items = all(alter, AlterListItemContext.class);
    // A new default holds for every column of the statement, wherever it stands.
    charset(options).ifPresent(editor::setCharset);
    items.stream()
        .filter(item -> item.CONVERT_SYMBOL() != null)
        .forEach(item -> editor.convertTo(charset(List.of(item)).orElseThrow()));
    items.forEach(this::alter);
    // The grammar takes any two words for a table option, and so also IMPORT TABLESPACE.
    if (Stream.concat(options.stream(), all(alter, StandaloneAlterCommandsContext.class).stream())
        .anyMatch(command -> command.getStart().getType() == MySqlLexer.IMPORT_SYMBOL)) {
      editor.rewrite();
    }
  }

  private void alter(AlterListItemContext item) {
    switch (item.getStart().getType()) {
      case MySqlLexer.ADD_SYMBOL -> add(item);
      case MySqlLexer.CHANGE_SYMBOL -> change(item, item.identifier());
      case MySqlLexer.MODIFY_SYMBOL -> change(item, item.columnInternalRef());
      case MySqlLexer.DROP_SYMBOL -> drop(item);
      case MySqlLexer.ALTER_SYMBOL ->
          identifiers(item.columnInternalRef()).forEach(editor::alterDefault);
      case MySqlLexer.RENAME_SYMBOL -> {
        if (item.columnInternalRef() != null) {
          editor.rename(identifier(item.columnInternalRef()), identifier(item.identifier()));
        } else if (item.indexRef() != null) {
          editor.renameKey(identifier(item.indexRef()), identifier(item.indexName()));
        }
      }
      default -> {}
    }
  }

  private void add(AlterListItemContext item) {
    if (item.tableConstraintDef() != null) {
      addConstraint(item.tableConstraintDef());
    } else if (item.tableElementList() != null) {
      define(item.tableElementList());
    } else {
      editor.add(column(item.identifier(), item.fieldDefinition()), place(item.place()));
    }
  }

  private void change(AlterListItemContext item, ParseTree name) {
    editor.change(
        identifier(item.columnInternalRef()),
        column(name, item.fieldDefinition()),
        place(item.place()));
  }

  private void drop(AlterListItemContext item) {
    if (item.PRIMARY_SYMBOL() != null) {
      editor.dropKey(MySqlTable.PRIMARY);
    } else if (item.indexRef() != null) {
      editor.dropKey(identifier(item.indexRef()));
    } else if (item.FOREIGN_SYMBOL() != null) {
      editor.dropCascade(identifier(item.columnInternalRef()));
    } else if (item.CONSTRAINT_SYMBOL() != null) {
      editor.dropKey(identifier(item.identifier()));
      editor.dropCascade(identifier(item.identifier()));
    } else if (item.columnInternalRef() != null) {
      editor.drop(identifier(item.columnInternalRef()));
    }
  }

  private void addConstraint(TableConstraintDefContext constraint) {
    String name = identifiers(constraint.constraintName()).stream().findFirst().orElse("");
    if (constraint.PRIMARY_SYMBOL() != null) {
      addKey(MySqlTable.PRIMARY, constraint.keyListWithExpression());
    } else if (constraint.UNIQUE_SYMBOL() != null) {
      addKey(
          identifiers(constraint.indexNameAndType()).stream().findFirst().orElse(name),
          constraint.keyListWithExpression());
    } else if (constraint.FOREIGN_SYMBOL() != null) {
      ReferencesContext references = constraint.references();
      editor.addCascade(
          new Cascade(
              name,
              identifiers(constraint.keyList()),
              MySqlGrammar.tableName(references.tableRef(), editor.name().database()),
              identifiers(references.identifierListWithParentheses()),
              rule(references, references.DELETE_SYMBOL()),
              rule(references, references.UPDATE_SYMBOL())));
    }
  }

  void addKey(String name, KeyListWithExpressionContext parts) {
    if (parts.keyPartOrExpression().stream().allMatch(part -> part.keyPart() != null)) {
      editor.addKey(name, identifiers(parts));
    }
  }

  private MySqlTableEditor.DeclaredColumn column(ParseTree name, FieldDefinitionContext field) {
    return new ColumnClauseReader(field)
        .read(identifier(name), editor.charset(), ownTypes.get(identifier(name)));
  }

  /** The words after ON DELETE or ON UPDATE, as {@code information_schema} spells them. */
  private static String rule(ReferencesContext references, @Nullable ParseTree event) {
    if (event == null) {
      return "NO ACTION";
    }
    String words = references.getChild(references.children.indexOf(event) + 1).getText();
    return words.toUpperCase(Locale.ROOT).replaceFirst("^(SET|NO)", "$1 ");
  }

  private static List<String> identifiers(@Nullable ParseTree node) {
    return all(node, IdentifierContext.class).stream().map(MySqlGrammar::identifier).toList();
  }

  private static ColumnPosition place(@Nullable PlaceContext place) {
    if (place == null) {
      return ColumnPosition.USUAL;
    }
    return place.identifier() == null
        ? new ColumnPosition(true, null)
        : new ColumnPosition(false, identifier(place.identifier()));
  }
}
