package dev.firn.source.mysql;

import dev.firn.source.SourceEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Compares the stream's catalog with the server's, to catch DDL that was not logged or not
 * understood. The server's is read first, and counts once the stream has come as far as that
 * moment, for the tables that no DDL has touched meanwhile.
 */
final class CatalogAudit {

  private static final Duration ROUTINE = Duration.ofMinutes(1);
  private static final Duration SHORTEST_REST = Duration.ofMillis(500);

  /** A large catalog is slow to read, and the next read waits this many times as long. */
  private static final int REST_FACTOR = 10;

  private record Reading(LiveCatalog.Contents contents, BinlogPosition end, long request) {}

  private final Server server;
  private final Catalog catalog;
  private final Set<TableName> touched = new HashSet<>();
  private final AtomicLong requested = new AtomicLong(1);
  private long answered;
  private boolean wanted;
  private boolean sawDdl;
  private @Nullable Reading reading;
  private long lastRead = System.nanoTime();
  private Duration rest = Duration.ZERO;

  CatalogAudit(Server server, Catalog catalog) {
    this.server = server;
    this.catalog = catalog;
  }

  /** Asks for an audit at once. Any thread may. */
  long request() {
    return requested.incrementAndGet();
  }

  boolean hasAnswered(long request) {
    return answered >= request;
  }

  /** The stream has met DDL for these names, or rows that do not fit them. */
  void noteChange(Set<TableName> names) {
    touched.addAll(names);
    sawDdl = true;
    wanted = true;
  }

  void want() {
    wanted = true;
  }

  void readIfDue() {
    long start = System.nanoTime();
    long request = requested.get();
    Duration pause =
        wanted ? rest : Collections.max(List.of(ROUTINE, rest.multipliedBy(REST_FACTOR)));
    if (reading != null || (request == answered && start - lastRead < pause.toNanos())) {
      return;
    }
    touched.clear();
    sawDdl = false;
    wanted = false;
    LiveCatalog live = new LiveCatalog(server);
    LiveCatalog.Contents contents = live.read();
    Set<TableName> differing = differences(contents).keySet();
    if (!differing.isEmpty()) {
      differing.stream()
          .filter(name -> !live.awaitDdl(name))
          .forEach(name -> noteChange(Set.of(name)));
      contents = live.read();
      differences(contents).keySet().stream()
          .filter(name -> !differing.contains(name))
          .forEach(name -> noteChange(Set.of(name)));
    }
    reading = new Reading(contents, server.binlogEnd(), request);
    lastRead = System.nanoTime();
    rest = SHORTEST_REST.plusNanos((lastRead - start) * REST_FACTOR);
  }

  boolean isReady(BinlogPosition position) {
    return reading != null && position.hasReached(reading.end());
  }

  /** Corrects the catalog. Called between transactions, once it is ready. */
  List<SourceEvent> settle() {
    Reading ready = Objects.requireNonNull(reading);
    reading = null;
    if (!sawDdl) {
      ready.contents().databases().forEach(catalog::putDatabase);
    }
    CatalogEdit edit = new CatalogEdit(catalog);
    boolean inDoubt = false;
    List<TableName> withNewCascades = new ArrayList<>();
    for (Map.Entry<TableName, @Nullable TableDefinition> difference :
        differences(ready.contents()).entrySet()) {
      TableName name = difference.getKey();
      TableDefinition known = catalog.find(name);
      TableDefinition live = difference.getValue();
      if (touched.contains(name)) {
        inDoubt |= known == null ? live != null : known.doubtful();
      } else if (live == null) {
        edit.remove(name);
      } else if (known != null && explains(known, live)) {
        edit.update(live);
      } else {
        edit.replace(live);
        if (known != null && !known.doubtful() && !hasEveryCascade(known, live)) {
          withNewCascades.add(name);
        }
      }
    }
    if (!inDoubt) {
      answered = ready.request();
    }
    List<SourceEvent> events = new ArrayList<>(edit.events());
    // Changes may have passed through a foreign key that was added without a trace.
    withNewCascades.stream()
        .flatMap(name -> new Cascades(catalog).ofAnything(name).stream())
        .distinct()
        .filter(catalog::selects)
        .forEach(name -> events.add(new SourceEvent.Stale(catalog.id(name), Cascades.REASON)));
    return events;
  }

  /** What the server has, for each name where that is not what the catalog has. */
  private Map<TableName, @Nullable TableDefinition> differences(LiveCatalog.Contents contents) {
    Map<TableName, @Nullable TableDefinition> differences = new LinkedHashMap<>();
    catalog.tables().forEach(table -> differences.put(catalog.fold(table.name()), null));
    for (TableDefinition table : contents.tables().values()) {
      TableDefinition known = catalog.find(table.name());
      TableDefinition live = known == null || known.doubtful() ? table : table.withLabelsOf(known);
      if (live.equals(known)) {
        differences.remove(catalog.fold(table.name()));
      } else {
        differences.put(catalog.fold(table.name()), live);
      }
    }
    return differences;
  }

  /** Whether rows that were read by the known definition were read rightly. */
  private static boolean explains(TableDefinition known, TableDefinition live) {
    if (known.doubtful() || known.columns().size() != live.columns().size()) {
      return false;
    }
    for (int i = 0; i < known.columns().size(); i++) {
      ColumnDefinition ours = known.columns().get(i);
      ColumnDefinition theirs = live.columns().get(i);
      boolean bothLarge =
          ours.type().bytes > 0
              && theirs.type().bytes > 0
              && ours.type().family != DataType.Family.INTEGER
              && ours.type().family == theirs.type().family
              && ours.charset().equals(theirs.charset());
      if (!ours.name().equalsIgnoreCase(theirs.name())
          || !ours.labels().equals(theirs.labels())
          || !(bothLarge || ours.fitsIn(theirs))) {
        return false;
      }
    }
    return hasEveryCascade(known, live);
  }

  private static boolean hasEveryCascade(TableDefinition known, TableDefinition live) {
    return known.cascades().size() >= live.cascades().size();
  }
}
