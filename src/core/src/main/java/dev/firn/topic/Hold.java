package dev.firn.topic;


/** Why a topic is not being loaded. Firn tries again by itself. */
public record Hold(String cause) {}
