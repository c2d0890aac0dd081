package dev.firn.buffer.control.entry;

import dev.firn.change.checkpoint.StepEffects;

/** A table's steps before Snowflake, as its loaders last ran them. */
public record LoadStepsState(String fingerprint, StepEffects altered) {}
