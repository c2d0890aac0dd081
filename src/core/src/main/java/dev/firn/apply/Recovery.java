package dev.firn.apply;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import dev.firn.change.Phase;
import dev.firn.change.Request;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SourceSettings;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * Asks capture to read a table again where only that can end its hold, if the settings allow it. It
 * asks no second time until the table has been applied, whatever restarts meanwhile.
 */
record Recovery(Board board, SourceSettings source) {

  /** Completes the reason of each such hold with what is done about it, or has to be. */
  Round attend(Round round) {
    List<Hold> gaps =
        round.held().values().stream()
            .filter(hold -> hold.kind() == Hold.Kind.GAP && hold.table().phase() != Phase.GONE)
            .toList();
    return round.holding(
        gaps.stream().map(hold -> hold.adding(remedy(round, hold.table()))).toList());
  }

  /** Once the round has committed. */
  void forgetApplied(Round round) {
    if (!round.moving().isEmpty()) {
      Set<String> asked = board.read(Section.ASKED_SNAPSHOTS).keySet();
      round.moving().keySet().stream()
          .map(TableId::key)
          .filter(asked::contains)
          .forEach(key -> board.remove(Section.ASKED_SNAPSHOTS, key));
    }
  }

  private String remedy(Round round, TableState table) {
    TableId id = table.table();
    String setting = "source." + source.name() + ".on-gap = snapshot";
    if (source.readsTopics()) {
      return "Firn cannot read it again. To load it afresh from its topic, rename topic.%s and drop the block's tables."
          .formatted(source.name());
    } else if (!source.recoversItself()) {
      return "Run `firn snapshot %s` (%s does so unasked).".formatted(id, setting);
    }
    // The same until a snapshot has ended, so that capture answers a repeated post only once.
    String request = "apply/" + id.key() + "/" + round.baselineSeq(table);
    String earlier = board.get(Section.ASKED_SNAPSHOTS, id.key());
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
      board.post(Section.ASKED_SNAPSHOTS, id.key(), request);
    }
    return "It is being read again, as " + setting + " allows.";
  }
}
