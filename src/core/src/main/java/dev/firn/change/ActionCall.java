package dev.firn.change;

import java.util.Map;
import java.util.TreeMap;

/**
 * One use of a built-in action kamelet.
 *
 * @param kind the kamelet's name, without {@code firn-} and {@code -action}
 * @param where the file and line that call it, for messages
 */
public record ActionCall(String kind, Map<String, String> options, String where) {
  public static final String SECRET = "secret";

  public String option(String name) {
    return options.getOrDefault(name, "");
  }

  /** As it may be stored. */
  public ActionCall withoutSecret() {
    Map<String, String> rest = new TreeMap<>(options);
    rest.remove(SECRET);
    return new ActionCall(kind, rest, where);
  }

  @Override
  public String toString() {
    return "firn-" + kind + "-action";
  }
}
