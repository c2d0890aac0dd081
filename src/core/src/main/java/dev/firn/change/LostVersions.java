package dev.firn.change;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The stretch of source time in which some of a table's changes were not captured. A snapshot
 * restores the rows, but {@code history} and {@code log} lack those versions for good.
 *
 * @param until the end of the last such loss; null until a snapshot has ended it
 * @param reason that of the last loss
 */
public record LostVersions(Instant from, @Nullable Instant until, String reason) {}
