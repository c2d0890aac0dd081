package dev.firn.config;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Finds all the wrong settings in one go, so that nobody has to mend them one start at a time. */
final class Mistakes {
  private Mistakes() {}

  /**
   * Reads the settings, and after each mistake again without the setting that made it. What fails
   * for the lack of such a setting is no mistake of the user's, and ends the search.
   */
  static <T> T gather(Map<String, Value> given, Function<Map<String, Value>, T> reading) {
    Map<String, Value> rest = new LinkedHashMap<>(given);
    List<String> found = new ArrayList<>();
    while (true) {
      try {
        T result = reading.apply(rest);
        if (found.isEmpty()) {
          return result;
        }
        break;
      } catch (SettingsException e) {
        String culprit = e.culprit();
        if (culprit == null && found.isEmpty()) {
          throw e;
        }
        if (culprit == null) {
          break;
        }
        found.add(String.valueOf(e.getMessage()));
        // A rule is nothing without its match.
        String rule =
            culprit.matches("table\\.[^.]+\\.match") ? "table." + Key.blockOf(culprit) + "." : null;
        if (!rest.keySet()
            .removeIf(name -> name.equals(culprit) || (rule != null && name.startsWith(rule)))) {
          break;
        }
      }
    }
    throw new SettingsException(
        found.size() == 1
            ? found.get(0)
            : found.size() + " settings are wrong:\n  " + String.join("\n  ", found));
  }
}
