package dev.firn.buffer.control;

import dev.firn.buffer.DeadLetter;

/**
 * A person has asked capture to try a dead letter again.
 *
 * @param token tells this request from a later one for the same dead letter
 */
public record ReplayRequest(String token, DeadLetter letter) {}
