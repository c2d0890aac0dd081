package dev.firn.cli;

import static java.util.Objects.requireNonNullElse;

import dev.firn.buffer.SourceBuffer;
import dev.firn.change.TableId;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.UserRoutesCommand;
import dev.firn.cli.text.FindingsText;
import dev.firn.cli.text.TextTable;
import dev.firn.config.SourceSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.rawtopic.RawTopicAdmin;
import dev.firn.verify.ApplyWaiter;
import dev.firn.verify.TableFinding;
import dev.firn.verify.Verifier;
import dev.firn.verify.VerifyLevel;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.TransformOnlyRunner;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "verify",
    description = "Compares source tables with their copies in Snowflake. Exits 1 if they differ.",
    footer = "  firn verify --wait 2m 'shop.public.*'")
final class VerifyCommand extends UserRoutesCommand {
  /** For a source that is reached after the others have used up the time. */
  private static final Duration MIN_WAIT = Duration.ofSeconds(10);

  private record JsonReport(
      boolean equal,
      @Nullable String where,
      List<String> notCompared,
      boolean caughtUp,
      List<TableFinding> tables) {}

  @Option(
      names = "--wait",
      paramLabel = "TIME",
      description = "First wait up to this long for every committed change to be applied.")
  @Nullable Duration wait;

  @Option(names = "--repair", description = "Resync the rows that differ, and compare again.")
  boolean repair;

  @Option(
      names = "--level",
      paramLabel = "LEVEL",
      description = "How much to compare: cells (the default), sample or count.")
  VerifyLevel level = VerifyLevel.CELLS;

  @Option(
      names = "--where",
      paramLabel = "SQL",
      description = "Compare only the rows that match this condition, written in the source's SQL.")
  @Nullable String where;

  @Option(names = "--live", description = "Compare the live views instead of the tables.")
  boolean live;

  @Option(names = "--json", description = "Print one JSON object.")
  boolean json;

  @Parameters(
      paramLabel = "TABLE",
      description = "[[source.]schema.]table, with * as a wildcard. Default: all.")
  List<String> tables = new ArrayList<>();

  private final List<TableFinding> findings = new ArrayList<>();
  private final SortedMap<TableId, String> blocked = new TreeMap<>();
  private boolean inTime = true;

  @Override
  public Optional<UserRoutes> userRoutes() {
    return super.userRoutes().filter(UserRoutes::hasRoutes);
  }

  @Override
  public int run(Pipeline pipeline) throws IOException, SQLException, InterruptedException {
    if (live && !pipeline.settings().apply().hasLiveViews()) {
      throw new SettingsException(
          "--live needs live views. Set apply.live = true, or leave --live out.");
    }
    if (where != null && level != VerifyLevel.CELLS) {
      throw new SettingsException("--where compares every cell of its rows. Leave --level out.");
    }
    List<TableId> known = tables.isEmpty() ? List.of() : TablePatterns.known(pipeline);
    TablePatterns patterns = TablePatterns.of(tables, known);
    TopicPatterns topicPatterns = new TopicPatterns(tables);
    List<TableId> fromTopics = new ArrayList<>();
    List<RawTopicAdmin> blocks = pipeline.rawTopics();
    Instant deadline;
    try (TransformOnlyRunner steps = new TransformOnlyRunner(pipeline)) {
      // Opened either way, so that the warehouse's time is counted.
      pipeline.journal();
      if (repair) {
        recordInJournal(pipeline);
      }
      pipeline.snowflake();
      deadline = Instant.now().plus(requireNonNullElse(wait, Duration.ZERO));
      for (SourceSettings source :
          blocks.isEmpty() ? pipeline.sources() : pipeline.settings().sources()) {
        if (!patterns.mayMatchIn(source.name())) {
          continue;
        }
        Duration limit = startWaiting(deadline, source.name() + " has been applied");
        if (source.readsTopics()) {
          SourceBuffer buffer = pipeline.buffer(source.name());
          if (limit != null) {
            addWaitResult(ApplyWaiter.await(buffer, List.of(), patterns, limit));
          }
          buffer.state().tableStates().keySet().stream().filter(patterns).forEach(fromTopics::add);
          continue;
        }
        try (Verifier verifier = pipeline.verifier(source)) {
          verifier.useRoutes(steps.hooks());
          verifier.useCondition(where);
          if (live) {
            verifier.useLiveViews();
          }
          ApplyWaiter.Result waited =
              limit == null ? ApplyWaiter.Result.NONE : verifier.awaitApplied(patterns, limit);
          addWaitResult(waited);
          findings.addAll(verifier.verify(patterns, level, repair, waited));
        }
      }
    }
    List<String> notCompared = new ArrayList<>(fromTopics.stream().map(TableId::toString).toList());
    List<String> notTopics = new ArrayList<>(tables);
    for (RawTopicAdmin block : blocks) {
      List<String> topics = topicPatterns.topicsOf(block);
      notTopics.retainAll(topicPatterns.unmatched(block, topics));
      topics.forEach(topic -> notCompared.add(block.name() + "." + topic));
      Duration limit =
          topics.isEmpty() ? null : startWaiting(deadline, block.name() + " has been loaded");
      inTime &= limit == null || block.awaitLanded(topics, limit);
    }
    TablePatterns.of(notTopics, known)
        .requireMatches(
            Stream.of(
                    findings.stream().map(TableFinding::id),
                    fromTopics.stream(),
                    known.stream().filter(patterns.negate()))
                .flatMap(each -> each)
                .toList());
    return report(notCompared);
  }

  private void addWaitResult(ApplyWaiter.Result waited) {
    inTime &= waited.inTime();
    blocked.putAll(waited.blocked());
  }

  private int report(List<String> notCompared) throws IOException {
    if (findings.isEmpty() && !notCompared.isEmpty() && wait == null) {
      throw new SettingsException(
          "There is nothing to compare: tables that come from topics have no database behind them. With --wait, verify waits until their records are applied.");
    } else if (findings.isEmpty() && notCompared.isEmpty()) {
      throw new SettingsException(
          "There is nothing to compare: no source has a table that source.*.tables selects, and no topic matches topic.*.match. Correct those patterns.");
    }
    boolean differs =
        findings.stream().anyMatch(finding -> finding.result() == TableFinding.Result.DIFFERENT);
    boolean unfinished =
        findings.stream().anyMatch(finding -> finding.result() == TableFinding.Result.UNFINISHED);
    // What a comparison has just proved needs no word from the pipeline.
    findings.stream()
        .filter(
            finding -> level == VerifyLevel.CELLS && finding.result() == TableFinding.Result.EQUAL)
        .filter(finding -> finding.pending() == 0 && where == null)
        .forEach(finding -> blocked.remove(finding.id()));
    boolean caughtUp = inTime && blocked.isEmpty();
    if (json) {
      boolean equal = caughtUp && !differs && !unfinished && !findings.isEmpty();
      printJson(new JsonReport(equal, where, notCompared, caughtUp, findings));
    } else {
      notCompared.forEach(table -> println(table + " was not compared: it comes from a topic."));
      if (!findings.isEmpty()) {
        FindingsText.print(out(), findings);
      }
    }
    for (var table : blocked.entrySet()) {
      warn(
          "%s has not caught up: it %s. `firn status` names the fix."
              .formatted(TextTable.printable(table.getKey().toString()), table.getValue()));
    }
    if (!inTime) {
      warn(
          "The pipeline did not catch up within --wait. Is `firn run` up? `firn status` says what it is waiting for.");
      return ExitCodes.UNFINISHED;
    }
    if (differs && !repair && !json) {
      warn("To resync the rows that differ, add --repair while `firn run` is running.");
    }
    return differs
        ? ExitCodes.FOUND_FAULT
        : unfinished || !caughtUp ? ExitCodes.UNFINISHED : ExitCodes.OK;
  }

  /** Says what is waited for, and returns for how long. Null without {@code --wait}. */
  private @Nullable Duration startWaiting(Instant deadline, String condition) {
    if (wait == null) {
      return null;
    }
    err().println("Waiting until " + condition);
    return ObjectUtils.max(
        Duration.between(Instant.now(), deadline), ObjectUtils.min(wait, MIN_WAIT));
  }
}
