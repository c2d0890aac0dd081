package dev.firn.buffer.state;

import java.time.Instant;

/** Who gave a command, and when. */
public record Order(String by, Instant at) {}
