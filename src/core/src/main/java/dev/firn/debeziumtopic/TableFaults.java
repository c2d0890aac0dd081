package dev.firn.debeziumtopic;

import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.RuleFaults;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.TableId;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The tables that may be wrong for one cause. Leaving their doubtful changes out could lose real
 * rows, so those are applied, and {@code status} names each table until its rows are replaced.
 */
final class TableFaults {

  private static final Logger LOG = LoggerFactory.getLogger(TableFaults.class);

  private final String prefix;
  private final String wording;

  /** By {@link TableId#key}. */
  private final Map<String, String> faults;

  private final Map<String, @Nullable String> unstored = new HashMap<>();
  private final RuleFaults status;
  private boolean reported;

  /**
   * @param wording has a place for the table, and one for the first doubtful record
   */
  TableFaults(String prefix, String wording, Map<String, String> state, ControlTopic controlTopic) {
    this.prefix = prefix;
    this.wording = wording;
    this.faults = new HashMap<>(CaptureState.withPrefix(state, prefix));
    this.status = new RuleFaults(controlTopic, prefix);
  }

  void suspect(TableId table, DebeziumEvent event) {
    if (!faults.containsKey(table.key())) {
      String fault = wording.formatted(table, event.origin().position());
      LOG.warn("{}", fault);
      faults.put(table.key(), fault);
      unstored.put(prefix + table.key(), fault);
      reported = false;
    }
  }

  /** The table's rows are all being removed or replaced. */
  void clear(TableId table) {
    if (faults.remove(table.key()) != null) {
      unstored.put(prefix + table.key(), null);
      reported = false;
    }
  }

  /** Stores what has changed with the batch, and has {@code status} show it. */
  void report(Map<String, @Nullable String> state) {
    state.putAll(unstored);
    unstored.clear();
    if (!reported) {
      status.replaceWith(faults);
      reported = true;
    }
  }
}
