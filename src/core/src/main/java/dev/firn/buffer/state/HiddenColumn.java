package dev.firn.buffer.state;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A column of the source that a rule or a step keeps back.
 *
 * @param charactersShown how much of each value a mask or a hash still shows; null if the column is
 *     left out
 * @param exposedIds the column ids under which more than that was captured
 */
public record HiddenColumn(@Nullable Integer charactersShown, Set<Integer> exposedIds) {}
