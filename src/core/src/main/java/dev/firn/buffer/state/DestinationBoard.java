package dev.firn.buffer.state;

import java.util.HashMap;
import java.util.Map;

/**
 * A source's control topic as a further destination sees it. What capture is asked and what it
 * reports are everyone's; all else is about one warehouse, and stands under the destination's name.
 */
public record DestinationBoard(Board shared, String destination) implements Board {
  private static final String CAPTURE = "capture";

  @Override
  public <T> Map<String, T> read(Section<T> section) {
    Map<String, T> entries = new HashMap<>(shared.read(own(section)));
    if (section.scope() == Section.Scope.STAGE) {
      entries.compute(CAPTURE, (key, none) -> shared.read(section).get(key));
    }
    return entries;
  }

  @Override
  public <T> void post(Section<T> section, Map<String, T> entries) {
    shared.post(own(section), entries);
  }

  @Override
  public void remove(Section<?> section, String key) {
    shared.remove(own(section), key);
  }

  private <T> Section<T> own(Section<T> section) {
    return section.scope() == Section.Scope.SOURCE
        ? section
        : new Section<>(section.name() + "@" + destination, section.type());
  }
}
