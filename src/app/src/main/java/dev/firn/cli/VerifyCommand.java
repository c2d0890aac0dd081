package dev.firn.cli;

import static java.util.Objects.requireNonNullElse;

import dev.firn.buffer.SourceBuffer;
import dev.firn.change.TableId;
import dev.firn.cli.text.Columns;
import dev.firn.cli.text.FindingsText;
import dev.firn.config.Engine;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.topic.RawTopics;
import dev.firn.verify.ApplyWait;
import dev.firn.verify.CaptureOrders;
import dev.firn.verify.Finding;
import dev.firn.verify.Level;
import dev.firn.verify.Verifier;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.QuietRoutes;
import dev.firn.wiring.UserRoutes;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "verify",
    description = "Compares the source with the warehouse. Exits 1 if they differ.",
    footer = {"", "Example:", "  firn verify --wait 2m 'shop.public.*'"})
final class VerifyCommand extends Printing {

  /** For a source whose turn comes after the others have used up the time. */
  private static final Duration LEAST_WAIT = Duration.ofSeconds(10);

  @Mixin ConfigOption config = new ConfigOption();
  @Mixin RoutesOption routes = new RoutesOption();

  @Option(
      names = "--wait",
      paramLabel = "TIME",
      description = "First wait, at most this long, until all that is committed has been applied.")
  @Nullable Duration wait;

  @Option(
      names = "--repair",
      description = "Read the rows that differ again, and compare once more.")
  boolean repair;

  @Option(
      names = "--level",
      paramLabel = "LEVEL",
      description = "cells (the default), sample or count.")
  Level level = Level.CELLS;

  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Parameters(
      paramLabel = "TABLE",
      description = "source.schema.table, with * as a wildcard. Default: all.")
  List<String> tables = new ArrayList<>();

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException {
    TablePatterns patterns = new TablePatterns(tables);
    List<Finding> findings = new ArrayList<>();
    List<TableId> uncompared = new ArrayList<>();
    TopicPatterns topicPatterns = new TopicPatterns(tables);
    List<String> notTopics = new ArrayList<>(tables);
    List<String> raw = new ArrayList<>();
    boolean inTime = true;
    SortedMap<TableId, String> blocked = new TreeMap<>();
    UserRoutes own = routes.read();
    try (Pipeline pipeline = own.hasRoutes() ? config.open(own) : config.open();
        QuietRoutes quiet = new QuietRoutes(pipeline)) {
      // Opened either way, so that the warehouse's time is counted.
      pipeline.journal();
      if (repair) {
        record(pipeline);
      }
      pipeline.snowflake();
      Instant deadline = Instant.now().plus(requireNonNullElse(wait, Duration.ZERO));
      List<RawTopics> blocks = topicPatterns.blocks(pipeline);
      for (SourceSettings source :
          blocks.isEmpty() ? pipeline.sources() : pipeline.settings().sources()) {
        if (!patterns.mayTake(source.name())) {
          continue;
        }
        Duration limit = limit(deadline);
        if (limit != null) {
          err().println("Waiting until " + source.name() + " has been applied");
        }
        if (source.engine() == Engine.KAFKA) {
          SourceBuffer buffer = pipeline.buffer(source.name());
          ApplyWait.Result waited =
              limit == null
                  ? ApplyWait.Result.NONE
                  : new ApplyWait(buffer, new CaptureOrders(buffer, "firn verify"))
                      .await(List.of(), patterns, limit);
          inTime &= waited.inTime();
          blocked.putAll(waited.blocked());
          buffer
              .state()
              .checkpoint()
              .ifPresent(
                  checkpoint ->
                      checkpoint.tables().keySet().stream()
                          .filter(patterns)
                          .forEach(uncompared::add));
          continue;
        }
        try (Verifier verifier = pipeline.verifier(source)) {
          verifier.use(quiet.places());
          Verifier.Wait waited =
              limit == null ? Verifier.Wait.NONE : verifier.awaitApplied(patterns, limit);
          inTime &= waited.applied();
          blocked.putAll(waited.result().blocked());
          findings.addAll(verifier.verify(patterns, level, repair, waited));
        }
      }
      for (RawTopics block : blocks) {
        List<String> topics =
            block.topics().keySet().stream()
                .filter(topic -> topicPatterns.take(block, topic))
                .toList();
        notTopics.retainAll(topicPatterns.unmatched(block, topics));
        topics.forEach(topic -> raw.add(block.name() + "." + topic));
        Duration limit = limit(deadline);
        if (limit != null && !topics.isEmpty()) {
          err().println("Waiting until " + block.name() + " has landed");
          inTime &= block.awaitLanded(topics, limit);
        }
      }
    }
    new TablePatterns(notTopics)
        .requireMatches(
            Stream.concat(findings.stream().map(Finding::id), uncompared.stream()).toList());
    List<String> notCompared =
        Stream.concat(uncompared.stream().map(TableId::toString), raw.stream()).toList();
    if (findings.isEmpty() && !notCompared.isEmpty() && wait == null) {
      throw new SettingsException(
          "There is nothing to compare: tables that come from topics have no database behind them. With --wait, verify waits until their records are applied.");
    } else if (findings.isEmpty() && notCompared.isEmpty()) {
      throw new SettingsException(
          "There is nothing to compare: no source has a table that source.*.tables selects, and no topic matches topic.*.match. Correct those patterns.");
    }
    boolean differs =
        findings.stream().anyMatch(finding -> finding.result() == Finding.Result.DIFFERENT);
    boolean unfinished =
        findings.stream().anyMatch(finding -> finding.result() == Finding.Result.UNFINISHED);
    // What a comparison has just proved needs no word from the pipeline.
    findings.stream()
        .filter(finding -> level == Level.CELLS && finding.result() == Finding.Result.EQUAL)
        .filter(finding -> finding.pending() == 0)
        .forEach(finding -> blocked.remove(finding.id()));
    boolean caughtUp = inTime && blocked.isEmpty();
    if (json) {
      printJson(
          Map.of(
              "equal",
              caughtUp && !differs && !unfinished && !findings.isEmpty(),
              "notCompared",
              notCompared,
              "caughtUp",
              caughtUp,
              "tables",
              findings));
    } else {
      notCompared.forEach(
          table -> out().println(table + " was not compared: it comes from a topic."));
      if (!findings.isEmpty()) {
        FindingsText.print(out(), findings);
      }
    }
    blocked.forEach(
        (table, why) ->
            err()
                .printf(
                    "firn: %s has not caught up: it %s. `firn status` names the fix.%n",
                    Columns.printable(table.toString()), why));
    if (!inTime) {
      err()
          .println(
              "firn: The pipeline did not catch up within --wait. Is `firn run` up? `firn status` says what it is waiting for.");
      return Exit.UNFINISHED;
    }
    if (differs && !repair && !json) {
      err().println("firn: To have what differs read again, add --repair while `firn run` is up.");
    }
    return differs ? Exit.FOUND_FAULT : unfinished || !caughtUp ? Exit.UNFINISHED : Exit.FINE;
  }

  private @Nullable Duration limit(Instant deadline) {
    return wait == null
        ? null
        : Collections.max(
            List.of(
                Duration.between(Instant.now(), deadline),
                Collections.min(List.of(wait, LEAST_WAIT))));
  }
}
