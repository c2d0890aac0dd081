package dev.firn.config.properties;

import dev.firn.config.syntax.Durations;
import dev.firn.config.syntax.NameList;
import dev.firn.config.syntax.NamePattern;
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
public record SettingValue(String name, String text, String origin) {

  SettingValue withText(String newText) {
    return new SettingValue(name, newText, origin);
  }

  public SettingsException error(String problem) {
    return new SettingsException(this + " " + problem);
  }

  /** For a mistake that does not depend on other settings. */
  SettingsException standaloneError(String problem) {
    return new SettingsException(this + " " + problem, name);
  }

  public SettingsException mustBe(String expected) {
    return standaloneError("is \"" + text + "\", but must be " + expected + ".");
  }

  public String matching(String regex, String expected) {
    if (!text.matches(regex)) {
      throw mustBe(expected);
    }
    return text;
  }

  /** The choice that the text spells, whatever its letter case and hyphens. */
  public String oneOf(List<String> choices) {
    String spelled = spelling(text);
    if (!choices.contains(spelled)) {
      throw mustBe("one of " + String.join(", ", choices));
    }
    return spelled;
  }

  /** The constant that the text spells, in the same manner. */
  public <E extends Enum<E>> E oneOf(E[] constants) {
    List<String> choices = Stream.of(constants).map(constant -> spelling(constant.name())).toList();
    return constants[choices.indexOf(oneOf(choices))];
  }

  private static String spelling(String choice) {
    return choice.toLowerCase(Locale.ROOT).replaceAll("[_ ]", "-");
  }

  public Path path(String expected) {
    try {
      return Path.of(text);
    } catch (InvalidPathException e) {
      throw mustBe(expected);
    }
  }

  List<Path> paths() {
    try {
      return list().stream().map(Path::of).toList();
    } catch (InvalidPathException e) {
      throw mustBe("paths separated by commas");
    }
  }

  public int integer(int least, int most) {
    long number = text.matches("[0-9]{1,10}") ? Long.parseLong(text) : -1;
    if (number < least || number > most) {
      throw mustBe("a whole number from " + least + " to " + most);
    }
    return (int) number;
  }

  public Duration duration() {
    return Durations.parse(text).orElseThrow(() -> mustBe(Durations.EXPECTED));
  }

  public Duration positiveDuration() {
    Duration duration = duration();
    if (duration.isZero()) {
      throw mustBe("longer than zero");
    }
    return duration;
  }

  public List<String> list() {
    String bare = text.replaceAll("\"[^\"]*\"", "");
    if (bare.matches("(?s).*(\\h#|;).*")) {
      throw mustBe("names separated by commas, with any comment on a line of its own");
    }
    return NameList.split(text);
  }

  /** A list of at least one pattern, each of which passes the test. */
  public List<NamePattern> patterns(Predicate<String> isValid, String expected) {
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
