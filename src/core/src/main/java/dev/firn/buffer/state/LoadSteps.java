package dev.firn.buffer.state;

import dev.firn.change.Altered;

/** A table's steps before Snowflake, as its loaders last ran them. */
public record LoadSteps(String fingerprint, Altered altered) {}
