package dev.firn.change.rename;

import dev.firn.change.TableId;
import dev.firn.change.TableState;
import java.util.ArrayList;
import java.util.List;

/**
 * A table goes on under a new name, with its column ids, its count of records and its last
 * snapshot. Part of a stored format.
 *
 * @param seq it follows every record under the former name, and precedes every one under the new
 * @param former the table as it ended under the former name, which another may have taken since
 */
public record TableRename(long seq, TableState former, TableId to) {
  public TableId from() {
    return former.table();
  }

  /**
   * The renames that have brought a table to its name, the last one first. It may end with those of
   * an earlier table of one of the names.
   *
   * @param all oldest first
   */
  public static List<TableRename> leadingTo(TableId table, List<TableRename> all) {
    List<TableRename> chain = new ArrayList<>();
    TableId name = table;
    for (int i = all.size() - 1; i >= 0; i--) {
      TableRename rename = all.get(i);
      if (rename.to.equals(name)) {
        chain.add(rename);
        name = rename.from();
      }
    }
    return chain;
  }
}
