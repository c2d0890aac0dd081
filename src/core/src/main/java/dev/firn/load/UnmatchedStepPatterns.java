package dev.firn.load;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.RuleFaults;
import dev.firn.change.TableId;
import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.SourceTopics;
import dev.firn.transform.KnownTable;
import dev.firn.transform.RequiredName;
import dev.firn.transform.TransformHooks;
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
  static void refuse(
      SourceTopics topics, ControlTopic controlTopic, Set<TableId> captured, TransformHooks hooks) {
    List<KnownTable> tables = captured.stream().map(id -> new KnownTable(id, Set.of())).toList();
    Map<String, String> faults = new TreeMap<>();
    for (RequiredName name : RequiredName.in(topics.source(), hooks.referencesBeforeSnowflake())) {
      if (tables.stream().noneMatch(name::isMatchedBy)
          && tables.stream().anyMatch(name::mayBeMeantFor)) {
        name.fault(tables).ifPresent(fault -> faults.put(name.key(), fault));
      }
    }

    String[] tolerated = controlTopic.get(ControlEntry.TOLERATED_PATTERNS, KEY);
    if (tolerated == null) {
      tolerated =
          controlTopic.read(ControlEntry.LANDED).isEmpty()
              ? new String[0]
              : faults.keySet().toArray(String[]::new);
      controlTopic.post(ControlEntry.TOLERATED_PATTERNS, KEY, tolerated);
    }
    for (Map.Entry<String, String> fault : faults.entrySet()) {
      if (!List.of(tolerated).contains(fault.getKey())) {
        throw new SettingsException(fault.getValue());
      }
    }
    if (topics.destination().isPresent()) {
      String prefix = "unmatched@" + topics.destination().get() + "/";
      new RuleFaults(controlTopic, prefix).replaceWith(faults);
    }
  }
}
