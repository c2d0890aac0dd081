package dev.firn.buffer.control;

import dev.firn.change.StepEffects;

/** A table's steps before Snowflake, as its loaders last ran them. */
public record LoadStepsState(String fingerprint, StepEffects altered) {}
