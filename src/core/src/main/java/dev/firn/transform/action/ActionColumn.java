package dev.firn.transform.action;

import dev.firn.change.ActionCall;
import dev.firn.config.syntax.SpellingSuggestions;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import java.util.List;

/** A column's name as an action gives it. */
public record ActionColumn(ActionCall action, String name) {

  public String lackedBy(SourceTable table) {
    List<String> columns = table.columns().stream().map(SourceColumn::name).toList();
    String hint =
        SpellingSuggestions.nearMiss(name, columns).map(" Did you mean %s?"::formatted).orElse("");
    return "%s: %s names the column %s, which %s does not have at that step. Correct the name.%s The table has %s."
        .formatted(action.where(), action, name, table.id(), hint, String.join(", ", columns));
  }
}
