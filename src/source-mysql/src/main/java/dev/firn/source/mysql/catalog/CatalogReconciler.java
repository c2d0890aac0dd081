package dev.firn.source.mysql.catalog;

import dev.firn.source.CascadeStep;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/**
 * Compares the stream's catalog with the server's, to catch DDL that was not logged or not
 * understood. The server's is read first, and counts once the stream has come as far as that
 * moment, for the tables that no DDL has touched meanwhile.
 */
public final class CatalogReconciler {

  private static final Duration ROUTINE_INTERVAL = Duration.ofMinutes(1);
  private static final Duration MIN_INTERVAL = Duration.ofMillis(500);

  /** A large catalog is slow to read, and the next read waits this many times as long. */
  private static final int INTERVAL_PER_READ_TIME = 10;

  private record CatalogSnapshot(
      InformationSchemaReader.Contents contents, BinlogPosition end, long request) {}

  private final MySqlSession session;
  private final MySqlCatalog catalog;
  private final Set<MySqlTableName> touched = new HashSet<>();
  private final AtomicLong requested = new AtomicLong(1);
  private List<SourceTable> commented = List.of();
  private long answered;
  private boolean requestedSoon;
  private boolean sawDdl;
  private @Nullable CatalogSnapshot snapshot;
  private long lastRead = System.nanoTime();
  private Duration minInterval = Duration.ZERO;

  public CatalogReconciler(MySqlSession session, MySqlCatalog catalog) {
    this.session = session;
    this.catalog = catalog;
  }

  /** Asks for a comparison at once. Any thread may. */
  public long request() {
    return requested.incrementAndGet();
  }

  public boolean hasAnswered(long request) {
    return answered >= request;
  }

  /** The stream has met DDL for these names, or rows that do not fit them. */
  public void recordChange(Set<MySqlTableName> names) {
    touched.addAll(names);
    sawDdl = true;
    requestedSoon = true;
  }

  public void requestSoon() {
    requestedSoon = true;
  }

  public void readIfDue() {
    long start = System.nanoTime();
    long request = requested.get();
    Duration pause =
        requestedSoon
            ? minInterval
            : ObjectUtils.max(ROUTINE_INTERVAL, minInterval.multipliedBy(INTERVAL_PER_READ_TIME));
    if (snapshot != null || (request == answered && start - lastRead < pause.toNanos())) {
      return;
    }
    touched.clear();
    sawDdl = false;
    requestedSoon = false;
    InformationSchemaReader live = new InformationSchemaReader(session);
    InformationSchemaReader.Contents contents = live.read();
    Set<MySqlTableName> differing = differences(contents).keySet();
    if (!differing.isEmpty()) {
      differing.stream()
          .filter(name -> !live.awaitDdl(name))
          .forEach(name -> recordChange(Set.of(name)));
      contents = live.read();
      differences(contents).keySet().stream()
          .filter(name -> !differing.contains(name))
          .forEach(name -> recordChange(Set.of(name)));
    }
    commented = live.selected(contents, catalog::describe);
    snapshot = new CatalogSnapshot(contents, session.binlogEnd(), request);
    lastRead = System.nanoTime();
    minInterval = MIN_INTERVAL.plusNanos((lastRead - start) * INTERVAL_PER_READ_TIME);
  }

  /** The selected tables with their comments, as of the last read. Any DDL brings one about. */
  public List<SourceTable> commented() {
    return commented;
  }

  public boolean isReady(BinlogPosition position) {
    return snapshot != null && position.hasReached(snapshot.end());
  }

  /** Corrects the catalog. Called between transactions, once it is ready. */
  public List<SourceEvent> reconcile() {
    CatalogSnapshot ready = Objects.requireNonNull(snapshot);
    snapshot = null;
    if (!sawDdl) {
      ready.contents().databases().forEach(catalog::putDatabase);
    }
    MySqlCatalogEdit edit = new MySqlCatalogEdit(catalog);
    boolean inDoubt = false;
    List<MySqlTableName> withOtherCascades = new ArrayList<>();
    for (Map.Entry<MySqlTableName, @Nullable MySqlTable> difference :
        differences(ready.contents()).entrySet()) {
      MySqlTableName name = difference.getKey();
      MySqlTable known = catalog.find(name);
      MySqlTable live = difference.getValue();
      if (touched.contains(name)) {
        inDoubt |= known == null ? live != null : known.doubtful();
      } else if (live == null) {
        edit.remove(name);
      } else if (known != null
          && decodesAlike(known, live)
          && Partitioning.holds(known.partitioning(), live.partitioning())) {
        edit.update(live);
      } else {
        edit.replace(live);
        if (known != null && !known.doubtful() && !cascadesAlike(known, live)) {
          withOtherCascades.add(name);
        }
      }
    }
    if (!inDoubt) {
      answered = ready.request();
    }
    List<SourceEvent> events = new ArrayList<>(edit.events());
    // Changes may have passed through a foreign key that was added or dropped without a trace.
    withOtherCascades.stream()
        .flatMap(name -> new ForeignKeyCascades(catalog).ofAnything(name).stream())
        .distinct()
        .filter(catalog::selects)
        .forEach(
            name ->
                events.add(new SourceEvent.SnapshotNeeded(catalog.id(name), CascadeStep.REASON)));
    return events;
  }

  /** What the server has, for each name where that is not what the catalog has. */
  private Map<MySqlTableName, @Nullable MySqlTable> differences(
      InformationSchemaReader.Contents contents) {
    Map<MySqlTableName, @Nullable MySqlTable> differences = new LinkedHashMap<>();
    catalog.tables().forEach(table -> differences.put(catalog.fold(table.name()), null));
    for (MySqlTable table : contents.tables().values()) {
      MySqlTable known = catalog.find(table.name());
      MySqlTable live = known == null || known.doubtful() ? table : table.withLabelsOf(known);
      if (live.equals(known)) {
        differences.remove(catalog.fold(table.name()));
      } else {
        differences.put(catalog.fold(table.name()), live);
      }
    }
    return differences;
  }

  /** Whether rows that were read by the known definition were read rightly. */
  private static boolean decodesAlike(MySqlTable known, MySqlTable live) {
    if (known.doubtful()
        || known.columns().size() != live.columns().size()
        || !Objects.equals(known.rowEnd(), live.rowEnd())) {
      return false;
    }
    for (int i = 0; i < known.columns().size(); i++) {
      MySqlColumn ours = known.columns().get(i);
      MySqlColumn theirs = live.columns().get(i);
      boolean bothLarge =
          ours.type().bytes > 0
              && theirs.type().bytes > 0
              && ours.type().family != MySqlDataType.Family.INTEGER
              && ours.type().family == theirs.type().family
              && ours.valueType().equals(theirs.valueType())
              && ours.charset().equals(theirs.charset());
      if (!ours.name().equalsIgnoreCase(theirs.name())
          || !ours.labels().equals(theirs.labels())
          || !(bothLarge || ours.fitsIn(theirs))) {
        return false;
      }
    }
    return cascadesAlike(known, live);
  }

  /** Rows were removed or changed by the known foreign keys, so one too many is as bad. */
  private static boolean cascadesAlike(MySqlTable known, MySqlTable live) {
    return known.cascades().stream()
            .allMatch(ours -> live.cascades().stream().anyMatch(ours::actsAs))
        && live.cascades().stream()
            .allMatch(theirs -> known.cascades().stream().anyMatch(ours -> ours.actsAs(theirs)));
  }
}
