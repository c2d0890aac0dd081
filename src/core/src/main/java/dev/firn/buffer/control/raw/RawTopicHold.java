package dev.firn.buffer.control.raw;

/** Why a topic is not being loaded. Firn tries again by itself. */
public record RawTopicHold(String cause) {}
