package dev.firn.buffer.control;

import java.time.Instant;

/** Who gave a command, and when. */
public record IssuedCommand(String by, Instant at) {}
