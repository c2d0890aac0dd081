package dev.firn.config.properties;

import dev.firn.config.syntax.UserText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Finds the settings among {@code FIRN_*} variables. A variable's name has lost its dots and
 * hyphens, so it is looked up among the settings that could exist; any other is ignored.
 */
final class EnvironmentVariables {
  /** A placeholder could stand for one. */
  private static final Pattern MAY_HAVE_USER = Pattern.compile("@|[?&]user=|\\{\\{");

  private final Map<String, String> variables = new TreeMap<>();
  private final Map<String, String> settingByVariable = new HashMap<>();

  private EnvironmentVariables(Map<String, String> environment) {
    variables.putAll(environment);
    variables.keySet().removeIf(variable -> !variable.startsWith("FIRN_"));
    // Kubernetes sets FIRN_HTTP_PORT=tcp://... in every pod if a service is named firn-http.
    variables.values().removeIf(text -> text.startsWith("tcp://"));
  }

  /** The settings in the environment, given the names that files and routes have mentioned. */
  static List<SettingValue> read(Map<String, String> environment, Set<String> mentioned) {
    return new EnvironmentVariables(environment).values(mentioned);
  }

  private List<SettingValue> values(Set<String> mentioned) {
    new TreeSet<>(mentioned).forEach(this::expect);
    SettingKey.outsideBlocks().forEach(key -> expect(key.pattern()));
    if (variables.keySet().stream().anyMatch(name -> name.startsWith("FIRN_KAFKA_"))) {
      KnownKeys.kafkaClients().forEach(this::expect);
    }
    for (SettingKey required :
        List.of(
            SettingKey.SOURCE_URL,
            SettingKey.TABLE_MATCH,
            SettingKey.TOPIC_MATCH,
            SettingKey.INGEST_TOPIC)) {
      String[] parts = required.pattern().split("\\.", -1);
      // A variable that fits two blocks is of the one with the longer name.
      for (String block : blocks(parts[0], parts[2], mentioned).descendingSet()) {
        SettingKey.ofBlock(parts[0]).forEach(key -> expect(key.in(block)));
      }
    }
    blocks("source", "url", mentioned)
        .forEach(block -> expectAllUnder("source." + block + ".debezium."));

    List<SettingValue> values = new ArrayList<>();
    variables.forEach(
        (variable, text) -> {
          String name = settingByVariable.get(variable);
          if (name != null) {
            values.add(
                new SettingValue(name, UserText.withoutLineEnd(text), "variable " + variable));
          }
        });
    return values;
  }

  /** The blocks that were mentioned, and those whose one required setting is a variable. */
  private NavigableSet<String> blocks(String kind, String required, Set<String> mentioned) {
    Map<String, String> blocks = new HashMap<>();
    String start = SettingKey.variableFor(kind + ".");
    String end = "_" + required.toUpperCase(Locale.ROOT);
    for (String variable : variables.keySet()) {
      if (variable.matches(start + "[A-Z0-9_]+" + end) && !variable.contains("_DEBEZIUM_")) {
        String block = variable.substring(start.length(), variable.length() - end.length());
        blocks.put(SettingKey.variableFor(block), block.toLowerCase(Locale.ROOT));
      }
    }
    List<String> named =
        mentioned.stream()
            .filter(name -> name.startsWith(kind + "."))
            .map(SettingKey::blockOf)
            .toList();
    named.forEach(block -> blocks.put(SettingKey.variableFor(block), block));
    NavigableSet<String> found = new TreeSet<>(blocks.values());
    if (kind.equals("source")) {
      blocks.values().stream()
          .filter(source -> hasReplica(source, mentioned))
          .map(source -> blocks.get(SettingKey.variableFor(source + "-replica")))
          .filter(block -> block != null && !named.contains(block))
          .forEach(found::remove);
    }
    return found;
  }

  /** FIRN_SOURCE_A_REPLICA_URL may as well make a source a_replica, but that needs a user. */
  private boolean hasReplica(String source, Set<String> mentioned) {
    String url = SettingKey.SOURCE_REPLICA_URL.in(source);
    String user = SettingKey.SOURCE_USER.in(source + "-replica");
    return mentioned.contains(url)
        || !(variables.containsKey(SettingKey.variableFor(user))
            || MAY_HAVE_USER
                .matcher(variables.getOrDefault(SettingKey.variableFor(url), ""))
                .find());
  }

  private void expectAllUnder(String prefix) {
    String start = SettingKey.variableFor(prefix);
    for (String variable : variables.keySet()) {
      if (variable.startsWith(start)) {
        String rest = variable.substring(start.length());
        expect(prefix + rest.toLowerCase(Locale.ROOT).replace('_', '.'));
      }
    }
  }

  private void expect(String name) {
    settingByVariable.putIfAbsent(SettingKey.variableFor(name), name);
  }
}
