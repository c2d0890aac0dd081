package dev.firn.buffer.state;

import java.time.Instant;

/** What {@code verify} last found for a table. */
public record Verdict(Instant at, long rows, long differences) {}
