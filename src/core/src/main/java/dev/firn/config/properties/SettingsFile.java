package dev.firn.config.properties;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.config.syntax.UserText;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.ListIterator;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Reads a settings file. {@link Properties} alone would lose the line numbers, keep a byte order
 * mark, quotes and trailing spaces, and silently drop the backslashes of paths and passwords.
 */
public final class SettingsFile {
  private static final Pattern SETTING =
      Pattern.compile("([^\\h=:]+)\\h*[=:]\\h*(.*)", Pattern.DOTALL);
  private static final Pattern ESCAPE = Pattern.compile("\\\\([\\\\:=#! ]|u\\p{XDigit}{4})");
  private static final Pattern WINDOWS_PATH = Pattern.compile("[A-Za-z]:\\\\.*");
  private static final String PEM_START = "-----BEGIN";
  private static final List<SettingKey> EXCLUSIONS =
      List.of(
          SettingKey.TABLE_EXCLUDE_COLUMNS,
          SettingKey.SOURCE_EXCLUDE_TABLES,
          SettingKey.TOPIC_EXCLUDE);

  private final Path file;
  private final ListIterator<String> lines;

  private SettingsFile(Path file, String content) {
    this.file = file;
    this.lines = content.lines().toList().listIterator();
  }

  public static List<SettingValue> read(Path file) {
    try {
      return new SettingsFile(file, new String(Files.readAllBytes(file), UTF_8)).values();
    } catch (NoSuchFileException e) {
      throw new SettingsException(
          "The settings file " + file + " does not exist. Name yours with --config.");
    } catch (IOException e) {
      throw new SettingsException("The settings file " + file + " cannot be read: " + e);
    }
  }

  public static List<SettingValue> readAll(List<Path> files) {
    return files.stream().flatMap(file -> read(file).stream()).toList();
  }

  private List<SettingValue> values() throws IOException {
    List<SettingValue> values = new ArrayList<>();
    while (lines.hasNext()) {
      String line = nextLine();
      if (line.isEmpty() || line.startsWith("#") || line.startsWith("!")) {
        continue;
      }
      String origin = file + " line " + lines.nextIndex();
      Matcher setting = SETTING.matcher(line);
      if (StringUtils.containsAny(line, '\uFFFD', '\0')) {
        throw new SettingsException(origin + " is not UTF-8 text. Save the file as UTF-8.");
      } else if (!setting.matches()) {
        // The line may be part of a secret, so it is not shown.
        throw new SettingsException(
            origin
                + " is no setting. Write it as \"name = value\", or start it with # if it is a comment.");
      }
      SettingValue value =
          new SettingValue(
              setting.group(1),
              unescape(UserText.unquote(joinContinuedLines(setting.group(2)))),
              origin);
      if (isOpenPem(value.text())) {
        throw value.error("has a key without its -----END line. Paste the whole key.");
      }
      requireFirstExclusion(value, values);
      values.add(value);
    }
    return values;
  }

  /** A later line replaces an earlier one, which would let through what that one had kept back. */
  private static void requireFirstExclusion(SettingValue value, List<SettingValue> earlier) {
    String block = SettingKey.blockOf(value.name());
    boolean excludes = EXCLUSIONS.stream().anyMatch(key -> key.in(block).equals(value.name()));
    for (SettingValue other : earlier) {
      if (excludes && other.name().equals(value.name()) && !other.text().equals(value.text())) {
        throw value.error("is also set at " + other.origin() + ". Write both lists on one line.");
      }
    }
  }

  /** Files that were joined have a byte order mark at the start of each. */
  private String nextLine() {
    return UserText.withoutByteOrderMark(lines.next()).replaceAll("^\\h+|\\h+$", "");
  }

  /** Joins the lines of a value that is continued with a backslash, or is a pasted PEM key. */
  private String joinContinuedLines(String first) {
    String text = first;
    while (lines.hasNext()) {
      if (text.replace("\\\\", "").endsWith("\\") && !WINDOWS_PATH.matcher(text).matches()) {
        text = text.substring(0, text.length() - 1) + nextLine();
      } else if (isOpenPem(text)) {
        text += "\\n" + nextLine();
      } else {
        break;
      }
    }
    return text;
  }

  private static boolean isOpenPem(String text) {
    return text.contains(PEM_START) && !text.contains("-----END");
  }

  /** A backslash that starts no escape shows that the value was written without escapes. */
  private static String unescape(String text) throws IOException {
    boolean escaped =
        text.contains(PEM_START) || !ESCAPE.matcher(text).replaceAll("").contains("\\");
    if (!text.contains("\\") || !escaped) {
      return text;
    }
    Properties parsed = new Properties();
    try {
      parsed.load(new StringReader("value=" + text));
    } catch (IllegalArgumentException malformedEscape) {
      return text;
    }
    return parsed.getProperty("value", text);
  }
}
