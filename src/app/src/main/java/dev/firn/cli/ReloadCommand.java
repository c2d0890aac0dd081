package dev.firn.cli;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.config.properties.SettingsException;
import dev.firn.rawtopic.RawTopicAdmin;
import dev.firn.wiring.Pipeline;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "reload",
    description = "Reloads raw Kafka topics from an offset or a time, without duplicating rows.",
    footer = "  firn reload clicks.web.clicks --from 2025-06-01T12:00:00Z")
final class ReloadCommand extends PipelineCommand {
  @Option(
      names = "--from",
      required = true,
      paramLabel = "POSITION",
      description =
          "Where to begin: the word start, an offset, a date in UTC, or a time with its zone.")
  String from = "";

  @Option(names = "--partition", paramLabel = "N", description = "Reload only this partition.")
  @Nullable Integer partition;

  @Parameters(
      arity = "1..*",
      paramLabel = "TOPIC",
      description =
          "A topic, with * as a wildcard. The name of its topic.NAME section and a dot may come first.")
  List<String> topics = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) {
    String place = from.strip().equalsIgnoreCase("start") ? "0" : from.strip();
    Instant time = place.matches("[0-9]{1,18}") ? null : time(place);
    long offset = time == null ? Long.parseLong(place) : 0;
    TopicPatterns patterns = new TopicPatterns(topics);
    List<RawTopicAdmin> blocks = pipeline.rawTopics();
    patterns.requireMatches(blocks);
    recordInJournal(pipeline);
    boolean any = false;
    for (RawTopicAdmin block : blocks) {
      for (String topic : patterns.topicsOf(block)) {
        any |= print(block, topic, block.reload(topic, time, offset, partition));
      }
    }
    if (!any) {
      throw new SettingsException("No such topic has a partition " + partition + ".");
    }
    return ExitCodes.OK;
  }

  private boolean print(RawTopicAdmin block, String topic, Map<Integer, Long> starts) {
    for (var start : starts.entrySet()) {
      out()
          .printf(
              "%s, partition %d, will be loaded into %s from offset %d.%n",
              topic, start.getKey(), block.table(topic), start.getValue());
    }
    return !starts.isEmpty();
  }

  private static Instant time(String text) {
    try {
      return text.length() <= "2025-06-01".length()
          ? LocalDate.parse(text).atStartOfDay().toInstant(ZoneOffset.UTC)
          : OffsetDateTime.parse(text.replace(' ', 'T')).toInstant();
    } catch (DateTimeParseException e) {
      throw new SettingsException(
          "--from is \"%s\", but must be start, an offset, a day such as 2025-06-01, or a time with its zone such as 2025-06-01T12:00:00Z."
              .formatted(text));
    }
  }
}
