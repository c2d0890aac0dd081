package dev.firn.source.postgres.log;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.ColumnChanges;
import dev.firn.source.postgres.catalog.MissingValues;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.PostgresTable.Column;
import dev.firn.source.postgres.catalog.PostgresTableDiff;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.source.postgres.snapshot.XidSnapshot;
import dev.firn.source.postgres.value.PgTypeLookup;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** Works out what became of each column's values between two definitions of a table. */
final class ColumnChangeFinder {

  /** Text and varchar. Any other change of type may print the same bytes differently. */
  private static final Set<Long> PLAIN_TEXT = Set.of(25L, 1043L);

  private final PostgresSession session;
  private final WalEventQueue queue;
  private final Map<Long, LoggedLabels> labels = new HashMap<>();

  ColumnChangeFinder(
      PostgresSession session, Map<Long, PostgresSourceState.Labels> stored, WalEventQueue queue) {
    this.session = session;
    this.queue = queue;
    stored.forEach(
        (table, each) -> labels.put(table, new LoggedLabels(table, each.columns(), queue)));
  }

  LoggedLabels labelsOf(long table) {
    return labels.computeIfAbsent(table, oid -> new LoggedLabels(oid, Map.of(), queue));
  }

  /** Forgets the labels of all other tables. */
  void retain(Set<Long> tables) {
    for (Long table : List.copyOf(labels.keySet())) {
      if (!tables.contains(table)) {
        Objects.requireNonNull(labels.remove(table)).clear();
      }
    }
  }

  /** Up to a catalog snapshot that the stream has passed. */
  ColumnChanges between(PostgresTable before, PostgresTable now) {
    return find(before, now, now, new ColumnChanges());
  }

  /**
   * Up to a definition that a transaction in the log shows, and that the catalog is ahead of.
   *
   * @param present the catalog's
   */
  ColumnChanges ahead(
      PostgresTable before, PostgresTable logged, PostgresTable present, ChangeOrigin transaction) {
    ColumnChanges changes = new ColumnChanges();
    long xid = XidSnapshot.lowXid(transaction);
    Predicate<Long> isLater = version -> (int) (version - xid) > 0;
    boolean droppedLater =
        before.columns().stream()
            .map(Column::number)
            .filter(was -> logged.columns().stream().noneMatch(is -> is.number() == was))
            .map(was -> present.storage().columnVersions().getOrDefault(was, xid))
            .anyMatch(isLater);
    int next = before.lastNumber() + 1;
    for (Column column : logged.columns()) {
      if (column.number() < next) {
        continue;
      }
      if (column.number() > next || droppedLater) {
        changes.read(column.name(), "was added, and a dropped column may have had its name");
        continue;
      }
      next++;
      // One later rename of a column's own label shows in the logged labels.
      if (column.type().labelVersions().stream().filter(isLater).count() > 1
          || column.type().nestedLabelVersions().anyMatch(isLater)) {
        changes.read(column.name(), "was added, and labels of its enum have changed since");
      }
    }
    return find(before, logged, present, changes);
  }

  /**
   * @param newest has the files and the columns' versions, which show a rewrite
   */
  private ColumnChanges find(
      PostgresTable before, PostgresTable now, PostgresTable newest, ColumnChanges changes) {
    PostgresTableDiff difference = new PostgresTableDiff(before, now);
    String reason = difference.readReason();
    if (reason != null) {
      changes.readTable(reason);
      return changes;
    }
    PostgresTableDiff stored = new PostgresTableDiff(before, newest);
    boolean rewritten = stored.hasNewFiles();
    for (Column column : now.columns()) {
      Column was = difference.former(column).orElse(null);
      if (difference.hasSharedAName(column)) {
        // Reads and the log go by name, so either may have had the other column's values.
        changes.read(column.name(), "has taken another's name, or left its own to another");
      } else if (was == null) {
        added(before, column, rewritten, changes);
      } else {
        kept(stored, was, column, rewritten, changes);
      }
    }
    return changes;
  }

  private void added(
      PostgresTable before, Column column, boolean rewritten, ColumnChanges changes) {
    String name = column.name();
    if (column.generated()) {
      changes.read(name, "was added as a generated column");
    } else if (before.storage().children().values().stream()
        .anyMatch(child -> child.ownColumns().contains(name))) {
      changes.read(name, "was added, and a child table had it already");
    } else if (column.filled() && !changes.columnsToRead().contains(name)) {
      Object value =
          new MissingValues(session)
              .find(before.oid(), column, before.storage().leaves().keySet())
              .orElse(null);
      if (value == null) {
        changes.read(name, "was added with a default that the catalog does not show for all rows");
        return;
      }
      changes.fill(name, value);
      if (column.type().isEnum()) {
        labelsOf(before.oid()).add(column.number(), value.toString());
      }
    } else if (rewritten) {
      changes.read(name, "was added and the table rewritten, as by a volatile default");
    }
  }

  private void kept(
      PostgresTableDiff stored,
      Column was,
      Column column,
      boolean rewritten,
      ColumnChanges changes) {
    String name = column.name();
    Long version = stored.before().storage().columnVersions().get(column.number());
    boolean altered =
        !Objects.equals(version, stored.now().storage().columnVersions().get(column.number()));
    if (was.typeOid() != column.typeOid()
        && !PLAIN_TEXT.containsAll(List.of(was.typeOid(), column.typeOid()))) {
      changes.read(name, "has a new type, and PostgreSQL does not show how it was converted");
    } else if (altered && rewritten) {
      // TRUNCATE and VACUUM FULL make new files too, but alter no column.
      changes.read(name, "was altered and the table rewritten, as by ALTER TYPE with USING");
    } else if (altered && version != null && column.generated()) {
      // A virtual column gets another expression without a rewrite.
      changes.read(name, "is generated, and was altered");
    } else if (PostgresTable.Storage.UNSETTLED.equals(version)) {
      changes.read(name, "got values that the log does not show");
    } else if (was.type().isEnum() && column.type().isEnum()) {
      relabel(was, column, labelsOf(stored.before().oid()), changes);
    } else if (!column.type().readsAs(was.type())) {
      changes.read(name, "has a type whose labels or fields were altered");
    } else if (!was.sourceType().equals(column.sourceType())) {
      changes.convert(name);
    }
  }

  private void relabel(Column was, Column column, LoggedLabels logged, ColumnChanges changes) {
    EnumRenames renames = new EnumRenames(was.type(), column.type());
    String doubt =
        renames.doubt(
            logged.of(column.number()),
            () -> new PgTypeLookup(session).find(column.typeOid(), column.modifier()));
    if (doubt != null) {
      changes.read(column.name(), doubt);
    } else if (!renames.newByOld().isEmpty()) {
      changes.relabel(column.name(), renames.newByOld());
    }
    logged.forget(column.number(), renames.newByOld().keySet());
  }
}
