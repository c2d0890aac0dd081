package dev.firn.buffer.control;

import java.time.Instant;

/** What {@code verify} last found for a table. */
public record VerifyVerdict(Instant at, long rows, long differences) {}
