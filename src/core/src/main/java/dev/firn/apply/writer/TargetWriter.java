package dev.firn.apply.writer;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.warehouse.kind.TargetKind;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** Moves the tables of one {@link TargetKind} to a round's checkpoint. */
public interface TargetWriter {
  /** Returns the round with what has moved, and with a hold for each table that could not. */
  Round write(Round round) throws SQLException;

  /** Whether its last round found a policy on the plan's table or change log. */
  default boolean foundPolicy(MergePlan plan) {
    return false;
  }

  /** What is wrong but stops no round, with the fix. For any thread. */
  default @Nullable String problem() {
    return null;
  }
}
