package dev.firn.topic;

import dev.firn.buffer.state.Section;

/** Why a topic is not being loaded. Firn tries again by itself. */
record Hold(String cause) {
  /** By topic. */
  static final Section<Hold> SECTION = new Section<>("raw-hold", Hold.class);
}
