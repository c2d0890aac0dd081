package dev.firn.apply.progress;

import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.config.TableMode;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says what the tables have missed when capture has started without its state. */
public record NewEpochWarning(
    ControlTopic controlTopic, ApplyStateStore store, TargetResolver resolver) {

  private static final Logger LOG = LoggerFactory.getLogger(NewEpochWarning.class);

  private static final String LAST = "last";

  /**
   * Once for each epoch, in the first round that takes a table over from an earlier one.
   *
   * @param restartsAView whether a view that an earlier epoch made is being replaced
   */
  public synchronized void warnOnce(Round round, boolean restartsAView) {
    Checkpoint checkpoint = round.checkpoint();
    List<TableWatermark> earlier =
        round.plans().keySet().stream()
            .map(store::watermarkOf)
            .filter(stored -> stored.watermark() > 0 && stored.epoch() != checkpoint.epoch())
            .toList();
    if ((earlier.isEmpty() && !restartsAView)
        || Objects.equals(controlTopic.get(ControlEntry.WARNED_EPOCH, LAST), checkpoint.epoch())) {
      return;
    }
    String since =
        earlier.stream()
            .map(TableWatermark::sourceTime)
            .filter(Objects::nonNull)
            .min(Comparator.naturalOrder())
            .map(Instant::toString)
            .orElse("the last that arrived");
    LOG.warn(
        "Capture of {} has started afresh, with a new Kafka cluster or without its state, so the tables are taken from new snapshots. Changes made after {} and before those snapshots arrive only as their outcome.{}{}{}",
        resolver.topics().source(),
        since,
        missed(checkpoint, TableMode.SOFT_DELETE, " Rows that came and went are missing from %s."),
        missed(checkpoint, TableMode.HISTORY, " The versions in between are missing from %s."),
        missed(
            checkpoint,
            TableMode.LOG,
            " The changes themselves are missing from %s, whose views start again; earlier ones stay in the change logs."));
    controlTopic.post(ControlEntry.WARNED_EPOCH, LAST, checkpoint.epoch());
  }

  private String missed(Checkpoint checkpoint, TableMode mode, String sentence) {
    String tables =
        checkpoint.tables().keySet().stream()
            .filter(table -> resolver.rule(table).mode() == mode)
            .sorted()
            .map(TableId::toString)
            .collect(Collectors.joining(", "));
    return tables.isEmpty() ? "" : sentence.formatted(tables);
  }
}
