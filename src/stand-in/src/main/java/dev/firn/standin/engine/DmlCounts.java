package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlStatement.Action;
import dev.firn.standin.sql.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The one row with which DML answers. */
final class DmlCounts {
  private DmlCounts() {}

  static List<CatalogColumn> columns(SqlStatement.Dml dml) {
    List<String> names = new ArrayList<>();
    for (Action action : actions(dml)) {
      names.add(
          switch (action) {
            case INSERT -> "number of rows inserted";
            case UPDATE -> "number of rows updated";
            case DELETE -> "number of rows deleted";
          });
    }
    return names.stream().map(name -> CatalogColumn.of(0, name, SqlType.number(19, 0))).toList();
  }

  static List<@Nullable String> row(SqlStatement.Dml dml, Map<Action, Long> counts) {
    List<@Nullable String> row = new ArrayList<>();
    actions(dml).forEach(action -> row.add(String.valueOf(counts.get(action))));
    return row;
  }

  private static List<Action> actions(SqlStatement.Dml dml) {
    if (dml instanceof SqlStatement.Merge merge) {
      return merge.clauses().stream().map(SqlStatement.When::action).distinct().sorted().toList();
    } else if (dml instanceof SqlStatement.Insert) {
      return List.of(Action.INSERT);
    }
    return List.of(dml instanceof SqlStatement.Update ? Action.UPDATE : Action.DELETE);
  }
}
