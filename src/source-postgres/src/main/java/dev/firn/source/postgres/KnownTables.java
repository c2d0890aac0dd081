package dev.firn.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.firn.change.Origin;
import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceStateJson;
import dev.firn.source.SourceTable;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The selected tables as they stand at the stream's place in the log. */
final class KnownTables {

  private final SourceSettings settings;
  private final Outbox out;
  private final GeneratedValues generated;
  private final Map<TableId, Table> byName = new LinkedHashMap<>();
  private final Map<Long, Table> byOid = new HashMap<>();

  /** By an inheritance child's oid, the tables that hold its rows. */
  private final Map<Long, Set<TableId>> parents = new HashMap<>();

  private final Map<Long, List<RowDecoder>> decoders = new HashMap<>();

  /**
   * For each table whose definition the log has changed, the catalog snapshot that was newest then.
   */
  private final Map<Long, Long> shapedAt = new HashMap<>();

  /** By table: a label can be added, used and renamed between two polls of the catalog. */
  private final Map<Long, Set<String>> newLabels = new HashMap<>();

  /**
   * By table, the last transaction that used a partition or a label that no catalog snapshot had.
   */
  private final Map<Long, Origin> newsOf = new HashMap<>();

  private Origin transaction = Origin.readAt(Instant.EPOCH);

  KnownTables(SourceSettings settings, Outbox out, GeneratedValues generated) {
    this.generated = generated;
    this.settings = settings;
    this.out = out;
  }

  /**
   * @param stored whether Kafka has these already
   */
  void begin(List<Table> tables, boolean stored) {
    for (Table table : tables) {
      put(table, !stored);
      Map<String, String> formerNames =
          stored ? new Difference(table, table).formerNames() : Map.of();
      out.add(new SourceEvent.Defined(table.definition(settings), formerNames, false), 0);
    }
  }

  void enter(Origin next) {
    transaction = next;
  }

  /** Takes a snapshot of the catalog, now that the stream has passed the moment of it. */
  void accept(CatalogWatch.Reading reading) {
    Set<TableId> present = reading.tables().stream().map(Table::id).collect(toSet());
    for (Table gone : List.copyOf(byName.values())) {
      if (!present.contains(gone.id())) {
        leave(gone);
      }
    }
    newsOf.values().removeIf(reading.shown()::sees);
    for (Table read : reading.tables()) {
      Table before = byName.get(read.id());
      // A snapshot that is older than a partition or a label does not show that it has gone.
      boolean early = newsOf.containsKey(read.oid());
      Table table = early && before != null ? withMentioned(read, before) : read;
      if (before == null) {
        put(table, true);
        out.add(new SourceEvent.Defined(table.definition(settings), Map.of(), false), 0);
      } else if (!table.equals(before)
          && reading.number() >= shapedAt.getOrDefault(table.oid(), 0L)) {
        change(before, table, false);
      }
      Set<String> used = early ? null : newLabels.remove(table.oid());
      if (used != null
          && !table.columns().stream()
              .flatMap(column -> column.type().labelTexts())
              .collect(toSet())
              .containsAll(used)) {
        out.add(new SourceEvent.Stale(table.id(), "an enum's label may have been renamed"), 0);
      }
    }
    for (TableId table : reading.written()) {
      String advice = requireNonNull(byName.get(table)).advice();
      out.add(
          new SourceEvent.Stale(table, requireNonNullElse(advice, "the log does not have it")), 0);
    }
  }

  /** The log describes a table again after anything that may have changed it. */
  void forgetShape(long oid) {
    decoders.remove(oid);
  }

  /** A partition can be made, filled and dropped between two polls of the catalog. */
  void mention(long root, long partition) {
    Table table = byOid.get(root);
    if (table != null && table.partitioned() && !table.storage().leaves().containsKey(partition)) {
      newsOf.put(root, transaction);
      put(withMentioned(table, List.of(partition)), true);
    }
  }

  private static Table withMentioned(Table read, Table known) {
    Map<Long, Table.Leaf> mentioned = new HashMap<>(known.storage().leaves());
    mentioned.values().removeIf(leaf -> !leaf.equals(Table.Leaf.MENTIONED));
    return withMentioned(read, mentioned.keySet());
  }

  private static Table withMentioned(Table table, Collection<Long> partitions) {
    if (partitions.isEmpty()) {
      return table;
    }
    Map<Long, Table.Leaf> leaves = new HashMap<>(table.storage().leaves());
    partitions.forEach(partition -> leaves.putIfAbsent(partition, Table.Leaf.MENTIONED));
    return table.withPartitions(leaves);
  }

  /** Has the streamed tables read again that hold a relation's rows. */
  void doubt(long relation, String reason) {
    streamedHolders(relation)
        .forEach(table -> out.add(new SourceEvent.Stale(table.id(), reason), 0));
  }

  private List<Table> streamedHolders(long relation) {
    return Stream.concat(
            Stream.ofNullable(byOid.get(relation)),
            parents.getOrDefault(relation, Set.of()).stream().map(byName::get))
        .filter(table -> table.feed() != SourceTable.Feed.NONE)
        .toList();
  }

  boolean isKnown(long oid) {
    return byOid.containsKey(oid);
  }

  boolean isPartitioned(long oid) {
    Table table = byOid.get(oid);
    return table != null && table.partitioned();
  }

  /** One for each table that wants the relation's changes by now. */
  List<RowDecoder> decoders(Relation relation, CatalogWatch watch) {
    List<RowDecoder> made = decoders.get(relation.oid());
    if (made != null) {
      return made;
    }
    made = new ArrayList<>();
    for (Table known : streamedHolders(relation.oid())) {
      if (known.oid() == relation.oid() && !relation.isNamed(known.id())) {
        // The next poll finds it under its new name, as a new table.
        leave(known);
        continue;
      }
      Table table = fits(relation, known) ? known : reshape(known, relation, watch);
      if (table.feed() == SourceTable.Feed.NONE) {
        continue;
      }
      if (table.hasChildren() && !relation.identifiesRowsOf(table)) {
        out.add(new SourceEvent.Stale(table.id(), "a child table's replica identity changed"), 0);
      }
      made.add(
          new RowDecoder(table, relation, generated, label -> mentionLabel(table.oid(), label)));
    }
    decoders.put(relation.oid(), made);
    return made;
  }

  private static boolean fits(Relation relation, Table table) {
    Table.Child child = table.storage().children().get(relation.oid());
    if (child == null) {
      return relation.describes(table);
    }
    return relation
        .asParent(
            name -> table.column(name).isPresent() || !child.ownColumns().contains(name), table)
        .describes(table);
  }

  private void mentionLabel(long table, String label) {
    if (newLabels.computeIfAbsent(table, oid -> new HashSet<>()).add(label)) {
      newsOf.put(table, transaction);
    }
  }

  /**
   * The catalog may be ahead of the stream. So only the columns and keys are taken from it now, and
   * what it says of rewrites counts when the stream has come as far.
   */
  private Table reshape(Table known, Relation logged, CatalogWatch watch) {
    CatalogWatch.Reading reading = watch.readNow();
    Table present =
        reading.tables().stream()
            .filter(table -> table.oid() == known.oid() && table.id().equals(known.id()))
            .findFirst()
            .orElse(known);
    Relation relation =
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
    shapedAt.put(known.oid(), reading.number());
    boolean exact = present.feed() != SourceTable.Feed.NONE && relation.describes(present);
    Table shaped =
        exact
            ? present.with(known.storage())
            : watch.withTypes(types -> PastShape.infer(relation, known, present, types));
    change(known, shaped, !exact || new Difference(known, present).isRewritten());
    return shaped;
  }

  private void change(Table before, Table now, boolean inDoubt) {
    Difference difference = new Difference(before, now);
    remove(before);
    put(now, true);
    boolean rewritten = inDoubt || difference.isRewritten();
    SourceTable definition = now.definition(settings);
    if (rewritten || !definition.equals(before.definition(settings))) {
      out.add(new SourceEvent.Defined(definition, difference.formerNames(), rewritten), 0);
    }
    String doubt = rewritten ? null : difference.doubt();
    if (doubt != null) {
      out.add(new SourceEvent.Stale(now.id(), doubt), 0);
    }
  }

  private void put(Table table, boolean store) {
    byName.put(table.id(), table);
    byOid.put(table.oid(), table);
    decoders.remove(table.oid());
    for (long child : table.storage().children().keySet()) {
      parents.computeIfAbsent(child, first -> new TreeSet<>()).add(table.id());
      decoders.remove(child);
    }
    if (store) {
      out.note(Notes.nameOf(table.id()), SourceStateJson.write(table));
    }
  }

  private void leave(Table table) {
    remove(table);
    out.note(Notes.nameOf(table.id()), null);
    out.add(new SourceEvent.Gone(table.id()), 0);
  }

  private void remove(Table table) {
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
