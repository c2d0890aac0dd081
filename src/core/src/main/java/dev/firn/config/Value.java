package dev.firn.config;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

/**
 * One setting as it was given, and its reading as each type. Only the typed readings quote the text
 * in their errors, and no secret is read through them.
 *
 * @param origin the file and line or the environment variable; empty where there is neither
 */
record Value(String name, String text, String origin) {

  Value withText(String newText) {
    return new Value(name, newText, origin);
  }

  SettingsException error(String problem) {
    return new SettingsException(this + " " + problem);
  }

  /** For a mistake that does not depend on other settings. */
  SettingsException ownError(String problem) {
    return new SettingsException(this + " " + problem, name);
  }

  SettingsException mustBe(String expected) {
    return ownError("is \"" + text + "\", but must be " + expected + ".");
  }

  String matching(String regex, String expected) {
    if (!text.matches(regex)) {
      throw mustBe(expected);
    }
    return text;
  }

  /** The choice that the text spells, whatever its letter case and hyphens. */
  String oneOf(String... choices) {
    String spelled = text.toLowerCase(Locale.ROOT).replaceAll("[_ ]", "-");
    if (!List.of(choices).contains(spelled)) {
      throw mustBe("one of " + String.join(", ", choices));
    }
    return spelled;
  }

  int integer(int least, int most) {
    if (text.matches("[0-9]{1,10}")) {
      long number = Long.parseLong(text);
      if (number >= least && number <= most) {
        return (int) number;
      }
    }
    throw mustBe("a whole number from " + least + " to " + most);
  }

  Duration duration() {
    return Durations.parse(text).orElseThrow(() -> mustBe(Durations.EXPECTED));
  }

  Duration positiveDuration() {
    Duration duration = duration();
    if (duration.isZero()) {
      throw mustBe("longer than zero");
    }
    return duration;
  }

  List<String> list() {
    String bare = text.replaceAll("\"[^\"]*\"", "");
    if (bare.matches("(?s).*(\\h#|;).*")) {
      throw mustBe("names separated by commas, with any comment on a line of its own");
    }
    return NameList.split(text);
  }

  @Override
  public String toString() {
    return origin.isEmpty() ? name : name + " (" + origin + ")";
  }
}
