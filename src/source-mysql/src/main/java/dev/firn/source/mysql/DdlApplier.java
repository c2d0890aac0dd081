package dev.firn.source.mysql;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Does to the catalog what each kind of DDL does at the server, whichever grammar has read it.
 * Debezium's own model of tables cannot serve: it keeps no former names, foreign keys or unique
 * keys, and stops at a statement that it cannot read. Tables' names are folded.
 */
final class DdlApplier {

  private final Catalog catalog;
  private final CatalogEdit edit;

  DdlApplier(Catalog catalog, CatalogEdit edit) {
    this.catalog = catalog;
    this.edit = edit;
  }

  /**
   * @param charset empty for the database's default
   */
  void createTable(
      TableName name,
      boolean ifNotExists,
      Optional<String> charset,
      Consumer<TableDraft> elements) {
    if (!catalog.follows(name.database()) || (ifNotExists && catalog.find(name) != null)) {
      return;
    }
    String chosen = charset.orElseGet(() -> catalog.charsetOf(name.database()));
    TableDraft draft =
        new TableDraft(new TableDefinition(name, chosen, List.of(), Map.of(), List.of(), false));
    elements.accept(draft);
    edit.replace(draft.finish());
  }

  void createTableLike(TableName name, boolean ifNotExists, TableName model) {
    if (!ifNotExists || catalog.find(name) == null) {
      TableDefinition table = catalog.find(model);
      putUnder(name, table == null ? null : table.withCascades(List.of()));
    }
  }

  void alterTable(TableName name, Consumer<TableDraft> clauses) {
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

  void renameTable(TableName from, TableName to) {
    TableDefinition table = catalog.find(from);
    edit.remove(from);
    putUnder(to, table);
    repointChildren(from, to, UnaryOperator.identity());
  }

  void dropTable(TableName name) {
    edit.remove(name);
  }

  void setDefaultCharset(String database, String charset) {
    if (catalog.follows(database)) {
      catalog.putDatabase(database, charset);
    }
  }

  void dropDatabase(String database) {
    catalog.tablesOf(database).forEach(edit::remove);
    catalog.putDatabase(database, null);
  }

  /** The columns that its children refer to may have new names, so any may be one of them. */
  void doubt(TableName name) {
    edit.doubt(name);
    repointChildren(name, name, columns -> List.of());
  }

  private void putUnder(TableName name, @Nullable TableDefinition table) {
    if (table != null) {
      edit.replace(table.named(name));
    }
    if (table == null || table.doubtful()) {
      edit.doubt(name);
    }
  }

  private void repointChildren(TableName from, TableName to, UnaryOperator<List<String>> columns) {
    UnaryOperator<TableDefinition.Cascade> repoint =
        key ->
            catalog.fold(key.parent()).equals(from)
                ? key.to(to, columns.apply(key.parentColumns()))
                : key;
    for (TableDefinition child : catalog.childrenOf(from)) {
      edit.update(child.withCascades(child.cascades().stream().map(repoint).toList()));
    }
  }
}
