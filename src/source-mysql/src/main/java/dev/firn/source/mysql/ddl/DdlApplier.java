package dev.firn.source.mysql.ddl;

import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.catalog.MySqlCatalogEdit;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.MySqlTableName;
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

  private final MySqlCatalog catalog;
  private final MySqlCatalogEdit edit;
  private final StatementSettings settings;

  DdlApplier(MySqlCatalog catalog, MySqlCatalogEdit edit, StatementSettings settings) {
    this.settings = settings;
    this.catalog = catalog;
    this.edit = edit;
  }

  /**
   * @param charset empty for the database's default
   */
  void createTable(
      MySqlTableName name,
      boolean ifNotExists,
      Optional<String> charset,
      Consumer<MySqlTableEditor> elements) {
    if (!catalog.tracksDatabase(name.database()) || (ifNotExists && catalog.find(name) != null)) {
      return;
    }
    String chosen = charset.orElseGet(() -> catalog.charsetOf(name.database()));
    MySqlTableEditor editor =
        new MySqlTableEditor(new MySqlTable(name, chosen, List.of(), Map.of(), List.of(), false));
    elements.accept(editor);
    edit.replace(editor.finish());
  }

  void createTableLike(MySqlTableName name, boolean ifNotExists, MySqlTableName model) {
    if (!ifNotExists || catalog.find(name) == null) {
      MySqlTable table = catalog.find(model);
      putUnder(name, table == null ? null : table.withCascades(List.of()));
    }
  }

  void alterTable(MySqlTableName name, Consumer<MySqlTableEditor> clauses) {
    MySqlTable before = catalog.find(name);
    if (before == null || before.doubtful()) {
      markUnverified(name);
      return;
    }
    MySqlTableEditor editor = new MySqlTableEditor(before);
    clauses.accept(editor);
    MySqlTable after = editor.finish();
    edit.alter(after, editor.formerNames(), editor.changes(after, settings));
    repointChildren(name, name, editor::presentNames);
  }

  void renameTable(MySqlTableName from, MySqlTableName to) {
    MySqlTable table = catalog.find(from);
    if (table != null) {
      edit.noteRename(table, to);
    }
    edit.remove(from);
    putUnder(to, table);
    repointChildren(from, to, UnaryOperator.identity());
  }

  void dropTable(MySqlTableName name) {
    edit.remove(name);
  }

  void setDefaultCharset(String database, String charset) {
    if (catalog.tracksDatabase(database)) {
      catalog.putDatabase(database, charset);
    }
  }

  void dropDatabase(String database) {
    catalog.tablesOf(database).forEach(edit::remove);
    catalog.putDatabase(database, null);
  }

  /** The columns that its children refer to may have new names, so any may be one of them. */
  void markUnverified(MySqlTableName name) {
    edit.markUnverified(name);
    repointChildren(name, name, columns -> List.of());
  }

  private void putUnder(MySqlTableName name, @Nullable MySqlTable table) {
    if (table != null) {
      edit.replace(table.named(name));
    }
    if (table == null || table.doubtful()) {
      edit.markUnverified(name);
    }
  }

  private void repointChildren(
      MySqlTableName from, MySqlTableName to, UnaryOperator<List<String>> columns) {
    UnaryOperator<MySqlTable.Cascade> repoint =
        key ->
            catalog.fold(key.parent()).equals(from)
                ? key.to(to, columns.apply(key.parentColumns()))
                : key;
    for (MySqlTable child : catalog.childrenOf(from)) {
      edit.update(child.withCascades(child.cascades().stream().map(repoint).toList()));
    }
  }
}
