package dev.firn.capture.schema;

import dev.firn.capture.state.BulkChangeRules;
import dev.firn.capture.state.CapturedSchema;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.SchemaChange;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.source.SourceTable;
import dev.firn.transform.ColumnSelection;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a table a new version of its schema where a definition calls for one. */
record SchemaVersioner(
    PendingCaptureState state, BulkChangeRules bulkRules, boolean replacesTextDecimals) {

  private static final Logger LOG = LoggerFactory.getLogger(SchemaVersioner.class);
  private static final int SCHEMA_CHANGES_KEPT = 5;

  /** {@link SchemaEvolution} explains the last two. */
  record Result(
      TableSchema schema, CapturedSchema captured, Set<String> unfilled, boolean rekeyed) {
    boolean needsRows() {
      return rekeyed || !unfilled.isEmpty();
    }
  }

  /** For the source's table, or one that its steps make. */
  Result next(CapturedTable table, DefinitionChange change) {
    TableId id = table.id();
    CapturedSchema last = table.captured();
    ColumnSelection columns = change.resultFor(id);
    HiddenColumnResolver hidden =
        new HiddenColumnResolver(id, last, state.schemasOf(id).values(), change);
    SchemaEvolution evolution =
        SchemaEvolution.of(
            last.latest(),
            last.lastColumnId(),
            columns,
            hidden.withoutExposed(change.formerNamesIn(table)),
            new Retyping(
                change.convertsTypes(),
                change.event().converted(),
                convertible(table, change),
                state.schemasOf(id).values(),
                replacesTextDecimals));
    TableSchema schema = last.latest();
    ColumnErasure erasure = hidden.erasure();
    List<SchemaChange> recent = new ArrayList<>(last.recentChanges());
    if (schema == null
        || !evolution.isSameAs(schema)
        || !erasure.ids().equals(schema.erasure().ids())) {
      long version = state.nextSeq();
      schema =
          evolution.toSchema(id, version, schema == null ? version : schema.lineage(), erasure);
      state.add(schema);
      if (!evolution.changes().isEmpty()) {
        String description = String.join("; ", evolution.changes());
        LOG.info("{} changed: {}", id, description);
        recent.add(new SchemaChange(Instant.now(), description));
      }
    }
    CapturedSchema captured =
        new CapturedSchema(
            schema,
            schema.columns().stream().mapToInt(Column::id).reduce(last.lastColumnId(), Math::max),
            columns.definition().feed() != SourceTable.RowImage.NONE,
            recent.stream().skip(Math.max(0, recent.size() - SCHEMA_CHANGES_KEPT)).toList(),
            id.equals(change.event().table()) ? change.selection().named() : Map.of(),
            hidden.columns(),
            change.steps() == null ? null : change.steps().stateOf(id, last.transformState()));
    return new Result(schema, captured, evolution.unfilled(), evolution.rekeyed());
  }

  /** Rows are known by the text of their key or of all their values, and shards share a column. */
  private Set<String> convertible(CapturedTable table, DefinitionChange change) {
    List<String> key = change.selection().key();
    if (key.isEmpty()
        || change.rule().shared()
        || change.steps() != null
        || change.event().rewritten()) {
      return Set.of();
    }
    Set<String> columns = new HashSet<>(change.event().converted());
    columns.removeAll(key);
    return columns.isEmpty() || bulkRules.reasonToNeedRows(table, columns) == null
        ? columns
        : Set.of();
  }
}
