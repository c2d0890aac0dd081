package dev.firn.apply.plan;

import dev.firn.apply.round.TableHeldException;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetNameCheck;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableDdl;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TableOwner;
import dev.firn.warehouse.layout.TableShard;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Finds the warehouse table that a source table is to be kept in, and makes sure that it may be.
 */
record TargetTableFinder(
    CaptureState capture,
    ApplySession session,
    ApplyStateStore store,
    TargetResolver resolver,
    SchemaMigrator migrator) {

  /**
   * @param start with a layout that fits the table's name; without one for a first load
   * @param columns none if the table is yet to be made
   */
  record FoundTable(TableWatermark start, List<TableColumn> columns) {}

  FoundTable find(TableState table, DescribeCache described) throws SQLException {
    TableId id = table.table();
    QualifiedName target = resolver.target(id);
    followNewName(id, target);
    TableLayout known = store.watermarkOf(id).layout();
    List<TableColumn> columns = described.columns(target);
    new TargetNameCheck(session, resolver)
        .requireFreeForTable(id, capture.schema(table).columnNames(), columns);
    TableMode made = MetadataColumn.modeOf(TableColumn.names(columns)).orElse(null);
    boolean kept =
        known != null
            && made != null
            && known.target().equals(target)
            && hasItsPart(id, known, columns);
    if (kept) {
      if (migrator.finishRenames(id)) {
        described.invalidate(target);
        columns = described.columns(target);
      }
      return new FoundTable(store.watermarkOf(id), columns);
    }
    requireSnapshot(table, target, made != null, described);
    return new FoundTable(TableWatermark.NONE, columns);
  }

  private boolean hasItsPart(TableId id, TableLayout known, List<TableColumn> columns) {
    return Objects.equals(known.shard(), resolver.isShard(id) ? TableShard.of(id, columns) : null);
  }

  /** Renames the table where the settings now call it something else, unless it is shared. */
  private void followNewName(TableId id, QualifiedName target) throws SQLException {
    TableWatermark stored = store.watermarkOf(id);
    TableLayout known = stored.layout();
    if (known == null || known.target().equals(target)) {
      return;
    }
    Optional<TableOwner> owner = Optional.of(resolver.owner(id));
    List<TableColumn> there = target.describe(session);
    if (known.shard() == null && TableOwner.of(known.target().describe(session)).equals(owner)) {
      if (!there.isEmpty()) {
        throw resolver.cannotRename(id, known.target());
      }
      // Only to find out that no rival has moved the table.
      store.save(Map.of(id, stored));
      session.ensureSchemaOf(target, resolver.database());
      session.execute(TableDdl.rename(known.target(), target));
    } else if (!TableOwner.of(there).equals(owner) || !hasItsPart(id, known, there)) {
      return;
    }
    store.save(Map.of(id, stored.with(known.at(target), stored.renames())));
  }

  /** A table whose rows or whose watermark are lost can only start again from a newer snapshot. */
  private void requireSnapshot(
      TableState table, QualifiedName target, boolean hasOwnColumns, DescribeCache described)
      throws SQLException {
    TableWatermark stored = store.watermarkOf(table.table());
    if (stored.watermark() > 0 && stored.unsweptSnapshot(table) == null) {
      throw new TableHeldException(TableHold.gap(table, TargetNameCheck.missing(target)));
    }
    TableSnapshot baseline = table.baseline();
    if (hasOwnColumns
        && (resolver.isShard(table.table())
                ? described.lastSeq(target, table.table())
                : session.catalog().lastSeq(target))
            > (baseline == null ? 0 : baseline.startSeq())) {
      throw new TableHeldException(
          TableHold.gap(table, target + " has Firn's rows, but Firn has no watermark for it."));
    }
  }
}
