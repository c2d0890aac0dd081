package dev.firn.config;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Stream;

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
  String oneOf(List<String> choices) {
    String spelled = spelling(text);
    if (!choices.contains(spelled)) {
      throw mustBe("one of " + String.join(", ", choices));
    }
    return spelled;
  }

  /** The constant that the text spells, in the same manner. */
  <E extends Enum<E>> E oneOf(E[] constants) {
    List<String> choices = Stream.of(constants).map(constant -> spelling(constant.name())).toList();
    return constants[choices.indexOf(oneOf(choices))];
  }

  private static String spelling(String choice) {
    return choice.toLowerCase(Locale.ROOT).replaceAll("[_ ]", "-");
  }

  Path path(String expected) {
    try {
      return Path.of(text);
    } catch (InvalidPathException e) {
      throw mustBe(expected);
    }
  }

  int integer(int least, int most) {
    long number = text.matches("[0-9]{1,10}") ? Long.parseLong(text) : -1;
    if (number < least || number > most) {
      throw mustBe("a whole number from " + least + " to " + most);
    }
    return (int) number;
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

  /** A list of at least one pattern, each of which passes the test. */
  List<NamePattern> patterns(Predicate<String> isValid, String expected) {
    if (list().isEmpty() || !list().stream().allMatch(isValid)) {
      throw mustBe(expected);
    }
    return list().stream().map(NamePattern::of).toList();
  }

  @Override
  public String toString() {
    return origin.isEmpty() ? name : name + " (" + origin + ")";
  }
}
