package dev.firn.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.SourceBuffer;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.cli.text.TextTable;
import dev.firn.config.SourceSettings;
import dev.firn.debeziumtopic.DeadLetterReplayer;
import dev.firn.verify.CaptureRequests;
import dev.firn.wiring.Pipeline;
import java.io.IOException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "dead-letters",
    description = "Lists, replays or discards the records in the dead-letter queue.",
    footer = {"  firn dead-letters list", "  firn dead-letters replay shop.public.orders"})
final class DeadLettersCommand extends PipelineCommand {
  enum Action {
    LIST,
    REPLAY,
    DISCARD
  }

  @Option(names = "--json", description = "Print the list as one JSON object.")
  boolean json;

  @Parameters(
      index = "0",
      paramLabel = "ACTION",
      description =
          "list, replay or discard. A replay reads the records' rows from the source again.")
  Action action = Action.LIST;

  @Parameters(
      index = "1..*",
      paramLabel = "TABLE",
      description =
          "[[source.]schema.]table, or a raw topic or record, with * as a wildcard. Default: all.")
  List<String> tables = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) throws IOException {

    if (action != Action.LIST) {
      recordInJournal(pipeline);
    }
    RawDeadLetters raw = new RawDeadLetters(pipeline, tables);
    TablePatterns patterns = TablePatterns.of(tables, pipeline);
    Map<SourceSettings, List<TableState>> captured =
        raw.coversAll(pipeline, tables) ? Map.of() : patterns.captured(pipeline, false);
    List<DeadLetter> all = new ArrayList<>(raw.apply(action));
    for (var found : captured.entrySet()) {
      SourceBuffer buffer = pipeline.buffer(found.getKey().name());
      Map<String, TableId> byTopic =
          found.getValue().stream().collect(toMap(TableState::topic, TableState::table));
      List<DeadLetter> letters =
          buffer.deadLetters().list().stream()
              .filter(
                  letter ->
                      tables.isEmpty()
                          || byTopic.containsKey(letter.topic())
                          || (letter.table() == null
                              ? patterns.matchAllOf(found.getKey().name())
                              : patterns.test(letter.table())))
              .toList();
      if (action == Action.REPLAY && found.getKey().readsTopics()) {
        all.addAll(replayFromTopics(buffer, letters));
        continue;
      }
      if (action == Action.REPLAY) {
        replay(buffer, letters, byTopic);
      }
      if (action != Action.LIST && !letters.isEmpty()) {
        buffer.deadLetters().remove(letters);
      }
      all.addAll(letters);
    }
    print(all);
    return ExitCodes.OK;
  }

  /** What load set aside has no row to be read again, so those dead letters stay. */
  private List<DeadLetter> replayFromTopics(SourceBuffer buffer, List<DeadLetter> letters) {
    List<DeadLetter> fromDebezium =
        letters.stream()
            .filter(letter -> !letter.topic().matches(buffer.topics().tablePattern()))
            .toList();
    DeadLetterReplayer.request(buffer, fromDebezium);
    if (fromDebezium.size() < letters.size()) {
      warn(
          "%d of %s's dead letters stay, since it has no database to read their rows from. Have Debezium snapshot those rows, and discard the letters."
              .formatted(letters.size() - fromDebezium.size(), buffer.topics().source()));
    }
    return fromDebezium;
  }

  /** The source has the row as it is now, so a replay can never undo a newer change. */
  private static void replay(
      SourceBuffer buffer, List<DeadLetter> letters, Map<String, TableId> byTopic) {
    CaptureRequests requests = new CaptureRequests(buffer, "firn dead-letters replay");
    Map<TableId, Set<Map<String, @Nullable Object>>> keys = new TreeMap<>();
    for (DeadLetter letter : letters) {
      TableId table = byTopic.get(letter.topic());
      if (table != null) {
        keys.computeIfAbsent(table, first -> new LinkedHashSet<>()).add(letter.keyValues());
      }
    }
    keys.forEach((table, its) -> requests.reread(table, List.copyOf(its)));
  }

  private void print(List<DeadLetter> letters) throws IOException {
    if (json) {
      printJson(Map.of("deadLetters", letters));
    } else if (letters.isEmpty()) {
      println("There are no dead letters.");
    } else if (action == Action.LIST) {
      List<String> headings = List.of("RECORD", "TABLE", "KEY", "SET ASIDE", "CAUSE");
      TextTable.print(out(), headings, letters.stream().map(DeadLettersCommand::row));
    } else if (action == Action.REPLAY) {
      println("Dead letters whose rows will be resynced: " + letters.size());
    } else {
      println("Dead letters discarded: " + letters.size());
    }
  }

  private static List<String> row(DeadLetter letter) {
    return List.of(
        letter.place(),
        Objects.toString(letter.table(), "-"),
        requireNonNullElse(letter.key(), "-"),
        letter.at().truncatedTo(ChronoUnit.SECONDS).toString(),
        letter.cause());
  }
}
