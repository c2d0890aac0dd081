package dev.firn.cli.connect;

import dev.firn.config.syntax.UserText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;

/** Firn's settings as they are being written, and what is left for a person to do. */
final class SettingsDraft {
  private static final Pattern FROM_ENVIRONMENT = Pattern.compile("\\$\\{env:(\\w+)}");

  private final Map<String, String> settings = new LinkedHashMap<>();
  private final Map<String, String> variables = new LinkedHashMap<>();
  private final Set<String> notes = new LinkedHashSet<>();
  private final List<Object> routes = new ArrayList<>();
  private final Set<String> blocks = new HashSet<>();

  /** Sets a value that is no secret. One that a config provider gives is asked for instead. */
  void set(String key, String value) {
    put(key, text(value, key));
  }

  /** The value as a part of a setting. */
  String text(String value, String purpose) {
    Matcher variable = FROM_ENVIRONMENT.matcher(value);
    if (variable.matches()) {
      variables.putIfAbsent(variable.group(1), "as in Connect's environment");
      return "{{env:" + variable.group(1) + "}}";
    }
    return value.contains("${")
        ? placeholder(purpose, "what Connect's config provider gives")
        : value.replace("{{", "\\{{");
  }

  /** Leaves a value to the environment, without which Firn does not start. */
  void setFromEnvironment(String key, String what) {
    put(key, placeholder(key, what));
  }

  String placeholder(String purpose, String what) {
    String variable = purpose.toUpperCase(Locale.ROOT).replaceAll("[^A-Z0-9]|^(?=[0-9])", "_");
    variables.putIfAbsent(variable, what);
    return "{{env:" + variable + "}}";
  }

  /** Sets text that is in Firn's own syntax already. The first file to give a setting wins. */
  void put(String key, String text) {
    String first = settings.putIfAbsent(key, text);
    if (first != null && !first.equals(text)) {
      note(key, "the files disagree, and the first was taken.");
    }
  }

  Optional<String> get(String key) {
    return Optional.ofNullable(settings.get(key));
  }

  /** A name for a source, a block or a rule that no other has. */
  String block(String preferred) {
    String plain = preferred.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
    String stem = StringUtils.left(plain, 26).replaceAll("^-|-$", "");
    String name = stem.isEmpty() ? "connect" : stem;
    for (int number = 2; !blocks.add(name); number++) {
      name = stem + "-" + number;
    }
    return name;
  }

  void note(String subject, String remark) {
    notes.add(subject + ": " + remark);
  }

  /** A Snowflake table can have only one writer. */
  void nameTablesBySource(String because) {
    put("snowflake.table-name", "{source}_{schema}.{table}");
    note("snowflake.table-name", "each source has schemas of its own, because " + because + ".");
  }

  /** Adds a route that runs kamelets on a table's rows before Kafka. */
  void route(String table, List<Map<String, Object>> kamelets) {
    Map<String, Object> from = new LinkedHashMap<>();
    from.put("uri", "before-kafka:" + table);
    from.put("steps", kamelets.stream().map(call -> Map.of("kamelet", call)).toList());
    routes.add(Map.of("from", from));
  }

  /** As YAML. */
  Optional<String> routes() {
    Dump dump = new Dump(DumpSettings.builder().setDefaultFlowStyle(FlowStyle.BLOCK).build());
    return routes.isEmpty() ? Optional.empty() : Optional.of(dump.dumpToString(routes));
  }

  boolean hasNotes() {
    return !notes.isEmpty();
  }

  String render() {
    // Each block's settings together, and the blocks as they came.
    Map<String, String> groups = new LinkedHashMap<>();
    settings.forEach(
        (key, value) ->
            groups.merge(groupOf(key), UserText.settingLine(key, value) + "\n", String::concat));
    StringBuilder text = new StringBuilder(String.join("\n", groups.values()));
    List<String> wanted =
        variables.entrySet().stream().map(each -> each.getKey() + ": " + each.getValue()).toList();
    comment(
        text,
        "Export these variables, or write their values in place of the placeholders:",
        wanted);
    comment(text, "Not carried over, or changed:", notes);
    return text.toString();
  }

  private static String groupOf(String key) {
    return key.replaceFirst("^((source|topic|table)\\.[^.]+|[^.]+).*", "$1");
  }

  private static void comment(StringBuilder text, String title, Collection<String> lines) {
    if (!lines.isEmpty()) {
      text.append("\n# ").append(title).append('\n');
      lines.forEach(
          line -> text.append("# - ").append(line.replaceAll("\\p{Cc}", " ")).append('\n'));
    }
  }
}
