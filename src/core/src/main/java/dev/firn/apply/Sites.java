package dev.firn.apply;

import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.Mode;
import dev.firn.warehouse.ExistingColumn;
import dev.firn.warehouse.Keeper;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.OwnColumn;
import dev.firn.warehouse.Shard;
import dev.firn.warehouse.TableDdl;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Finds the warehouse table that a source table is to be kept in, and makes sure that it may be.
 */
record Sites(
    CaptureState capture,
    Session session,
    StateStore store,
    Destinations destinations,
    Reshaping reshaping) {

  /**
   * @param standing with a layout that fits the table's name; without one for a first load
   * @param columns none if the table is yet to be made
   */
  record Site(Standing standing, List<ExistingColumn> columns) {}

  private static final String RAW_METADATA = "RECORD_METADATA";

  Site find(TableState table, Survey survey) throws SQLException {
    TableId id = table.table();
    Target target = destinations.target(id);
    followNewName(id, target);
    Layout known = store.watermarkOf(id).layout();
    List<ExistingColumn> columns = survey.columns(target);
    Keeper keeper = Keeper.of(columns).orElse(null);
    if (keeper != null && !keeper.equals(destinations.keeper(id))) {
      throw destinations.taken(id, keeper.name());
    }
    if (keeper == null && holdsRawRecords(table, columns)) {
      throw new UnfitException(
          "%s holds the records of a Kafka topic, and a table can have only one writer. Give this table another name with %s or snowflake.table-name, and restart Firn."
              .formatted(target, destinations.rule(id).settingName("name")));
    }
    if (keeper == null && !columns.isEmpty() && session.catalog().viewComment(target).isPresent()) {
      throw destinations.taken(id, "a view");
    }
    if (keeper == null && !columns.isEmpty() && destinations.isShard(id)) {
      throw destinations.taken(id, "a table that Firn did not make, which shards cannot share");
    }
    Mode made = OwnColumn.modeOf(ExistingColumn.names(columns)).orElse(null);
    if (keeper == null && made != null && session.catalog().dynamicTable(target).isPresent()) {
      throw destinations.taken(id, "a dynamic table, and apply.with is not dynamic-table");
    }

    boolean kept =
        known != null
            && made != null
            && known.target().equals(target)
            && hasItsPart(id, known, columns);
    Mode mode = destinations.rule(id).mode();
    if (made != null && (made != mode || (known != null && kept && known.mode() != mode))) {
      throw new UnfitException(
          "%s was made in another mode than %s now asks for. Set that back; or rename or drop the table, and run `firn snapshot %s`."
              .formatted(target, destinations.rule(id).settingName("mode"), id));
    }
    if (kept) {
      if (reshaping.finishRenames(id)) {
        survey.forget(target);
        columns = survey.columns(target);
      }
      return new Site(store.watermarkOf(id), columns);
    }
    requireSnapshot(table, target, made != null, survey);
    return new Site(Standing.NONE, columns);
  }

  /** Snowflake's Kafka connector and raw topics give each of their tables this column. */
  private boolean holdsRawRecords(TableState table, List<ExistingColumn> columns) {
    return ExistingColumn.names(columns).contains(RAW_METADATA)
        && capture.schema(table).columns().stream()
            .noneMatch(column -> column.name().equalsIgnoreCase(RAW_METADATA));
  }

  private boolean hasItsPart(TableId id, Layout known, List<ExistingColumn> columns) {
    return Objects.equals(known.shard(), destinations.isShard(id) ? Shard.of(id, columns) : null);
  }

  /** Renames the table where the settings now call it something else, unless it is shared. */
  private void followNewName(TableId id, Target target) throws SQLException {
    Standing standing = store.watermarkOf(id);
    Layout known = standing.layout();
    if (known == null
        || known.target().equals(target)
        || known.mode() != destinations.rule(id).mode()) {
      return;
    }
    Optional<Keeper> keeper = Optional.of(destinations.keeper(id));
    List<ExistingColumn> there = target.describe(session);
    if (known.shard() == null && Keeper.of(known.target().describe(session)).equals(keeper)) {
      if (!there.isEmpty()) {
        throw destinations.taken(
            id, "another table, so " + known.target() + " cannot be renamed to it");
      }
      // Only to find out that no rival has moved the table.
      store.save(Map.of(id, standing));
      session.ensureSchemaOf(target, destinations.database());
      session.execute(TableDdl.rename(known.target(), target));
    } else if (!Keeper.of(there).equals(keeper) || !hasItsPart(id, known, there)) {
      return;
    }
    store.save(Map.of(id, standing.with(known.at(target), standing.renames())));
  }

  /** A table whose rows or whose watermark are lost can only start again from a newer snapshot. */
  private void requireSnapshot(
      TableState table, Target target, boolean hasOwnColumns, Survey survey) throws SQLException {
    Standing standing = store.watermarkOf(table.table());
    if (standing.watermark() > 0 && standing.newBaseline(table) == null) {
      throw new TableHeldException(
          Hold.gap(
              table, target + " is missing or was replaced, or Firn's role can no longer see it."));
    }
    Snapshot baseline = table.baseline();
    if (hasOwnColumns
        && (destinations.isShard(table.table())
                ? survey.lastSeq(target, table.table())
                : session.catalog().lastSeq(target))
            > (baseline == null ? 0 : baseline.startSeq())) {
      throw new TableHeldException(
          Hold.gap(table, target + " has Firn's rows, but Firn has no watermark for it."));
    }
  }
}
