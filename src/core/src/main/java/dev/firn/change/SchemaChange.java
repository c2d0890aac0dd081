package dev.firn.change;

import java.time.Instant;

/** A change to a table's schema, in words for people. */
public record SchemaChange(Instant time, String description) {}
