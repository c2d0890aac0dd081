package dev.firn.config;

import dev.firn.config.properties.SettingValues;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.NameList;
import dev.firn.config.syntax.NamePattern;
import dev.firn.config.syntax.SpellingSuggestions;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The options of Debezium that take effect in Firn. Firn takes the values before Debezium filters,
 * masks or converts them, and reads snapshots itself, so any other option would silently do
 * nothing.
 */
public final class DebeziumOptions {
  private static final List<String> OF_EVERY_CONNECTOR =
      List.of(
          "max.batch.size",
          "max.queue.size",
          "max.queue.size.in.bytes",
          "poll.interval.ms",
          "driver.*");

  /** Firn's own way to do what some options do. A %s stands for the source's name. */
  private record Equivalent(String options, String advice) {}

  private static final List<Equivalent> EQUIVALENTS =
      List.of(
          new Equivalent(
              "column.exclude.list, column.blacklist", "Set table.<rule>.exclude-columns."),
          new Equivalent(
              "column.include.list, column.whitelist", "Set table.<rule>.include-columns."),
          new Equivalent("column.mask.hash.*", "Use firn-hash-action in a before-kafka: route."),
          new Equivalent(
              "column.mask.*, column.truncate.*",
              "Use firn-mask-action in a before-kafka: route, or set table.<rule>.exclude-columns."),
          new Equivalent("*.include.list, *.whitelist", "Set source.%s.tables."),
          new Equivalent("*.exclude.list, *.blacklist", "Set source.%s.exclude-tables."),
          new Equivalent("message.key.columns", "Set table.<rule>.key."),
          new Equivalent(
              "snapshot.select.statement.overrides*, transforms*, predicates*",
              "Use steps in a before-kafka: route, such as firn-filter-action."),
          new Equivalent("snapshot.*", "Set source.%s.snapshot, or run `firn snapshot`."),
          new Equivalent("signal.*, incremental.snapshot.*", "Run `firn snapshot`."),
          new Equivalent(
              "skipped.operations", "To keep deleted rows, set table.<rule>.mode = soft-delete."),
          new Equivalent(
              "decimal.handling.mode", "Set source.%s.bare-numeric, or use firn-cast-action."),
          new Equivalent(
              "*.handling.mode, time.precision.mode, converters",
              "Use firn-cast-action for another type."),
          new Equivalent("slot.name", "Set source.%s.slot."),
          new Equivalent("publication.*", "Set source.%s.publication."),
          new Equivalent("database.password", "Set source.%s.password."),
          new Equivalent("database.*", "Put it in source.%s.url."),
          new Equivalent(
              "topic.*", "Firn names its topics by the setting name and the source's name."));

  private DebeziumOptions() {}

  static void requireHonoured(SourceSettings source, SettingValues values) {
    for (String option : source.debezium().keySet()) {
      Optional<String> refusal = refusal(source, option);
      if (refusal.isPresent()) {
        String setting = "source." + source.name() + ".debezium." + option;
        throw new SettingsException(values.describe(setting) + " " + refusal.get());
      }
    }
  }

  /** Why the option is refused, as the rest of a sentence that starts with its name. */
  private static Optional<String> refusal(SourceSettings source, String option) {
    boolean isHonoured = honoured(source).contains(option) || option.startsWith("driver.");
    return isHonoured ? Optional.empty() : Optional.of(explain(source, option));
  }

  /** The same for an option of Camel's Debezium endpoint, which has it in camel case. */
  public static Optional<String> refusalOfEndpointOption(SourceSettings source, String name) {
    String extra = "additionalProperties.";
    if (name.startsWith(extra)) {
      return refusal(source, name.substring(extra.length()));
    }
    return honoured(source).stream()
            .anyMatch(option -> option.replace(".", "").equalsIgnoreCase(name))
        ? Optional.empty()
        : Optional.of(explain(source, name.replaceAll("(?=[A-Z])", ".").toLowerCase(Locale.ROOT)));
  }

  private static String explain(SourceSettings source, String option) {
    List<String> honoured = honoured(source);
    String advice =
        SpellingSuggestions.nearMiss(option, honoured)
            .map("Did you mean %s?"::formatted)
            .or(() -> equivalentOf(option).map(text -> text.replace("%s", source.name())))
            .orElse("Remove it. Firn passes on " + String.join(", ", honoured) + ".");
    return "is an option of Debezium that would do nothing in Firn. " + advice;
  }

  private static Optional<String> equivalentOf(String option) {
    return EQUIVALENTS.stream()
        .filter(each -> NamePattern.anyMatches(NameList.split(each.options), option))
        .map(Equivalent::advice)
        .findFirst();
  }

  private static List<String> honoured(SourceSettings source) {
    List<String> own = source.engine() == null ? List.of() : source.engine().debeziumOptions();
    return Stream.concat(OF_EVERY_CONNECTOR.stream(), own.stream()).toList();
  }
}
