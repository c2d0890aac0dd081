package dev.firn.apply;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.Request;
import dev.firn.change.Snapshot;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.Engine;
import dev.firn.config.SourceSettings;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Asks capture to read a table again where only that can end its hold, if the settings allow it. It
 * asks no second time until the table has been applied, whatever restarts meanwhile.
 */
final class Recovery {

  /** By {@link TableId#key}: the request made for the table since it was last applied. */
  private static final Section<String> ASKED = new Section<>("asked-snapshot", String.class);

  private final Board board;
  private final SourceSettings source;
  private final Map<String, String> asked;

  Recovery(Board board, SourceSettings source) {
    this.board = board;
    this.source = source;
    this.asked = new HashMap<>(board.read(ASKED));
  }

  /** Completes the reason of each such hold with what is done about it, or has to be. */
  void attend(Round round) {
    round.held.replaceAll(
        (id, hold) ->
            hold.needsSnapshot() && hold.table().phase() != Phase.GONE
                ? hold.adding(remedy(round.checkpoint, hold.table()))
                : hold);
  }

  /** Once the round has committed. */
  void forgetApplied(Round round) {
    for (TableState table : round.members()) {
      String key = table.table().key();
      if (asked.containsKey(key)) {
        board.remove(ASKED, key);
        asked.remove(key);
      }
    }
  }

  private String remedy(Checkpoint checkpoint, TableState table) {
    TableId id = table.table();
    String setting = "source." + source.name() + ".on-gap = snapshot";
    if (source.engine() == Engine.KAFKA) {
      return "Firn cannot read it again. To load it afresh from its topic, rename topic.%s and drop the block's tables."
          .formatted(source.name());
    } else if (!source.recoversItself()) {
      return "Run `firn snapshot %s` (%s does so unasked).".formatted(id, setting);
    }
    // The same until a snapshot has ended, so that capture answers a repeated post only once.
    Snapshot baseline = table.baseline();
    String request =
        "apply/" + id.key() + "/" + (baseline == null ? checkpoint.epoch() : baseline.startSeq());
    String earlier = asked.get(id.key());
    if (earlier != null && !earlier.equals(request)) {
      return "The snapshot that Firn asked for did not help, and it asks for no other. Mend the cause, and run `firn snapshot %s`."
          .formatted(id);
    }
    if (earlier == null && table.running() == null) {
      board.post(
          Section.REQUESTS,
          request,
          new Request(
              request, Request.Kind.SNAPSHOT, List.of(id), List.of(), "apply", Instant.now()));
      board.post(ASKED, id.key(), request);
      asked.put(id.key(), request);
    }
    return "It is being read again, as " + setting + " allows.";
  }
}
