package dev.firn.debeziumtopic;

import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.RuleFaults;
import dev.firn.change.TableId;
import dev.firn.config.TopicSettings;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Binds each table to the first database that it had a record from. Another one's table of the same
 * name has other rows under the same keys.
 */
final class TableDatabaseBindings {

  private static final Logger LOG = LoggerFactory.getLogger(TableDatabaseBindings.class);
  private static final String PREFIX = "database/";

  private final TopicSettings block;
  private final Map<TableId, String> known = new HashMap<>();
  private final Map<String, String> stored;
  private final Map<String, String> unstored = new HashMap<>();
  private final RuleFaults status;
  private @Nullable Map<String, String> reported;

  TableDatabaseBindings(TopicSettings block, Map<String, String> state, ControlTopic controlTopic) {
    this.status = new RuleFaults(controlTopic, PREFIX);
    this.block = block;
    this.stored = state;
  }

  @Nullable String of(TableId table) {
    return known.computeIfAbsent(table, first -> stored.get(PREFIX + table.key()));
  }

  void bind(TableId table, String database) {
    known.put(table, database);
    unstored.put(PREFIX + table.key(), database);
  }

  /** A record that names no database is taken for the table's own. */
  boolean accepts(TableId table, @Nullable String database) {
    String own = database == null ? null : of(table);
    return database == null
        || own == null
        || own.equals(database)
        || (isListed(own) && isListed(database));
  }

  private boolean isListed(String database) {
    return block.sameDatabase().stream().anyMatch(pattern -> pattern.matches(database));
  }

  /** Adds the tables that were bound since the last call. */
  void save(Map<String, @Nullable String> state) {
    state.putAll(unstored);
    unstored.clear();
  }

  /** Has {@code status} show whose records wait, and takes back what is mended. */
  void report(Stream<WithheldRecords.FirstWithheld> withheld) {
    Map<String, String> faults = new HashMap<>();
    withheld
        .filter(waiting -> !accepts(waiting.table(), waiting.database()))
        .forEach(waiting -> faults.put(waiting.table().key(), fault(waiting)));
    if (faults.equals(reported)) {
      return;
    }
    status.replaceWith(faults);
    faults.values().stream()
        .filter(fault -> reported == null || !reported.containsValue(fault))
        .forEach(LOG::warn);
    reported = faults;
  }

  private String fault(WithheldRecords.FirstWithheld waiting) {
    String match = block.settingName("match");
    String sameDatabase = block.settingName("same-database");
    return "%1$s has the rows of database %2$s, so the records from database %3$s wait in their topic. If that is another database, take its topics out of %4$s, and give them a topic.* block and tables of their own. If it is the same under a new name, set %5$s = %2$s, %3$s. Then restart."
        .formatted(waiting.table(), of(waiting.table()), waiting.database(), match, sameDatabase);
  }
}
