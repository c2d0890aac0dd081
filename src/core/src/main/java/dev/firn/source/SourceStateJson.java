package dev.firn.source;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.commons.lang3.function.Failable;

/** The JSON in which a source keeps its offset and its catalog. */
public final class SourceStateJson {
  private static final ObjectMapper JSON = new ObjectMapper();

  private SourceStateJson() {}

  public static String write(Object value) {
    return Failable.get(() -> JSON.writeValueAsString(value));
  }

  public static <T> T read(String text, Class<T> type) {
    return Failable.get(() -> JSON.readValue(text, type));
  }
}
