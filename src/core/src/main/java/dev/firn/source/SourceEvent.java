package dev.firn.source;

import dev.firn.change.BulkChange;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Something that happened to a selected table, in the order of the source's log. */
public sealed interface SourceEvent {

  TableId table();

  /**
   * A row was created, updated or deleted. Rows are fresh, changeable maps, keyed by the column
   * names of the table's latest {@link TableDefined}, with values in the forms of {@link
   * ValueType.Kind}. A value that the log does not carry is absent. A changed key may come as an
   * update whose {@code before} has the old key, or as a delete and a create.
   */
  record RowChanged(
      TableId table,
      Op op,
      ChangeOrigin origin,
      @Nullable Map<String, @Nullable Object> before,
      @Nullable Map<String, @Nullable Object> after)
      implements SourceEvent {

    @Override
    public String toString() {
      return op + " " + table;
    }
  }

  /**
   * The row that was just deleted or updated, in a table that need not be selected, had foreign
   * keys change others, without events of their own.
   */
  record Cascaded(TableId table, ChangeOrigin origin, List<CascadeStep> steps)
      implements SourceEvent {}

  /** Every row was removed. */
  record Truncated(TableId table, ChangeOrigin origin) implements SourceEvent {}

  /**
   * Many rows changed at this place in the log, without events of their own. Columns have the names
   * of the table's latest {@link TableDefined}. Where the warehouse cannot apply it, capture reads
   * the table again.
   *
   * @param cause what happened, without any value, for {@code status} to say if the table is read:
   *     "a partition was dropped"
   */
  record BulkChanged(TableId table, ChangeOrigin origin, BulkChange change, String cause)
      implements SourceEvent {}

  /**
   * The table appeared or changed. A stream also starts by defining every selected table as it
   * stood at the stored position, so a definition may repeat the one before.
   *
   * @param formerNames for each column that was there before, its name then. A column that was
   *     dropped and added again was not there before; where the whole table was replaced, columns
   *     of the same name were
   * @param readReason why rows may differ from what earlier events say, so that the table must be
   *     read again, in words for {@code status}; null if they cannot
   * @param converted the columns of another type whose every value is proved to be the same number,
   *     text or time as before, so that the warehouse may convert them
   */
  record TableDefined(
      SourceTable definition,
      Map<String, String> formerNames,
      @Nullable String readReason,
      Set<String> converted)
      implements SourceEvent {
    /** The reason where no closer one is known. */
    public static final String REWRITTEN = "its rows changed with its definition";

    public TableDefined(
        SourceTable definition, Map<String, String> formerNames, @Nullable String readReason) {
      this(definition, formerNames, readReason, Set.of());
    }

    /** As of a table that has replaced the one before, to which only names tie its columns. */
    public TableDefined asReplacement() {
      Map<String, String> same = new HashMap<>();
      definition.columns().forEach(column -> same.put(column.name(), column.name()));
      return new TableDefined(definition, same, REWRITTEN);
    }

    public boolean rewritten() {
      return readReason != null;
    }

    @Override
    public TableId table() {
      return definition.id();
    }
  }

  /** Rows changed without events, under the same definition. Capture reads them again soon. */
  record SnapshotNeeded(TableId table, String reason, ReadExtent extent) implements SourceEvent {
    public SnapshotNeeded(TableId table, String reason) {
      this(table, reason, new ReadExtent.Whole());
    }
  }

  /**
   * The table was dropped, or renamed away.
   *
   * @param renamedTo its new name, if that is selected. The {@link TableDefined} of that name
   *     follows in the same batch, and compares the table with what it was here. Where several
   *     tables trade names, all of them are removed first
   */
  record TableRemoved(TableId table, @Nullable TableId renamedTo) implements SourceEvent {
    public TableRemoved(TableId table) {
      this(table, null);
    }
  }
}
