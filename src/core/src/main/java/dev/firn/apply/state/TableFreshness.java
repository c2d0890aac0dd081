package dev.firn.apply.state;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableState;
import dev.firn.snowflake.sql.QualifiedName;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What the view FRESHNESS says about a table. Part of a stored format.
 *
 * @param moves whether it stands at the time of its source's last transaction
 */
public record TableFreshness(
    @Nullable String target,
    String state,
    @Nullable String note,
    boolean moves,
    @Nullable Instant sourceTime) {

  private static final String GONE = "gone";

  static final TableFreshness LOADING = new TableFreshness(null, "loading", null, false, null);

  public static TableFreshness of(TableState table, AppliedTable applied) {
    return new TableFreshness(
        target(applied),
        state(table, applied),
        applied.withLostVersions(applied.held() == null ? table.note() : applied.held()),
        applied.moves(),
        applied.sourceTime());
  }

  /** Of a table that was gone before capture last started without state. */
  public static TableFreshness forgotten(AppliedTable applied) {
    return new TableFreshness(target(applied), GONE, null, false, applied.sourceTime());
  }

  /** Whether its source table was dropped or is no longer captured. */
  public boolean hasGone() {
    return state.equals(GONE);
  }

  private static @Nullable String target(AppliedTable applied) {
    return applied.target().isEmpty() ? null : QualifiedName.of(applied.target()).toString();
  }

  private static String state(TableState table, AppliedTable applied) {
    if (applied.held() != null) {
      return applied.isHeldByFault() ? "held" : "paused";
    }
    return switch (table.phase()) {
      case HELD -> "held";
      case GONE -> GONE;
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
            : table.phase() == CapturePhase.REPAIRING ? "repairing" : "current";
      }
    };
  }
}
