package dev.firn.load;

import dev.firn.buffer.Topics;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.RuleFaults;
import dev.firn.buffer.state.Section;
import dev.firn.change.TableId;
import dev.firn.config.SettingsException;
import dev.firn.transform.KnownTable;
import dev.firn.transform.Places;
import dev.firn.transform.RequiredName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * A further destination's loader has routes that capture never sees, so it checks their patterns
 * itself. It knows only its own source's tables, and so refuses a pattern that has never matched if
 * it is nearly one of theirs.
 */
final class UnmatchedStepPatterns {

  private static final String KEY = "load";

  private UnmatchedStepPatterns() {}

  /**
   * Before any record lands.
   *
   * @throws SettingsException for a pattern that seems misspelt
   */
  static void refuse(Topics topics, Board board, Set<TableId> captured, Places places) {
    List<KnownTable> tables = captured.stream().map(id -> new KnownTable(id, Set.of())).toList();
    Map<String, String> faults = new TreeMap<>();
    for (RequiredName name : RequiredName.in(topics.source(), places.referencesBeforeSnowflake())) {
      if (tables.stream().noneMatch(name::isMatchedBy)
          && tables.stream().anyMatch(name::mayBeMeantFor)) {
        name.fault(tables).ifPresent(fault -> faults.put(name.key(), fault));
      }
    }

    String[] tolerated = board.get(Section.TOLERATED_PATTERNS, KEY);
    if (tolerated == null) {
      tolerated =
          board.read(Section.LANDED).isEmpty()
              ? new String[0]
              : faults.keySet().toArray(String[]::new);
      board.post(Section.TOLERATED_PATTERNS, KEY, tolerated);
    }
    for (Map.Entry<String, String> fault : faults.entrySet()) {
      if (!List.of(tolerated).contains(fault.getKey())) {
        throw new SettingsException(fault.getValue());
      }
    }
    topics
        .destination()
        .ifPresent(
            destination ->
                new RuleFaults(board, "unmatched@" + destination + "/").replaceWith(faults));
  }
}
