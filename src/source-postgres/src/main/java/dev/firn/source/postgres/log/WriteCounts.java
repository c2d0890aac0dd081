package dev.firn.source.postgres.log;

import dev.firn.source.SourceStateJson;
import dev.firn.source.postgres.catalog.PostgresCatalog.Entry;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.slot.PostgresSourceState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Tells from the server's statistics which tables have had writes that the log lacks. Statistics
 * lag, so they can only call for a read, and never show that a table is up to date.
 *
 * <p>The counts of a table whose inserts are logged are stored, so that a restart does not read it.
 */
final class WriteCounts {

  /**
   * What the table's last read has covered, or the one that is due will.
   *
   * @param membership the table's in the publication of inserts
   * @param since differs once the server may have lost or reset its counts
   */
  record Counts(String membership, String since, @Nullable String activity) {
    /** Each leaf has a word. The rows of one that has gone are removed as in any streamed table. */
    boolean coverAll(Counts later) {
      return membership.equals(later.membership)
          && since.equals(later.since)
          && activity != null
          && later.activity != null
          && new HashSet<>(List.of(StringUtils.split(activity)))
              .containsAll(List.of(StringUtils.split(later.activity)));
    }
  }

  /** Resetting one table's counts sets the database's time, and a crash sets the bgwriter's. */
  private static final String COUNTED_SINCE =
      """
      SELECT concat(pg_postmaster_start_time(), '/', pg_stat_get_bgwriter_stat_reset_time(), '/', pg_stat_get_db_stat_reset_time(oid))
      FROM pg_database WHERE datname = current_database()""";

  private final PostgresSession session;

  /** By the names of the source state, as is {@link #ofUnlogged}. */
  private final Map<String, Counts> ofInsertsLogged = new HashMap<>();

  private final Map<String, Counts> ofUnlogged = new HashMap<>();
  private final Map<String, @Nullable String> unstored = new HashMap<>();
  private String since = "";

  WriteCounts(PostgresSession session, Map<String, String> stored) {
    this.session = session;
    stored.forEach(
        (name, json) -> ofInsertsLogged.put(name, SourceStateJson.read(json, Counts.class)));
  }

  /** Comes before each read of the catalog, so that a reset during the read is noticed later. */
  void beforeRead() {
    since = session.text(COUNTED_SINCE);
  }

  /** Starts to count for each table that has joined the publication, which has it read anyway. */
  void see(List<Entry> entries) {
    List<Entry> logged = entries.stream().filter(entry -> entry.table().logsOnlyInserts()).toList();
    Set<String> names = entries.stream().map(WriteCounts::nameOf).collect(Collectors.toSet());
    ofUnlogged.keySet().retainAll(names);
    for (String name : List.copyOf(ofInsertsLogged.keySet())) {
      if (!names.contains(name)) {
        ofInsertsLogged.remove(name);
        unstored.put(name, null);
      }
    }
    for (Entry entry : logged) {
      Counts known = ofInsertsLogged.get(nameOf(entry));
      if (known == null || !known.membership().equals(entry.table().storage().membership())) {
        isWritten(entry);
      }
    }
  }

  /** Since the last call. The caller must have the table read. */
  boolean isWritten(Entry entry) {
    boolean stored = entry.table().logsOnlyInserts();
    Counts now = new Counts(entry.table().storage().membership(), since, entry.activity());
    Counts known = (stored ? ofInsertsLogged : ofUnlogged).put(nameOf(entry), now);
    if (!stored) {
      return !now.equals(known) || now.activity() == null;
    } else if (!now.equals(known)) {
      unstored.put(nameOf(entry), SourceStateJson.write(now));
    }
    return known == null || !known.coverAll(now);
  }

  /** Source state, which must be stored along with the events that have the tables read. */
  Map<String, @Nullable String> takeUnstored() {
    Map<String, @Nullable String> taken = new HashMap<>(unstored);
    unstored.clear();
    return taken;
  }

  private static String nameOf(Entry entry) {
    return PostgresSourceState.WRITES + entry.table().oid();
  }
}
