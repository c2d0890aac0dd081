package dev.firn.change;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Where and when a change was made at the source.
 *
 * @param time when its transaction committed, or when a snapshot read it, by the source's clock
 * @param transaction the same for all changes of one transaction, and for no other; null in a
 *     snapshot
 * @param position its place in the source's log, as the source writes it; null in a snapshot
 */
public record ChangeOrigin(Instant time, @Nullable String transaction, @Nullable String position) {

  public static ChangeOrigin readAt(Instant time) {
    return new ChangeOrigin(time, null, null);
  }
}
