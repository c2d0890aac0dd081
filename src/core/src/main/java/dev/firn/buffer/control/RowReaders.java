package dev.firn.buffer.control;

import dev.firn.change.TableId;
import dev.firn.config.syntax.NamePattern;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The destinations and kamelets' groups that cannot follow a {@link dev.firn.change.BulkChange}.
 * Capture reads their tables instead.
 */
public record RowReaders(ControlTopic controlTopic) {
  /**
   * What one of them needs each row of: a table, or those that a pattern matches.
   *
   * @param reason in words for {@code status}
   */
  public record Need(@Nullable TableId table, @Nullable String pattern, String reason) {
    public boolean covers(TableId id) {
      return pattern == null ? id.equals(table) : NamePattern.of(pattern).matches(id.toString());
    }
  }

  public void declare(String reader, String pattern, String reason) {
    controlTopic.post(
        ControlEntry.ROW_READERS, reader + "/" + pattern, new Need(null, pattern, reason));
  }

  /** Posts the reason of each table that has one, and takes back those of the others. */
  public void declare(
      String reader, Collection<TableId> tables, Function<TableId, Optional<String>> reasons) {
    Map<String, Need> posted = controlTopic.read(ControlEntry.ROW_READERS);
    Map<String, Need> news = new HashMap<>();
    for (TableId table : tables) {
      String key = reader + "/" + table.key();
      Need need = reasons.apply(table).map(reason -> new Need(table, null, reason)).orElse(null);
      if (need == null && posted.containsKey(key)) {
        controlTopic.remove(ControlEntry.ROW_READERS, key);
      } else if (need != null && !need.equals(posted.get(key))) {
        news.put(key, need);
      }
    }
    controlTopic.post(ControlEntry.ROW_READERS, news);
  }

  public Collection<Need> all() {
    return controlTopic.read(ControlEntry.ROW_READERS).values();
  }
}
