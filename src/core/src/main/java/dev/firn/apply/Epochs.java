package dev.firn.apply;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.config.Mode;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says what the tables have missed when capture has started without its state. */
record Epochs(Board board, StateStore store, Destinations destinations) {

  private static final Logger LOG = LoggerFactory.getLogger(Epochs.class);

  private static final String LAST = "last";

  /**
   * Once for each epoch, in the first round that takes a table over from an earlier one.
   *
   * @param restartsAView whether a view that an earlier epoch made is being replaced
   */
  synchronized void warnOfANewOne(Round round, boolean restartsAView) {
    Checkpoint checkpoint = round.checkpoint();
    List<Standing> earlier =
        round.plans().keySet().stream()
            .map(store::watermarkOf)
            .filter(standing -> standing.watermark() > 0 && standing.epoch() != checkpoint.epoch())
            .toList();
    if ((earlier.isEmpty() && !restartsAView)
        || Objects.equals(board.get(Section.WARNED_EPOCH, LAST), checkpoint.epoch())) {
      return;
    }
    String since =
        earlier.stream()
            .map(Standing::sourceTime)
            .filter(Objects::nonNull)
            .min(Comparator.naturalOrder())
            .map(Instant::toString)
            .orElse("the last that arrived");
    LOG.warn(
        "Capture of {} has started afresh, with a new Kafka cluster or without its state, so the tables are taken from new snapshots. Changes made after {} and before those snapshots arrive only as their outcome.{}{}{}",
        destinations.topics().source(),
        since,
        missed(checkpoint, Mode.SOFT_DELETE, " Rows that came and went are missing from %s."),
        missed(checkpoint, Mode.HISTORY, " The versions in between are missing from %s."),
        missed(
            checkpoint,
            Mode.LOG,
            " The changes themselves are missing from %s, whose views start again; earlier ones stay in the change logs."));
    board.post(Section.WARNED_EPOCH, LAST, checkpoint.epoch());
  }

  private String missed(Checkpoint checkpoint, Mode mode, String sentence) {
    String tables =
        checkpoint.tables().keySet().stream()
            .filter(table -> destinations.rule(table).mode() == mode)
            .sorted()
            .map(TableId::toString)
            .collect(Collectors.joining(", "));
    return tables.isEmpty() ? "" : sentence.formatted(tables);
  }
}
