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
 * The tables without a key that may have had a change twice. Leaving such a change out could lose a
 * real row, so it is applied, and {@code status} names the table until that is emptied.
 */
final class SuspectedResends {

  private static final Logger LOG = LoggerFactory.getLogger(SuspectedResends.class);
  private static final String PREFIX = "suspected-resend/";

  /** By {@link TableId#key}. */
  private final Map<String, String> faults;

  private final Map<String, @Nullable String> unstored = new HashMap<>();
  private final RuleFaults status;
  private boolean reported;

  SuspectedResends(Map<String, String> state, ControlTopic controlTopic) {
    this.faults = new HashMap<>(CaptureState.withPrefix(state, PREFIX));
    this.status = new RuleFaults(controlTopic, PREFIX);
  }

  void suspect(TableId table, DebeziumEvent event) {
    if (!faults.containsKey(table.key())) {
      String fault =
          "%s may have rows twice, or lack some: it has no key, and from record %s on, Debezium may have sent changes again that Firn cannot tell from new ones. Have Debezium take a snapshot of the table, which replaces its rows."
              .formatted(table, event.origin().position());
      LOG.warn("{}", fault);
      faults.put(table.key(), fault);
      unstored.put(PREFIX + table.key(), fault);
      reported = false;
    }
  }

  /** The table's rows are all being removed. */
  void clear(TableId table) {
    if (faults.remove(table.key()) != null) {
      unstored.put(PREFIX + table.key(), null);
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
