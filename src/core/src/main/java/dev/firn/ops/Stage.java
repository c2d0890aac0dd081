package dev.firn.ops;

import java.util.Locale;

/** The three parts of a pipeline, which can run in one process or several. */
public enum Stage {
  CAPTURE,
  LOAD,
  APPLY;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
