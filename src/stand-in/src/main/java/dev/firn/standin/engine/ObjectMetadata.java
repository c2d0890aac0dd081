package dev.firn.standin.engine;

import static java.util.Objects.requireNonNull;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.MetadataTopic;
import dev.firn.standin.translate.DuckDbSql;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Small stored records about an object, such as its loads and runs, by topic and key. */
final class ObjectMetadata {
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

  /** Takes effect with the transaction. Null removes the record. */
  <T extends Record> void put(
      CatalogObject entry, MetadataTopic<T> topic, String key, @Nullable T value) {
    pending.put(new Key(entry.id(), topic.name(), key), Optional.ofNullable(value));
  }

  <T extends Record> Optional<T> find(
      CatalogObject entry, MetadataTopic<T> topic, String key, Instant since) {
    Key wanted = new Key(entry.id(), topic.name(), key);
    return pending.containsKey(wanted)
        ? requireNonNull(pending.get(wanted)).map(topic.type()::cast)
        : read(wanted.sql(), since, topic.type()).stream().findFirst();
  }

  /** The committed records that were written since then, oldest first. */
  <T extends Record> List<T> all(CatalogObject entry, MetadataTopic<T> topic, Instant since) {
    String condition = "entry = " + entry.id() + " AND topic = " + DuckDbSql.literal(topic.name());
    return read(condition, since, topic.type());
  }

  private <T> List<T> read(String condition, Instant since, Class<T> type) {
    return duckDb.records(
        "SELECT note FROM notes WHERE %s AND millis >= %s ORDER BY millis, rowid"
            .formatted(condition, since.toEpochMilli()),
        type);
  }

  boolean anyPending() {
    return !pending.isEmpty();
  }

  void write() {
    pending.forEach(this::write);
  }

  private void write(Key key, Optional<Record> value) {
    duckDb.execute("DELETE FROM notes WHERE " + key.sql());
    if (value.isPresent()) {
      duckDb.execute(
          "INSERT INTO notes VALUES (%s, %s, %s, %s, %s)"
              .formatted(
                  key.entry(),
                  DuckDbSql.literal(key.topic()),
                  DuckDbSql.literal(key.key()),
                  System.currentTimeMillis(),
                  AccountStore.literal(value.get())));
    }
  }

  void discard() {
    pending.clear();
  }
}
