package dev.firn.buffer.control;

import java.util.HashMap;
import java.util.Map;

/**
 * A source's control topic as a further destination sees it. What capture is asked and what it
 * reports are everyone's; all else is about one warehouse, and stands under the destination's name.
 */
public record DestinationControlTopic(ControlTopic shared, String destination)
    implements ControlTopic {
  private static final String CAPTURE = "capture";

  @Override
  public <T> Map<String, T> read(ControlEntry<T> kind) {
    Map<String, T> entries = new HashMap<>(shared.read(own(kind)));
    if (kind.scope() == ControlEntry.Scope.STAGE) {
      entries.compute(CAPTURE, (key, none) -> shared.read(kind).get(key));
    }
    return entries;
  }

  @Override
  public <T> void post(ControlEntry<T> kind, Map<String, T> entries) {
    shared.post(own(kind), entries);
  }

  @Override
  public void remove(ControlEntry<?> kind, String key) {
    shared.remove(own(kind), key);
  }

  private <T> ControlEntry<T> own(ControlEntry<T> kind) {
    return kind.scope() == ControlEntry.Scope.SOURCE
        ? kind
        : new ControlEntry<>(kind.name() + "@" + destination, kind.type());
  }
}
