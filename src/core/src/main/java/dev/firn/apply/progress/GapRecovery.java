package dev.firn.apply.progress;

import static dev.firn.change.CaptureRequest.Kind.SNAPSHOT;

import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableHold;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SourceSettings;
import dev.firn.config.syntax.ShellQuoting;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * Asks capture to read a table again where only that can end its hold, if the settings allow it. It
 * asks no second time until the table has been applied, whatever restarts meanwhile.
 */
public record GapRecovery(ControlTopic controlTopic, SourceSettings source) {

  /** Completes the reason of each such hold with what is done about it, or has to be. */
  public Round requestSnapshots(Round round) {
    return round.holding(
        round.held().values().stream()
            .filter(TableHold::endsOnlyWithSnapshot)
            .filter(hold -> hold.table().phase() != CapturePhase.GONE)
            .map(hold -> hold.adding(remedy(round, hold)))
            .toList());
  }

  /** Once the round has committed. */
  public void forgetApplied(Round round) {
    if (!round.moving().isEmpty()) {
      Set<String> asked = controlTopic.read(ControlEntry.ASKED_SNAPSHOTS).keySet();
      round.moving().keySet().stream()
          .map(TableId::key)
          .filter(asked::contains)
          .forEach(key -> controlTopic.remove(ControlEntry.ASKED_SNAPSHOTS, key));
    }
  }

  private String remedy(Round round, TableHold hold) {
    TableState table = hold.table();
    TableId id = table.table();
    boolean needsConsent = hold.kind() == TableHold.Kind.GAP;
    String setting = "source." + source.name() + ".on-gap = snapshot";
    if (source.readsTopics()) {
      return "Firn cannot resync it. To load it afresh from its topic, rename topic.%s and drop its tables."
          .formatted(source.name());
    } else if (needsConsent && !source.snapshotsOnGap()) {
      return "Run `firn snapshot %s` (%s does so unasked)."
          .formatted(ShellQuoting.quote(id), setting);
    }
    // The same until a snapshot has ended, so that capture answers a repeated post only once.
    String request = CaptureRequest.idOfApply(id, round.baselineSeq(table));
    String earlier = controlTopic.get(ControlEntry.ASKED_SNAPSHOTS, id.key());
    if (earlier != null && !earlier.equals(request)) {
      return "The snapshot that Firn asked for did not help, and it asks for no other. Fix the cause, and run `firn snapshot %s`."
          .formatted(ShellQuoting.quote(id));
    }
    if (earlier == null && table.running() == null) {
      CaptureRequest snapshot =
          new CaptureRequest(request, SNAPSHOT, List.of(id), List.of(), "apply", Instant.now());
      controlTopic.post(ControlEntry.REQUESTS, request, snapshot);
      controlTopic.post(ControlEntry.ASKED_SNAPSHOTS, id.key(), request);
    }
    return needsConsent
        ? "It is being resynced, as " + setting + " allows."
        : "It is being resynced.";
  }
}
