package dev.firn.standin.engine;

import static java.util.Objects.requireNonNull;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.translate.DuckDbSql;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Small stored records about an object, such as its loads and runs, by topic and key. */
public final class ObjectMetadata {
  static final String SETUP =
      """
      CREATE TABLE IF NOT EXISTS notes (entry BIGINT, topic VARCHAR, key VARCHAR, millis BIGINT, note VARCHAR);
      DELETE FROM notes WHERE entry NOT IN (SELECT id FROM entries)
        OR (topic IN ('load', 'run') AND millis < epoch_ms(now()) - 64 * 86400000::BIGINT)""";

  private record Key(long entry, String topic, String key) {
    String sql() {
      return "entry = %s AND topic = %s AND key = %s"
          .formatted(entry, DuckDbSql.literal(topic), DuckDbSql.literal(key));
    }
  }

  private final DuckDbConnection duckDb;
  private final Map<Key, Optional<Record>> pending = new LinkedHashMap<>();

  ObjectMetadata(DuckDbConnection duckDb) {
    this.duckDb = duckDb;
  }

  /** Takes effect with the transaction. Null removes the note. */
  public void put(CatalogObject entry, String topic, String key, @Nullable Record note) {
    pending.put(new Key(entry.id(), topic, key), Optional.ofNullable(note));
  }

  public <T> Optional<T> find(
      CatalogObject entry, String topic, String key, Instant since, Class<T> type) {
    Key wanted = new Key(entry.id(), topic, key);
    return pending.containsKey(wanted)
        ? requireNonNull(pending.get(wanted)).map(type::cast)
        : read(wanted.sql(), since, type).stream().findFirst();
  }

  /** The committed notes that were written since then, oldest first. */
  <T> List<T> all(CatalogObject entry, String topic, Instant since, Class<T> type) {
    return read("entry = " + entry.id() + " AND topic = " + DuckDbSql.literal(topic), since, type);
  }

  private <T> List<T> read(String condition, Instant since, Class<T> type) {
    List<T> notes = new ArrayList<>();
    duckDb.query(
        "SELECT note FROM notes WHERE "
            + condition
            + " AND millis >= "
            + since.toEpochMilli()
            + " ORDER BY millis, rowid",
        row -> notes.add(AccountStore.read(row.getString(1), type)));
    return notes;
  }

  boolean anyPending() {
    return !pending.isEmpty();
  }

  void write() {
    pending.forEach(
        (key, note) -> {
          duckDb.execute("DELETE FROM notes WHERE " + key.sql());
          note.ifPresent(
              value ->
                  duckDb.execute(
                      "INSERT INTO notes VALUES (%s, %s, %s, %s, %s)"
                          .formatted(
                              key.entry(),
                              DuckDbSql.literal(key.topic()),
                              DuckDbSql.literal(key.key()),
                              System.currentTimeMillis(),
                              AccountStore.literal(value))));
        });
  }

  void discard() {
    pending.clear();
  }
}
