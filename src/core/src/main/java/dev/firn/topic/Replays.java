package dev.firn.topic;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.DeadLetter;
import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Section;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Feeds the route the dead letters that a person wants replayed. Asking for one appends it to its
 * topic again, so their offsets there rise, and a channel lands each once whoever sends it.
 */
final class Replays {

  static final String KEY = "all";

  /** Camel's batch must have room for them beside a poll's records. */
  private static final int MOST_LETTERS = 500;

  private final TopicConsumer.Parts parts;
  private final long mostBytes;
  private final Map<String, Lane> lanes = new HashMap<>();
  private List<Incoming> underWay = List.of();
  private @Nullable Order done;

  Replays(TopicConsumer.Parts parts, long mostBytes) {
    this.parts = parts;
    this.mostBytes = mostBytes;
  }

  /** The next batch, once the one before it has landed and its dead letters are removed. */
  List<Incoming> due() {
    if (underWay.stream().anyMatch(each -> each.lane.isOpen() && !hasLanded(each))) {
      return List.of();
    }
    List<DeadLetter> landed =
        underWay.stream()
            .filter(each -> hasLanded(each) && each.setAsideFor == null)
            .map(each -> requireNonNull(each.letter))
            .toList();
    if (!landed.isEmpty()) {
      parts.ledger().publish();
      parts.buffer().deadLetters().remove(landed);
    }
    Order order = parts.buffer().board().get(Section.RAW_REPLAY, KEY);
    underWay = order == null || order.equals(done) ? List.of() : next(order);
    return underWay;
  }

  private static boolean hasLanded(Incoming incoming) {
    return incoming.lane.landed() > incoming.place;
  }

  private List<Incoming> next(Order order) {
    List<Letters.Kept> asked =
        new Letters(parts.buffer().deadLetters()).askedFor(MOST_LETTERS, mostBytes);
    if (asked.isEmpty()) {
      done = order;
    }
    lanes.values().removeIf(lane -> !lane.isOpen());
    List<Incoming> batch = new ArrayList<>();
    String deadLetterTopic = parts.buffer().topics().deadLetters();
    for (Letters.Kept kept : asked) {
      String topic = kept.letter().topic();
      try {
        if (parts.holds().isDue(topic)) {
          Lane lane =
              lanes.computeIfAbsent(
                  topic, first -> parts.placer().placeReplays(topic, deadLetterTopic));
          batch.add(new Incoming(kept.record(), lane, kept.place(), kept.letter()));
        }
      } catch (HeldException e) {
        parts.holds().hold(topic, e);
      }
    }
    return batch;
  }

  void close() {
    lanes.values().forEach(Lane::close);
  }
}
