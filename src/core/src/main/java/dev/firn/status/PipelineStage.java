package dev.firn.status;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** The three parts of a pipeline, which can run in one process or several. */
public enum PipelineStage {
  CAPTURE,
  LOAD,
  APPLY;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
