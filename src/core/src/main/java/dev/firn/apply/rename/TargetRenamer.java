package dev.firn.apply.rename;

import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.change.rename.TableRename;
import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.TableDdl;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.merge.ModeConversion;
import dev.firn.warehouse.storage.ListedTable;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Hands a warehouse table and its watermark over to a new name. Each step is worked out from what
 * Snowflake has, so that it can be done again after a crash, and the watermarks move last.
 *
 * <p>The former name always keeps a table with its policies, tags and grants. While the name is
 * unused that is an empty placeholder in Firn's schema, which goes back as after a change of
 * settings once another table takes the name.
 */
public record TargetRenamer(ApplySession session, ApplyStateStore store, TargetResolver resolver) {
  /** The layouts of the two names; null for one that has no table. */
  private record Layouts(@Nullable TableLayout from, @Nullable TableLayout to) {}

  /**
   * A table that lacks some of the former name's records keeps its watermark, so that the count of
   * its log finds the gap.
   *
   * @param nameIsTaken whether another table has the former name by now
   */
  void rename(TableRename rename, long epoch, boolean nameIsTaken) throws SQLException {
    TableWatermark stored = store.watermarkOf(rename.from());
    TableLayout layout = stored.layout();
    Layouts layouts =
        layout == null || layout.shard() != null
            ? new Layouts(layout, null)
            : move(rename, layout, nameIsTaken);
    // The loader makes it for the first record, but purges and erasures go by the table's count.
    ChangeLog log = resolver.log(rename.to());
    session.execute(log.createTable());
    TableWatermark ended = stored.advancedTo(epoch, rename.seq(), rename.former().records());
    boolean hasAll = stored.asApplied(rename.from()).hasAllOf(rename.former());
    store.save(
        Map.of(
            rename.from(),
            ended.with(layouts.from, stored.renames()),
            rename.to(),
            (hasAll ? ended : stored).with(layouts.to, stored.renames())));
  }

  private Layouts move(TableRename rename, TableLayout layout, boolean nameIsTaken)
      throws SQLException {
    QualifiedName source = layout.target();
    QualifiedName target = resolver.target(rename.to());
    QualifiedName placeholder = resolver.placeholder(rename.from());
    TableLayout moved = layout.at(target);
    TableWatermark ahead = store.watermarkOf(rename.to());
    List<TableColumn> there = target.describe(session);
    boolean arrived =
        resolver.owner(rename.from()).owns(there)
            || (resolver.owner(rename.to()).owns(there) && moved.equals(ahead.layout()));
    boolean stays = nameIsTaken || source.equals(placeholder);
    if (!arrived && !resolver.owner(rename.from()).owns(source.describe(session))) {
      return new Layouts(layout, null);
    } else if (!arrived && !there.isEmpty()) {
      if (stays) {
        // The former name's new table must not wait for this one.
        return new Layouts(layout, null);
      }
      throw resolver.cannotRename(rename.to(), source);
    }
    store.save(Map.of(rename.to(), ahead.with(moved, ahead.renames())));
    if (!arrived) {
      session.ensureSchemaOf(target, resolver.database());
      boolean isTransient =
          session.catalog().table(source).filter(ListedTable::isTransient).isPresent();
      session.execute(
          stays
              ? List.of(TableDdl.clone(source, target, isTransient))
              : List.of(
                  drop(placeholder),
                  TableDdl.clone(source, placeholder, isTransient),
                  "TRUNCATE TABLE " + placeholder.sql(),
                  TableDdl.rename(source, target)));
    }
    session.execute(
        List.of(
            TableDdl.setOwner(target, resolver.owner(rename.to())),
            drop(resolver.placeholder(rename.to()))));
    if (source.equals(target)) {
      return new Layouts(null, moved);
    }
    boolean stayed = resolver.owner(rename.from()).owns(source.describe(session));
    if (stayed) {
      trimClone(moved, resolver.rule(rename.to()).mode());
    }
    return new Layouts(stayed ? layout : layout.at(placeholder), moved);
  }

  /** The former name keeps every version and deleted row, so its clone needs nobody's consent. */
  private void trimClone(TableLayout clone, TableMode mode) throws SQLException {
    List<String> columns = TableColumn.names(clone.target().describe(session));
    ModeConversion conversion = new ModeConversion(clone.target(), columns, mode, List.of(clone));
    if (conversion.discards()) {
      session.executeGuarded(clone.target(), 0, conversion.discard());
    }
  }

  private static String drop(QualifiedName table) {
    return "DROP TABLE IF EXISTS " + table.sql();
  }
}
