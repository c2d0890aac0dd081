package dev.firn.buffer.control;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One stage's entries in {@link ControlEntry#RULE_FAULTS}, which several write to. */
public record RuleFaults(ControlTopic controlTopic, String prefix) {
  /** Posts these by their keys, and takes back its earlier ones. */
  public void replaceWith(Map<String, String> faults) {
    Map<String, String> entries = new TreeMap<>();
    faults.forEach((key, fault) -> entries.put(prefix + key, fault));
    for (String key : List.copyOf(controlTopic.read(ControlEntry.RULE_FAULTS).keySet())) {
      if (key.startsWith(prefix) && !entries.containsKey(key)) {
        controlTopic.remove(ControlEntry.RULE_FAULTS, key);
      }
    }
    controlTopic.post(ControlEntry.RULE_FAULTS, entries);
  }
}
