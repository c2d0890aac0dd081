package dev.firn.sandbox.engine;

import static java.util.Objects.requireNonNull;

import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.translate.Duck;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Small stored records about an object, such as its loads and runs, by topic and key. */
final class Notes {
  static final String SETUP =
      """
      CREATE TABLE IF NOT EXISTS notes (entry BIGINT, topic VARCHAR, key VARCHAR, millis BIGINT, note VARCHAR);
      DELETE FROM notes WHERE entry NOT IN (SELECT id FROM entries)
        OR (topic IN ('load', 'run') AND millis < epoch_ms(now()) - 64 * 86400000::BIGINT)""";

  private record Key(long entry, String topic, String key) {
    String sql() {
      return "entry = %s AND topic = %s AND key = %s"
          .formatted(entry, Duck.literal(topic), Duck.literal(key));
    }
  }

  private final Link link;
  private final Map<Key, Optional<Record>> pending = new LinkedHashMap<>();

  Notes(Link link) {
    this.link = link;
  }

  /** Takes effect with the transaction. Null removes the note. */
  void put(Entry entry, String topic, String key, @Nullable Record note) {
    pending.put(new Key(entry.id(), topic, key), Optional.ofNullable(note));
  }

  <T> Optional<T> find(Entry entry, String topic, String key, Instant since, Class<T> type) {
    Key wanted = new Key(entry.id(), topic, key);
    return pending.containsKey(wanted)
        ? requireNonNull(pending.get(wanted)).map(type::cast)
        : read(wanted.sql(), since, type).stream().findFirst();
  }

  /** The committed notes that were written since then, oldest first. */
  <T> List<T> all(Entry entry, String topic, Instant since, Class<T> type) {
    return read("entry = " + entry.id() + " AND topic = " + Duck.literal(topic), since, type);
  }

  private <T> List<T> read(String condition, Instant since, Class<T> type) {
    List<T> notes = new ArrayList<>();
    link.query(
        "SELECT note FROM notes WHERE "
            + condition
            + " AND millis >= "
            + since.toEpochMilli()
            + " ORDER BY millis, rowid",
        row -> notes.add(Store.read(row.getString(1), type)));
    return notes;
  }

  boolean anyPending() {
    return !pending.isEmpty();
  }

  void write() {
    pending.forEach(
        (key, note) -> {
          link.execute("DELETE FROM notes WHERE " + key.sql());
          note.ifPresent(
              value ->
                  link.execute(
                      "INSERT INTO notes VALUES (%s, %s, %s, %s, %s)"
                          .formatted(
                              key.entry(),
                              Duck.literal(key.topic()),
                              Duck.literal(key.key()),
                              System.currentTimeMillis(),
                              Store.literal(value))));
        });
  }

  void discard() {
    pending.clear();
  }
}
