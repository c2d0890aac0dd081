package dev.firn;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.firn.cli.Firn;
import dev.firn.config.properties.SettingKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The parts of the reference pages that come from the code, by the names of their markers. */
final class ReferenceTables {
  /** The page names these once, outside its tables. */
  private static final Set<String> COMMON_OPTIONS =
      Set.of("--config", "--verbose", "--log-json", "--help", "--version");

  /** Keys that start with any other word are in the table "general". */
  private static final Set<String> SETTING_GROUPS =
      Set.of("source", "snowflake", "apply", "table", "topic", "ingest", "kafka");

  private static final List<String> ENDPOINT_GROUP_ORDER =
      List.of("security", "table", "producer", "files", "advanced");

  private ReferenceTables() {}

  static Map<String, String> commands() {
    StringBuilder commands = new StringBuilder(header("Command", "Description"));
    StringBuilder setup = new StringBuilder(header("Option", "Meaning"));
    for (var subcommand : Firn.commandLine().getSubcommands().values()) {
      CommandSpec command = subcommand.getCommandSpec();
      String usage = usage(command);
      if (command.name().equals("setup")) {
        usage = "setup [OPTION…]";
        options(command)
            .forEach(option -> setup.append(row(code(form(option)), text(option.description()))));
      }
      String[] description =
          command.helpCommand()
              ? new String[] {"Explains a command and each of its options."}
              : command.usageMessage().description();
      commands.append(row(code(usage), text(description)));
    }
    return Map.of("commands", commands.toString(), "setup", setup.toString());
  }

  /** The meanings are the page's own, and a new key has none. */
  static Map<String, String> settings(String page) {
    Map<String, String> meanings = new HashMap<>();
    Pattern.compile("(?m)^\\| `([^`]+)` \\|[^|]*\\| (.+) \\|$")
        .matcher(page)
        .results()
        .forEach(row -> meanings.put(row.group(1), row.group(2)));
    Map<String, String> tables = new HashMap<>();
    for (SettingKey key : SettingKey.values()) {
      String prefix = key.pattern().split("\\.", 2)[0];
      String group = SETTING_GROUPS.contains(prefix) ? prefix : "general";
      tables.put(
          group,
          tables.getOrDefault(group, header("Key", "Default", "Meaning"))
              + row(
                  code(key.pattern()),
                  code(key.defaultValue().orElse("")),
                  meanings.getOrDefault(key.pattern(), "")));
    }
    return tables;
  }

  static Map<String, String> kamelets() throws IOException {
    Map<String, String> sections = new HashMap<>();
    try (Stream<Path> files = Files.list(Path.of("kamelets"))) {
      for (Path file : files.sorted().toList()) {
        JsonNode kamelet = new YAMLMapper().readTree(file.toFile());
        String name = kamelet.at("/metadata/name").asText();
        sections.merge(
            name.substring(name.lastIndexOf('-') + 1) + "s",
            kamelet(name, kamelet.at("/spec/definition")),
            (earlier, next) -> earlier + "\n" + next);
      }
    }
    return sections;
  }

  static Map<String, String> endpoint() throws IOException {
    String catalog = "/META-INF/dev/firn/snowflake/snowflake.json";
    JsonNode options =
        new ObjectMapper().readTree(ReferenceTables.class.getResource(catalog)).get("properties");
    return Map.of(
        "options",
        options
            .propertyStream()
            .filter(option -> option.getValue().has("configurationField"))
            .sorted(
                Comparator.comparing(
                    option ->
                        ENDPOINT_GROUP_ORDER.indexOf(option.getValue().get("group").asText())))
            .map(option -> parameter(option, code(option.getValue().path("defaultValue").asText())))
            .collect(joining("", header("Option", "Default", "Meaning"), "")));
  }

  private static String kamelet(String name, JsonNode definition) {
    String start =
        "### `%s`\n\n%s\n\n".formatted(name, text(definition.get("description").asText()));
    List<String> required =
        definition.path("required").valueStream().map(JsonNode::asText).toList();
    Stream<Map.Entry<String, JsonNode>> parameters = definition.get("properties").propertyStream();
    if (name.equals("firn-snowflake-sink")) {
      return start
          + "It requires %s, and also takes these [options of the endpoint](snowflake-endpoint.md#options): %s.\n"
              .formatted(
                  codes(required.stream()),
                  codes(parameters.map(Map.Entry::getKey).filter(key -> !required.contains(key))));
    }
    return parameters
        .map(
            parameter ->
                parameter(
                    parameter,
                    required.contains(parameter.getKey())
                        ? "required"
                        : code(parameter.getValue().path("default").asText())))
        .collect(joining("", start + header("Parameter", "Default", "Meaning"), ""));
  }

  private static String parameter(Map.Entry<String, JsonNode> parameter, String defaultCell) {
    return row(
        code(parameter.getKey()),
        defaultCell,
        text(parameter.getValue().get("description").asText()));
  }

  private static String usage(CommandSpec command) {
    return Stream.<ArgSpec>concat(options(command), command.positionalParameters().stream())
        .map(argument -> argument.required() ? " " + form(argument) : " [" + form(argument) + "]")
        .collect(joining("", command.name(), ""));
  }

  private static Stream<OptionSpec> options(CommandSpec command) {
    return command.options().stream()
        .filter(option -> !option.hidden() && !COMMON_OPTIONS.contains(option.longestName()));
  }

  private static String form(ArgSpec argument) {
    if (!(argument instanceof OptionSpec option)) {
      return argument.paramLabel() + (argument.isMultiValue() ? "…" : "");
    }
    String value = option.paramLabel() + (option.splitRegex().isEmpty() ? "" : ",…");
    return option.longestName() + (option.arity().max() == 0 ? "" : "=" + value);
  }

  private static String header(String... titles) {
    return row(titles) + "|---".repeat(titles.length) + "|\n";
  }

  private static String row(String... cells) {
    return Stream.of(cells)
        .map(cell -> cell.isEmpty() ? " " : " " + cell.replaceAll("(?<!\\\\)\\|", "\\\\|") + " ")
        .collect(joining("|", "|", "|\n"));
  }

  private static String text(String... lines) {
    return String.join(" ", lines).strip().replace("*", "\\*");
  }

  private static String code(String text) {
    return text.isEmpty() ? "" : "`" + text + "`";
  }

  private static String codes(Stream<String> names) {
    return names.map(ReferenceTables::code).collect(joining(", "));
  }
}
