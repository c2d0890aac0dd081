package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.change.Phase;
import dev.firn.change.TableState;
import dev.firn.warehouse.Target;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What the view FRESHNESS says about a table. Part of a stored format.
 *
 * @param moves whether it stands at the time of its source's last transaction
 */
record Freshness(
    @Nullable String target,
    String state,
    @Nullable String note,
    boolean moves,
    @Nullable Instant sourceTime) {

  static final Freshness LOADING = new Freshness(null, "loading", null, false, null);

  static Freshness of(TableState table, AppliedTable applied) {
    return new Freshness(
        target(applied),
        state(table, applied),
        applied.withLostVersions(applied.held() == null ? table.note() : applied.held()),
        applied.moves(),
        applied.sourceTime());
  }

  /** Of a table that was gone before capture last started without state. */
  static Freshness forgotten(AppliedTable applied) {
    return new Freshness(target(applied), "gone", null, false, applied.sourceTime());
  }

  private static @Nullable String target(AppliedTable applied) {
    return applied.target().isEmpty() ? null : Target.of(applied.target()).toString();
  }

  private static String state(TableState table, AppliedTable applied) {
    if (applied.held() != null) {
      return applied.isHeldByFault() ? "held" : "paused";
    }
    return switch (table.phase()) {
      case HELD -> "held";
      case GONE -> "gone";
      case LOADING -> "loading";
      case REPAIRING, STREAMING -> {
        if (applied.watermark() == 0) {
          yield "loading";
        }
        if (applied.incomplete()) {
          yield "incomplete";
        }
        yield !table.streamed()
            ? "snapshots"
            : table.phase() == Phase.REPAIRING ? "repairing" : "current";
      }
    };
  }
}
