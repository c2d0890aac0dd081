package dev.firn.buffer.control;

/** Why a topic is not being loaded. Firn tries again by itself. */
public record RawTopicHold(String cause) {}
