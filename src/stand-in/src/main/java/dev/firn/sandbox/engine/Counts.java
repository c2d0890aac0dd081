package dev.firn.sandbox.engine;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Statement.Action;
import dev.firn.sandbox.sql.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The one row with which DML answers. */
final class Counts {
  private Counts() {}

  static List<Column> columns(Statement.Dml dml) {
    List<String> names = new ArrayList<>();
    for (Action action : actions(dml)) {
      names.add(
          switch (action) {
            case INSERT -> "number of rows inserted";
            case UPDATE -> "number of rows updated";
            case DELETE -> "number of rows deleted";
          });
    }
    return names.stream().map(name -> Column.of(0, name, Type.number(19, 0))).toList();
  }

  static List<@Nullable String> row(Statement.Dml dml, Map<Action, Long> counts) {
    List<@Nullable String> row = new ArrayList<>();
    actions(dml).forEach(action -> row.add(String.valueOf(counts.get(action))));
    return row;
  }

  private static List<Action> actions(Statement.Dml dml) {
    if (dml instanceof Statement.Merge merge) {
      return merge.clauses().stream().map(Statement.When::action).distinct().sorted().toList();
    } else if (dml instanceof Statement.Insert) {
      return List.of(Action.INSERT);
    }
    return List.of(dml instanceof Statement.Update ? Action.UPDATE : Action.DELETE);
  }
}
