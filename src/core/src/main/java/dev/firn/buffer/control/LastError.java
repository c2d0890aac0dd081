package dev.firn.buffer.control;

import java.time.Instant;

/** A stage's latest problem, which is kept after it has passed. */
public record LastError(Instant at, String message) {}
