package dev.firn.buffer.state;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One stage's entries in {@link Section#RULE_FAULTS}, which several write to. */
public record RuleFaults(Board board, String prefix) {
  /** Posts these by their keys, and takes back its earlier ones. */
  public void replaceWith(Map<String, String> faults) {
    Map<String, String> entries = new TreeMap<>();
    faults.forEach((key, fault) -> entries.put(prefix + key, fault));
    for (String key : List.copyOf(board.read(Section.RULE_FAULTS).keySet())) {
      if (key.startsWith(prefix) && !entries.containsKey(key)) {
        board.remove(Section.RULE_FAULTS, key);
      }
    }
    board.post(Section.RULE_FAULTS, entries);
  }
}
