package dev.firn.source.postgres.log;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.ColumnChanges;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceEvent.SnapshotNeeded;
import dev.firn.source.SourceStateJson;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.PostgresTable.Leaf;
import dev.firn.source.postgres.catalog.PostgresTableDiff;
import dev.firn.source.postgres.slot.PostgresSourceState;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The selected tables as they stand at the stream's place in the log. */
final class StreamedTables {

  private final SourceSettings settings;
  private final WalEventQueue queue;
  private final GeneratedColumnEvaluator generated;
  private final ColumnChangeFinder columnChanges;
  private final LongPredicate isEmpty;
  private final Map<TableId, PostgresTable> byName = new LinkedHashMap<>();
  private final Map<Long, PostgresTable> byOid = new HashMap<>();
  private final RenameDetector renames = new RenameDetector(byName, byOid);

  /** The oid that each name last stood for. For any thread. */
  private final Map<TableId, Long> oids = new ConcurrentHashMap<>();

  /** By an inheritance child's oid, the tables that hold its rows. */
  private final Map<Long, Set<TableId>> parents = new HashMap<>();

  private final Map<Long, List<TupleDecoder>> decoders = new HashMap<>();

  /**
   * For each table whose definition the log has changed, the catalog snapshot that was newest then.
   */
  private final Map<Long, Long> redefinedAt = new HashMap<>();

  /**
   * By table, the last transaction that used a partition or a label that no catalog snapshot had.
   */
  private final Map<Long, ChangeOrigin> aheadOfCatalog = new HashMap<>();

  private ChangeOrigin transaction = ChangeOrigin.readAt(Instant.EPOCH);

  StreamedTables(
      SourceSettings settings,
      WalEventQueue queue,
      GeneratedColumnEvaluator generated,
      ColumnChangeFinder columnChanges,
      LongPredicate isEmpty) {
    this.isEmpty = isEmpty;
    this.columnChanges = columnChanges;
    this.generated = generated;
    this.settings = settings;
    this.queue = queue;
  }

  /**
   * @param stored whether Kafka has these already
   */
  void begin(List<PostgresTable> tables, boolean stored) {
    for (PostgresTable table : tables) {
      put(table, !stored);
      Map<String, String> formerNames =
          stored ? new PostgresTableDiff(table, table).formerNames() : Map.of();
      queue.add(new SourceEvent.TableDefined(table.definition(settings), formerNames, null), 0);
    }
  }

  void beginTransaction(ChangeOrigin next) {
    transaction = next;
  }

  /** Takes a snapshot of the catalog, now that the stream has passed the moment of it. */
  void accept(CatalogPoller.CatalogSnapshot snapshot) {
    List<PostgresTable> tables = renames.tablesOf(snapshot);
    rename(renames.inCatalog(tables));
    Set<TableId> present = tables.stream().map(PostgresTable::id).collect(toSet());
    for (PostgresTable gone : List.copyOf(byName.values())) {
      if (!present.contains(gone.id())) {
        dropTable(gone, null);
      }
    }
    aheadOfCatalog.values().removeIf(snapshot.shown()::sees);
    for (PostgresTable read : tables) {
      PostgresTable before = byName.get(read.id());
      // A snapshot that is older than a partition or a label does not show that it has gone.
      boolean early = aheadOfCatalog.containsKey(read.oid());
      PostgresTable table = early && before != null ? withLoggedPartitions(read, before) : read;
      if (before == null) {
        put(table, true);
        queue.add(new SourceEvent.TableDefined(table.definition(settings), Map.of(), null), 0);
      } else if (!table.equals(before)
          && snapshot.number() >= redefinedAt.getOrDefault(table.oid(), 0L)) {
        change(before, table, columnChanges.between(before, table));
      }
      if (!early && snapshot.number() >= redefinedAt.getOrDefault(table.oid(), 0L)) {
        columnChanges.labelsOf(table.oid()).settle(table);
      }
    }
    snapshot.sourceState().forEach(queue::putState);
    columnChanges.retain(byOid.keySet());
    redefinedAt.values().removeIf(number -> number <= snapshot.number());
    // By oid, since the log may have shown a new name, and no later snapshot repeats the news.
    for (long oid : snapshot.written()) {
      PostgresTable table = byOid.get(oid);
      if (table != null) {
        String reason = requireNonNullElse(table.advice(), "the log does not have it");
        queue.add(new SnapshotNeeded(table.id(), reason), 0);
      }
    }
  }

  /** Whether a table has passed over catalog snapshots, and waits for a newer one. */
  boolean awaitsCatalog() {
    return !redefinedAt.isEmpty();
  }

  /** The log describes a table again after anything that may have changed it. */
  void invalidateDecoders(long oid) {
    renames.described(oid);
    decoders.remove(oid);
  }

  /** A partition can be made, filled and dropped between two polls of the catalog. */
  void addLoggedPartition(long root, long partition) {
    PostgresTable table = byOid.get(root);
    if (table != null && table.partitioned() && !table.storage().leaves().containsKey(partition)) {
      aheadOfCatalog.put(root, transaction);
      put(withLoggedPartitions(table, List.of(partition)), true);
    }
  }

  private static PostgresTable withLoggedPartitions(PostgresTable read, PostgresTable known) {
    Map<Long, Leaf> mentioned = new HashMap<>(known.storage().leaves());
    mentioned.values().removeIf(leaf -> !leaf.equals(Leaf.ONLY_LOGGED));
    return withLoggedPartitions(read, mentioned.keySet());
  }

  private static PostgresTable withLoggedPartitions(
      PostgresTable table, Collection<Long> partitions) {
    if (partitions.isEmpty()) {
      return table;
    }
    Map<Long, Leaf> leaves = new HashMap<>(table.storage().leaves());
    partitions.forEach(partition -> leaves.putIfAbsent(partition, Leaf.ONLY_LOGGED));
    return table.withPartitions(leaves);
  }

  /** Has the streamed tables read again that hold a relation's rows. */
  void requestSnapshot(long relation, String reason) {
    streamedTablesOf(relation)
        .forEach(table -> queue.add(new SnapshotNeeded(table.id(), reason), 0));
  }

  private List<PostgresTable> streamedTablesOf(long relation) {
    return Stream.concat(
            Stream.ofNullable(byOid.get(relation)),
            parents.getOrDefault(relation, Set.of()).stream().map(byName::get))
        .filter(PostgresTable::logsInserts)
        .toList();
  }

  boolean knowsAnother(PostgresTable table) {
    return oids.getOrDefault(table.id(), table.oid()) != table.oid();
  }

  boolean isKnown(long oid) {
    return byOid.containsKey(oid);
  }

  boolean isPartitioned(long oid) {
    PostgresTable table = byOid.get(oid);
    return table != null && table.partitioned();
  }

  /** One for each table that wants the relation's changes by now. */
  List<TupleDecoder> decoders(RelationMessage relation, CatalogPoller poller) {
    List<TupleDecoder> made = decoders.get(relation.oid());
    if (made != null) {
      return made;
    }
    made = new ArrayList<>();
    followName(relation, poller);
    for (PostgresTable known : streamedTablesOf(relation.oid())) {
      PostgresTable table = fits(relation, known) ? known : redefine(known, relation, poller);
      if (!table.logsInserts()) {
        continue;
      }
      if (table.hasChildren() && !table.logsOnlyInserts() && !relation.identifiesRowsOf(table)) {
        queue.add(new SnapshotNeeded(table.id(), "a child table's replica identity changed"), 0);
      }
      made.add(new TupleDecoder(table, relation, generated, labelListener(table.oid())));
    }
    decoders.put(relation.oid(), made);
    return made;
  }

  private void followName(RelationMessage relation, CatalogPoller poller) {
    PostgresTable known = byOid.get(relation.oid());
    if (known == null || !renames.hasNewName(relation, known)) {
      return;
    }
    if (settings.includes(relation.schema(), relation.name())) {
      TableId to = new TableId(settings.name(), relation.schema(), relation.name());
      rename(renames.inLog(known, to, transaction, poller.readNow().tables()));
    } else {
      dropTable(known, null);
    }
  }

  private void rename(List<RenameDetector.Move> moves) {
    moves.forEach(move -> dropTable(move.table(), move.to()));
    for (RenameDetector.Move move : moves) {
      PostgresTable table = move.table().named(move.to());
      Optional.ofNullable(byName.get(move.to())).ifPresent(this::remove);
      put(table, true);
      Map<String, String> same = new PostgresTableDiff(table, table).formerNames();
      queue.add(new SourceEvent.TableDefined(table.definition(settings), same, null), 0);
    }
  }

  private static boolean fits(RelationMessage relation, PostgresTable table) {
    PostgresTable.Child child = table.storage().children().get(relation.oid());
    if (child == null) {
      return relation.describes(table);
    }
    return relation
        .asParent(
            name -> table.column(name).isPresent() || !child.ownColumns().contains(name), table)
        .describes(table);
  }

  private BiConsumer<PostgresTable.Column, String> labelListener(long table) {
    LoggedLabels labels = columnChanges.labelsOf(table);
    return (column, label) -> {
      if (labels.add(column.number(), label) && !column.type().scalarLabels().contains(label)) {
        aheadOfCatalog.put(table, transaction);
      }
    };
  }

  /**
   * The catalog may be ahead of the stream. So only the columns and keys are taken from it now, and
   * what it says of rewrites counts when the stream has come as far.
   */
  private PostgresTable redefine(
      PostgresTable known, RelationMessage logged, CatalogPoller poller) {
    CatalogPoller.CatalogSnapshot snapshot = poller.readNow();
    PostgresTable present =
        snapshot.tables().stream()
            .filter(table -> table.oid() == known.oid())
            .map(table -> table.named(known.id()))
            .findFirst()
            .orElse(known);
    RelationMessage relation =
        logged.oid() == known.oid()
            ? logged
            : logged.asParent(
                name -> known.column(name).or(() -> present.column(name)).isPresent(),
                known,
                present);
    if (relation.describes(known)) {
      // A child has gained a column of its own.
      return known;
    }
    redefinedAt.put(known.oid(), snapshot.number());
    HistoricalTableDefinition history = new HistoricalTableDefinition(relation, known, present);
    PostgresTable proven = history.proven().orElse(null);
    if (proven == null) {
      PostgresTable inferred = poller.withTypes(history::infer);
      ColumnChanges unknown = new ColumnChanges();
      unknown.readTable("it was altered several times before capture could see the catalog");
      change(known, inferred, unknown);
      return inferred;
    }
    ColumnChanges changes = columnChanges.ahead(known, proven, present, transaction);
    PostgresTable redefined = proven.withUnsettled(changes.columnsToRead());
    change(known, redefined, changes);
    return redefined;
  }

  private void change(PostgresTable before, PostgresTable now, ColumnChanges changes) {
    PostgresTableDiff difference = new PostgresTableDiff(before, now);
    remove(before);
    put(now, true);
    SourceTable definition = now.definition(settings);
    SourceEvent.TableDefined defined = changes.definition(definition, difference.formerNames());
    boolean rewritten = defined.rewritten();
    if (rewritten
        || !definition.equals(before.definition(settings))
        || now.columns().stream().anyMatch(difference::hasSharedAName)) {
      queue.add(defined, 0);
    }
    changes.rowEvents(definition, transaction).forEach(event -> queue.add(event, 0));
    String reason = rewritten ? null : difference.snapshotReason();
    if (reason != null) {
      queue.add(new SnapshotNeeded(now.id(), reason), 0);
    } else if (!rewritten) {
      difference.leafReads(isEmpty).forEach(read -> queue.add(read, 0));
    }
  }

  private void put(PostgresTable table, boolean store) {
    byName.put(table.id(), table);
    byOid.put(table.oid(), table);
    oids.put(table.id(), table.oid());
    decoders.remove(table.oid());
    for (long child : table.storage().children().keySet()) {
      parents.computeIfAbsent(child, first -> new TreeSet<>()).add(table.id());
      decoders.remove(child);
    }
    if (store) {
      queue.putState(PostgresSourceState.keyOf(table.id()), SourceStateJson.write(table));
    }
  }

  private void dropTable(PostgresTable table, @Nullable TableId renamedTo) {
    remove(table);
    queue.putState(PostgresSourceState.keyOf(table.id()), null);
    queue.add(new SourceEvent.TableRemoved(table.id(), renamedTo), 0);
  }

  private void remove(PostgresTable table) {
    byName.remove(table.id());
    // After two tables have traded names, the oid is already the other name's.
    byOid.remove(table.oid(), table);
    decoders.remove(table.oid());
    for (long child : table.storage().children().keySet()) {
      parents.computeIfPresent(
          child, (oid, tables) -> tables.remove(table.id()) && tables.isEmpty() ? null : tables);
      decoders.remove(child);
    }
  }
}
