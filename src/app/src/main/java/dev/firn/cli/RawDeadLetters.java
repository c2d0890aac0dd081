package dev.firn.cli;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.raw.RawTopicGap;
import dev.firn.rawtopic.RawTopicAdmin;
import dev.firn.wiring.Pipeline;
import java.util.ArrayList;
import java.util.List;

/**
 * The part of {@code dead-letters} that is about raw topics, whose gaps it lists as dead letters.
 */
final class RawDeadLetters {
  private record Found(RawTopicAdmin block, List<DeadLetter> letters, List<RawTopicGap> gaps) {}

  private final List<Found> found = new ArrayList<>();
  private final List<String> unmatched;

  RawDeadLetters(Pipeline pipeline, List<String> arguments) {
    TopicPatterns patterns = new TopicPatterns(arguments);
    unmatched = new ArrayList<>(arguments);
    for (RawTopicAdmin block : pipeline.rawTopics()) {
      List<DeadLetter> letters = block.deadLetters();
      List<RawTopicGap> gaps = block.gaps();
      List<String> names = new ArrayList<>(block.topics().keySet());
      letters.forEach(letter -> names.add(letter.place()));
      gaps.forEach(gap -> names.add(gap.id()));
      unmatched.retainAll(patterns.unmatched(block, names));
      found.add(
          new Found(
              block,
              letters.stream().filter(letter -> patterns.match(block, letter.place())).toList(),
              gaps.stream().filter(gap -> patterns.match(block, gap.id())).toList()));
    }
  }

  /** Whether the arguments leave nothing to be done for sources. */
  boolean coversAll(Pipeline pipeline, List<String> arguments) {
    boolean aboutTopics =
        !arguments.isEmpty() && arguments.stream().noneMatch(each -> each.strip().startsWith("*"));
    return !found.isEmpty()
        && unmatched.isEmpty()
        && (aboutTopics || pipeline.settings().sources().isEmpty());
  }

  /** Returns those that the action was taken on. */
  List<DeadLetter> apply(DeadLettersCommand.Action action) {
    List<DeadLetter> all = new ArrayList<>();
    for (Found each : found) {
      all.addAll(each.letters());
      if (action == DeadLettersCommand.Action.REPLAY) {
        each.block().replay(each.letters());
        continue;
      }
      if (action == DeadLettersCommand.Action.DISCARD) {
        each.block().discard(each.letters(), each.gaps());
      }
      each.gaps().forEach(gap -> all.add(asDeadLetter(gap)));
    }
    return all;
  }

  private static DeadLetter asDeadLetter(RawTopicGap gap) {
    return new DeadLetter(
        gap.topic(), gap.partition(), gap.offset(), null, 0, null, "Gap: " + gap.cause(), gap.at());
  }
}
