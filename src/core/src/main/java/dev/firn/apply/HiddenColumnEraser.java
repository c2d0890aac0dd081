package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Section;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.HiddenValues;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Erases the values of columns that were hidden after they had been copied. A table of its own
 * loses the columns as the round reshapes it, so this has the consent, the shards and the logs.
 */
final class HiddenColumnEraser {
  private static final Logger LOG = LoggerFactory.getLogger(HiddenColumnEraser.class);

  private final Parts parts;

  /** The tables whose change logs are to be erased from once their round has applied them. */
  private final Set<TableId> pending = new HashSet<>();

  /** The holds that a person has ended, in case their table is then held for something else. */
  private final Set<String> consents = new HashSet<>();

  HiddenColumnEraser(Parts parts) {
    this.parts = parts;
  }

  /** Before the table is planned, so that a shard's values go even if it then does not fit. */
  void begin(Round round, TableState table, long watermark) throws SQLException {
    TableId id = table.table();
    TableSchema schema = parts.schema(table);
    if (schema.erasure().names().isEmpty()) {
      return;
    }

    boolean merged = parts.destinations().isMerged(id);
    Standing standing = merged ? parts.store().standing(id) : Standing.NONE;
    Layout layout = standing.layout() != null ? standing.layout().boundTo(schema) : null;
    HiddenValues hidden = new HiddenValues(schema);
    List<String> columns = layout == null ? List.of() : hidden.columnsIn(layout);
    if (watermark >= schema.version()) {
      // The columns are dropped after the log is erased from, so a crash may have left both to do.
      if (!columns.isEmpty()) {
        pending.add(id);
      }
      return;
    }
    if (parts.lineage(table).stream()
        .anyMatch(version -> version.version() > watermark && version.erasure().needsConsent())) {
      if (!merged && watermark > 0 && !schema.erasure().ids().isEmpty()) {
        requireConsent(round, id, new TreeSet<>(schema.erasure().names()));
      } else if (layout != null && !columns.isEmpty() && !wereDropped(columns, layout, standing)) {
        requireConsent(round, id, columns);
      }
    }
    if (!erasedAt(watermark, table).containsAll(schema.erasure().ids())) {
      pending.add(id);
    }
    if (!columns.isEmpty()) {
      LOG.info(
          "Erasing the values that {} had in {}, which are now hidden",
          id,
          String.join(", ", columns));
    }
    if (layout != null && layout.shard() != null && !columns.isEmpty()) {
      Layout present =
          layout.keeping(ExistingColumn.names(parts.catalog().columns(layout.target())));
      if (!hidden.columnsIn(present).isEmpty()) {
        PolicyGuards.execute(parts, table, layout.target(), hidden.eraseFromShard(present));
      }
      parts.store().save(Map.of(id, standing.with(hidden.without(layout), standing.renames())));
    }
  }

  /** The end of another hold is no consent, since that one did not tell of the erasure. */
  private void requireConsent(Round round, TableId id, Collection<String> columns) {
    String reason =
        "%s still has values of %s, which the rules or steps hide. An upgrade erases nothing unasked. To keep them, change the rule and restart. To erase them, run `firn resume %s`."
            .formatted(parts.destinations().target(id), String.join(", ", columns), id);
    if (round.resumed.contains(id.key())) {
      AppliedTable shown = parts.board().read(Section.APPLIED_TABLES).get(id.key());
      if (shown != null && reason.equals(shown.held())) {
        consents.add(reason);
      }
    }
    if (!consents.contains(reason)) {
      throw new UnfitException(reason);
    }
  }

  /** By hand, which a stored layout learns only when its table is next reshaped. */
  private boolean wereDropped(List<String> columns, Layout layout, Standing standing)
      throws SQLException {
    List<String> existing = ExistingColumn.names(parts.catalog().columns(layout.target()));
    return !existing.isEmpty()
        && standing.renames().steps().isEmpty()
        && Collections.disjoint(existing, columns);
  }

  /** After the transaction, which may still have needed the hidden key of earlier changes. */
  void finish(Round round) throws SQLException {
    for (TableState member : round.members()) {
      if (pending.contains(member.table())) {
        round.attempt(member, table -> eraseTraces(table, round.plans.get(table.table())));
      }
    }
  }

  private void eraseTraces(TableState table, @Nullable Plan plan) throws SQLException {
    HiddenValues hidden = new HiddenValues(parts.schema(table));
    Optional<String> fromLog =
        hidden.eraseFromLog(parts.destinations().log(table.table()), parts.lineage(table));
    if (fromLog.isPresent()) {
      PolicyGuards.execute(parts, table, PolicyGuards.logOf(parts, table.table()), fromLog.get());
    }
    Snapshot reread = table.baseline();
    if (plan != null && reread != null) {
      Optional<String> hashes = hidden.eraseRowHashes(plan.evolution().finished(), reread);
      if (hashes.isPresent()) {
        PolicyGuards.execute(parts, table, plan.target(), hashes.get());
      }
    }
    pending.remove(table.table());
  }

  private Set<Integer> erasedAt(long watermark, TableState table) {
    return parts.lineage(table).stream()
        .filter(version -> version.version() <= watermark)
        .reduce((older, newer) -> newer)
        .map(version -> version.erasure().ids())
        .orElse(Set.of());
  }
}
