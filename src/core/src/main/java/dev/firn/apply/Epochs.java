package dev.firn.apply;

import dev.firn.buffer.Topics;
import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.config.Mode;
import dev.firn.warehouse.UnfitException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What it means for the tables when capture has started without its state. */
final class Epochs {

  private static final Logger LOG = LoggerFactory.getLogger(Epochs.class);

  /** One entry: the last epoch that was warned of. */
  private static final Section<Long> WARNED = new Section<>("warned-epoch", Long.class);

  private static final String LAST = "last";

  static final String UNREAD =
      "Capture lost its state and started from the present, so changes may be missing.";

  private final Parts parts;

  Epochs(Parts parts) {
    this.parts = parts;
  }

  /** An epoch is the time of its start in nanoseconds, so a fresh one is above all of the past. */
  static UnfitException setBack(Topics topics, long watermark) {
    return new UnfitException(
        "Capture numbers its changes below those that were already applied, as after its clock or Kafka was set back. Stop Firn, and see that capture's clock is past %s. Delete the topics %s, %s and those that match %s; with the embedded broker, delete the directory kafka in data.dir instead. Then start Firn, which reads every table again."
            .formatted(
                Instant.EPOCH.plusNanos(watermark).plusSeconds(1).truncatedTo(ChronoUnit.SECONDS),
                topics.state(),
                topics.board(),
                topics.tablePattern()));
  }

  /** Once for each epoch, in the first round that takes a table over from an earlier one. */
  void warnOfANewOne(Round round) {
    Checkpoint checkpoint = round.checkpoint;
    List<Standing> earlier =
        round.plans.keySet().stream()
            .map(parts.store()::standing)
            .filter(standing -> standing.watermark() > 0 && standing.epoch() != checkpoint.epoch())
            .toList();
    if ((earlier.isEmpty() && !round.restartsAView)
        || Objects.equals(parts.board().read(WARNED).get(LAST), checkpoint.epoch())) {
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
        parts.destinations().topics().source(),
        since,
        missed(checkpoint, Mode.SOFT_DELETE, " Rows that came and went are missing from %s."),
        missed(checkpoint, Mode.HISTORY, " The versions in between are missing from %s."),
        missed(
            checkpoint,
            Mode.LOG,
            " The changes themselves are missing from %s, whose views start again; earlier ones stay in the change logs."));
    parts.board().post(WARNED, LAST, checkpoint.epoch());
  }

  private String missed(Checkpoint checkpoint, Mode mode, String sentence) {
    String tables =
        checkpoint.tables().keySet().stream()
            .filter(table -> parts.destinations().rule(table).mode() == mode)
            .sorted()
            .map(TableId::toString)
            .collect(Collectors.joining(", "));
    return tables.isEmpty() ? "" : sentence.formatted(tables);
  }
}
