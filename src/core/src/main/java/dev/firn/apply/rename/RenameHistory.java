package dev.firn.apply.rename;

import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.LoadStepsState;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.RenameNotes;
import dev.firn.change.Checkpoint;
import dev.firn.change.LostVersions;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.change.rename.TableRename;
import dev.firn.change.rename.TableTakeover;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The source's renames up to a checkpoint, and which of them this destination cannot follow without
 * a snapshot. Capture does not know a destination's settings, steps or dead letters.
 */
public final class RenameHistory {
  private final CaptureState capture;
  private final ControlTopic controlTopic;
  private final TargetResolver resolver;
  private long readAt;
  private List<TableRename> renames = List.of();
  private List<TableTakeover> takeovers = List.of();

  public RenameHistory(CaptureState capture, ControlTopic controlTopic, TargetResolver resolver) {
    this.capture = capture;
    this.controlTopic = controlTopic;
    this.resolver = resolver;
  }

  /** Oldest first. */
  List<TableRename> renames(Checkpoint checkpoint) {
    catchUp(checkpoint);
    return renames;
  }

  List<TableTakeover> takeovers(Checkpoint checkpoint) {
    catchUp(checkpoint);
    return takeovers;
  }

  private void catchUp(Checkpoint checkpoint) {
    if (readAt != checkpoint.seq()) {
      renames =
          RenameNotes.renames(capture.sourceState(RenameNotes.RENAME).values()).stream()
              .filter(rename -> rename.seq() <= checkpoint.seq())
              .toList();
      takeovers = RenameNotes.takeovers(capture.sourceState(RenameNotes.TAKEOVER).values());
      readAt = checkpoint.seq();
    }
  }

  /** Whether both names stand for a table of their own that Firn writes. */
  boolean movesTable(TableRename rename) {
    return List.of(rename.from(), rename.to()).stream()
        .allMatch(table -> resolver.isMerged(table) && !resolver.isShard(table));
  }

  /** The hold of a table that has not been read since a rename which calls for that. */
  Optional<TableHold> awaitedSnapshot(Checkpoint checkpoint, TableState table) {
    for (TableRename rename : TableRename.leadingTo(table.table(), renames(checkpoint))) {
      if (!Objects.equals(rename.former().baseline(), table.baseline())) {
        break;
      }
      String obstacle = obstacle(rename);
      if (obstacle != null) {
        return Optional.of(
            TableHold.needsRows(
                table, "It was renamed from %s, and %s.".formatted(rename.from(), obstacle)));
      }
    }
    return Optional.empty();
  }

  private @Nullable String obstacle(TableRename rename) {
    AppliedTable former = controlTopic.get(ControlEntry.APPLIED_TABLES, rename.from().key());
    if (!movesTable(rename)) {
      return "a dynamic table, a log or a shard is kept by its table's name";
    } else if (former != null && former.incomplete()) {
      return "some changes under that name went to the dead-letter queue";
    }
    return hasSteps(rename.from()) || hasSteps(rename.to())
        ? "steps before Snowflake need each row"
        : null;
  }

  boolean hasSteps(TableId table) {
    LoadStepsState steps = controlTopic.get(ControlEntry.LOAD_STEPS, table.key());
    return steps != null && !steps.fingerprint().isEmpty();
  }

  Optional<LostVersions> lossOf(TableId table) {
    return Optional.ofNullable(controlTopic.get(ControlEntry.APPLIED_TABLES, table.key()))
        .map(AppliedTable::lostVersions);
  }
}
