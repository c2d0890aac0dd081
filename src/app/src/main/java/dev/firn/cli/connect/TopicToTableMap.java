package dev.firn.cli.connect;

import static dev.firn.config.syntax.NamePattern.anyMatches;

import dev.firn.config.properties.SettingsException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** Sorts a Snowflake connector's topics by the table that it gives them. */
final class TopicToTableMap {
  private static final String MAP = "snowflake.topic2table.map";
  private static final String OUTSIDE_QUOTES = "(?=[^\"]*+(?:\"[^\"]*+\"[^\"]*+)*+$)";
  private static final String TOPIC = "[\\w.-]+";

  /**
   * The topics of one block.
   *
   * @param table null for those that are named after their topic
   * @param match empty where a person must say
   */
  record Group(@Nullable String table, List<String> match, List<String> exclude) {}

  private final ConnectConfigFile connector;

  private final boolean substitutes;
  private final Map<String, String> entries = new LinkedHashMap<>();

  TopicToTableMap(ConnectConfigFile connector) {
    this.connector = connector;

    this.substitutes = connector.consumeFlag(MAP + ".regex.replacement", false);
    for (String entry : connector.consume(MAP).orElse("").split("," + OUTSIDE_QUOTES, -1)) {
      String[] parts = entry.split(":" + OUTSIDE_QUOTES, -1);
      if (parts.length == 2) {
        entries.put(parts[0].strip().replaceAll("^\"|\"$", ""), parts[1].strip());
      } else if (!entry.isBlank()) {
        throw wrong(MAP + " must be topic:table pairs between commas.");
      }
    }
  }

  List<Group> groups() {
    Optional<String> topics = connector.consume("topics");
    Optional<String> regex = connector.consume("topics.regex");
    try {
      if (topics.isPresent()) {
        return ofNames(RegexTranslator.split(topics.get()));
      }
      return ofRegex(regex.orElseThrow(() -> wrong("it has neither topics nor topics.regex.")));
    } catch (PatternSyntaxException | IndexOutOfBoundsException e) {
      throw wrong("topics.regex or " + MAP + " holds what is not a regular expression.");
    }
  }

  /** With the names at hand, the map's expressions are simply tried on them. */
  private List<Group> ofNames(List<String> topics) {
    Map<Optional<String>, List<String>> byTable = new LinkedHashMap<>();
    for (String topic : topics) {
      if (!topic.matches(TOPIC)) {
        throw wrong("topics must be topics' names between commas. Write them out.");
      }
      byTable.computeIfAbsent(tableOf(topic), table -> new ArrayList<>()).add(topic);
    }
    List<Group> groups = new ArrayList<>();
    byTable.forEach((table, names) -> groups.add(new Group(table.orElse(null), names, List.of())));
    return groups;
  }

  private Optional<String> tableOf(String topic) {
    if (entries.containsKey(topic)) {
      return Optional.of(entries.get(topic));
    }
    for (var entry : entries.entrySet()) {
      if (topic.matches(entry.getKey())) {
        String table = entry.getValue();
        return Optional.of(
            substitutes ? topic.replaceFirst("^(?:" + entry.getKey() + ")$", table) : table);
      }
    }
    return Optional.empty();
  }

  private List<Group> ofRegex(String regex) {
    List<String> all = exact("topics.regex", regex);
    List<String> mapped = new ArrayList<>();
    List<Group> groups = new ArrayList<>();
    entries.forEach(
        (key, table) -> {
          if (key.matches(TOPIC) && !key.matches(regex)) {
            return;
          }
          List<String> match = key.matches(TOPIC) ? List.of(key) : within(all, key);
          boolean varies = substitutes && table.matches(".*\\$[\\d{].*");
          if (varies) {
            connector.note(
                MAP,
                "a table's name cannot use a part of its topic's. Give each topic of "
                    + key
                    + " a block.");
          }
          // The connector takes the first entry that matches.
          groups.add(
              new Group(
                  table.replace("{", "").replace("}", ""),
                  varies ? List.of() : match,
                  overlapping(mapped, match)));
          mapped.addAll(match);
        });
    if (all.isEmpty() || !all.stream().allMatch(pattern -> anyMatches(mapped, pattern))) {
      boolean unsure = groups.stream().anyMatch(group -> group.match().isEmpty());
      groups.add(new Group(null, unsure ? List.of() : all, mapped));
    }
    return groups;
  }

  /** The topics of a map's entry that the connector reads. */
  private List<String> within(List<String> all, String key) {
    List<String> own = exact(MAP, key);
    if (own.stream().allMatch(pattern -> anyMatches(all, pattern))) {
      return own;
    }
    if (!all.isEmpty() && all.stream().allMatch(pattern -> anyMatches(own, pattern))) {
      return all;
    }
    connector.note(MAP, "name the topics that match both " + key + " and topics.regex.");
    return List.of();
  }

  /**
   * Two patterns can match one name only if one's text before its first star begins the other's.
   */
  private static List<String> overlapping(List<String> earlier, List<String> match) {
    return earlier.stream()
        .filter(one -> match.stream().anyMatch(other -> overlap(stem(one), stem(other))))
        .toList();
  }

  private static boolean overlap(String one, String other) {
    return one.startsWith(other) || other.startsWith(one);
  }

  private static String stem(String pattern) {
    return pattern.contains("*") ? pattern.substring(0, pattern.indexOf('*')) : pattern + "/";
  }

  private List<String> exact(String setting, String regex) {
    Optional<List<String>> patterns =
        RegexTranslator.patterns(regex, -1)
            .filter(all -> all.stream().allMatch(pattern -> pattern.matches("[\\w.*-]+")));
    if (patterns.isEmpty()) {
      connector.note(setting, RegexTranslator.advice(regex) + ".");
    }
    return patterns.orElse(List.of());
  }

  private SettingsException wrong(String problem) {
    return new SettingsException(connector.file() + ": " + problem);
  }
}
