package dev.firn.cli.text;

import static dev.firn.cli.text.NumberText.bytes;
import static dev.firn.cli.text.NumberText.count;
import static dev.firn.cli.text.NumberText.seconds;

import dev.firn.buffer.control.IssuedCommand;
import dev.firn.buffer.control.SourceLogSize;
import dev.firn.buffer.control.VerifyVerdict;
import dev.firn.rawtopic.RawTopicStatus;
import dev.firn.status.LoadBacklog;
import dev.firn.status.PipelineStatus;
import dev.firn.status.RawTopicBlockStatus;
import dev.firn.status.SourceStatus;
import dev.firn.status.StageStatus;
import dev.firn.status.StageStatus.State;
import dev.firn.status.TableStatus;
import dev.firn.status.cost.WarehouseCost;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The status, for people. */
public final class StatusText {
  private static final int MAX_COMMANDS = 5;
  private static final List<String> TABLE_HEADINGS =
      List.of("TABLE TARGET STATE LAG CHANGES/S PENDING TOPIC OVERFLOWS VERIFIED".split(" "));
  private static final List<String> TOPIC_HEADINGS =
      List.of("TOPIC", "TABLE", "STATE", "LAG", "LANDED", "DEAD LETTERS");

  private final PrintWriter out;
  private final Instant now = Instant.now();

  public StatusText(PrintWriter out) {
    this.out = out;
  }

  public void print(PipelineStatus status) {
    for (SourceStatus source : status.sources()) {
      print(source);
      out.println();
    }
    for (RawTopicBlockStatus block : status.topicBlocks()) {
      print(block);
      out.println();
    }
    out.println("Warehouse time: " + describe(status.cost()));
    out.println("Bill: " + status.bill().summary());
    status.bill().notes().forEach(note -> out.println("  " + TextTable.printable(note)));
    if (!status.commands().isEmpty()) {
      out.println("Latest commands:");
      TextTable.print(
          out,
          status.commands().stream()
              .limit(MAX_COMMANDS)
              .map(
                  each ->
                      List.of(
                          "",
                          time(each.at()),
                          each.by(),
                          each.command(),
                          each.unfinished() ? "not finished" : ""))
              .toList());
    }
  }

  /** Each source's stages, and a paragraph for each of its tables. */
  public void printInDetail(List<SourceStatus> sources) {
    for (SourceStatus source : sources) {
      printStages(source);
      for (TableStatus table : source.tables()) {
        out.println();
        out.println(TextTable.printable(table.table()));
        TextTable.print(out, details(table));
        notes(table).forEach(note -> out.println(TextTable.printable(note)));
      }
    }
  }

  private List<List<String>> details(TableStatus table) {
    VerifyVerdict verdict = table.lastVerify();
    long inKafka = table.unloaded().changes();
    return List.of(
        List.of("", "target", Objects.requireNonNullElse(table.target(), "-")),
        List.of("", "mode", table.mode()),
        List.of("", "state", table.state() + progress(table.snapshot())),
        List.of("", "source time", time(table.sourceTime()) + (table.behind() ? ", behind" : "")),
        List.of("", "changes/s", NumberText.rate(table.changesPerSecond())),
        List.of(
            "",
            "pending",
            "%s in Kafka, %s in the change log"
                .formatted(count(inKafka), count(table.pendingChanges() - inKafka))),
        List.of("", "topic", table.topic() + ", " + bytes(table.topicBytes())),
        List.of("", "overflows", count(table.overflows())),
        List.of("", "dead letters", count(table.deadLetters())),
        List.of(
            "",
            "last verify",
            verdict == null
                ? "never"
                : "%s in %s, at %s"
                    .formatted(
                        count(verdict.differences(), "difference", "differences"),
                        count(verdict.rows(), "row", "rows"),
                        time(verdict.at()))));
  }

  private void printStages(SourceStatus source) {
    out.println(
        source.source()
            + (source.capturedTo() == null
                ? ": nothing captured yet"
                : ": captured up to " + time(source.capturedTo())));
    printPause(source.source(), source.paused());
    if (source.log() != null) {
      line("source", describe(source.log()));
    }
    for (StageStatus stage : source.stages()) {
      line(stage.stage().toString(), describe(stage));
    }
    source.faults().forEach(fault -> line("fault", fault));
    if (source.deadLetters() > 0) {
      out.println(
          "  " + count(source.deadLetters()) + " dead letters; see `firn dead-letters list`");
    }
  }

  private void print(SourceStatus source) {
    printStages(source);
    if (source.goneTables() > 0) {
      line(
          "gone",
          "%s; `firn teardown %s --gone` removes what Firn keeps for gone tables"
              .formatted(count(source.goneTables(), "table", "tables"), source.source()));
    }
    if (source.tables().isEmpty()) {
      return;
    }
    out.println();
    TextTable.printStates(out, TABLE_HEADINGS, "STATE", source.tables().stream().map(this::row));
    List<String> notes = source.tables().stream().flatMap(this::notes).toList();
    if (!notes.isEmpty()) {
      out.println();
      notes.forEach(note -> out.println(TextTable.printable(note)));
    }
  }

  private void printPause(String name, @Nullable IssuedCommand pause) {
    if (pause != null) {
      line(
          "paused",
          "by %s at %s; to continue, run `firn resume %s`"
              .formatted(pause.by(), time(pause.at()), name));
    }
  }

  private void print(RawTopicBlockStatus block) {
    out.println(block.block() + ": raw topics");
    printPause(block.block(), block.paused());
    line(block.load().stage().toString(), describe(block.load()));
    out.println();
    TextTable.printStates(out, TOPIC_HEADINGS, "STATE", block.topics().stream().map(this::row));
    for (RawTopicStatus topic : block.topics()) {
      topic
          .notes()
          .forEach(note -> out.println("  " + topic.topic() + ": " + TextTable.printable(note)));
    }
  }

  private List<String> row(RawTopicStatus topic) {
    return List.of(
        topic.topic(),
        Objects.requireNonNullElse(topic.table(), "-"),
        topic.state(),
        count(topic.lag()),
        time(topic.landedAt()),
        count(topic.deadLetters()));
  }

  private void line(String label, String text) {
    out.printf(Locale.ROOT, "  %-8s %s%n", label, Colours.state(TextTable.printable(text)));
  }

  private static String describe(WarehouseCost cost) {
    if (cost.resumes() == 0) {
      return "none in the last day";
    }
    return "%s billed for the statements of the last %s (%s, each a minute or more)%s"
        .formatted(
            seconds(cost.warehouseSeconds()),
            seconds(cost.observedSeconds()),
            count(cost.resumes(), "resume", "resumes"),
            cost.secondsPerDay() == null
                ? ""
                : "; about " + seconds(cost.secondsPerDay()) + " a day");
  }

  private String describe(SourceLogSize log) {
    return "keeps %s of %s%s%s, as of %s"
        .formatted(
            bytes(log.bytes()),
            log.kind(),
            log.bytesLeft() == null ? "" : ", " + bytes(log.bytesLeft()) + " below its limit",
            log.keptSeconds() == null ? "" : " for " + seconds(log.keptSeconds()),
            time(log.at()));
  }

  private String describe(StageStatus stage) {
    StringBuilder text = new StringBuilder(stage.state().toString());
    if (stage.state() == State.RUNNING) {
      text.append(", ").append(count(stage.changesPerSecond())).append(" changes/s");
    } else if (stage.state() == State.WAITING && stage.lastError() != null) {
      text.append(" since ").append(time(stage.lastError().at()));
    } else if (Set.of(State.STOPPED, State.SILENT).contains(stage.state())
        && stage.lastSeen() != null) {
      text.append(" since ").append(time(stage.lastSeen()));
    }
    if (stage.lagSeconds() != null) {
      text.append(", lag ").append(seconds(stage.lagSeconds()));
    }
    if (stage.pendingChanges() != null) {
      text.append(", ").append(count(stage.pendingChanges())).append(" pending");
    }
    return text + (stage.problem() == null ? "" : ": " + stage.problem());
  }

  private List<String> row(TableStatus table) {
    VerifyVerdict verdict = table.lastVerify();
    return List.of(
        table.table(),
        Objects.requireNonNullElse(table.target(), "-"),
        table.state() + progress(table.snapshot()),
        seconds(table.lagSeconds())
            + (table.behind() ? ", behind" : "")
            + (table.liveTime() == null ? "" : " (live view " + since(table.liveTime()) + ")"),
        NumberText.rate(table.changesPerSecond()),
        count(table.pendingChanges()),
        bytes(table.topicBytes()),
        count(table.overflows()),
        verdict == null ? "-" : ago(verdict.at()));
  }

  private static String progress(TableStatus.@Nullable SnapshotProgress snapshot) {
    if (snapshot == null || snapshot.estimatedRows() == 0) {
      return "";
    }
    return " (%s of about %s, %s%s)"
        .formatted(
            count(snapshot.rows()),
            count(snapshot.estimatedRows()),
            NumberText.bytes(snapshot.bytes()),
            snapshot.secondsLeft() == null ? "" : ", " + seconds(snapshot.secondsLeft()) + " left");
  }

  private Stream<String> notes(TableStatus table) {
    List<String> notes = new ArrayList<>();
    LoadBacklog unloaded = table.unloaded();
    // Less than a minute is the loader's usual pace.
    if (unloaded.retentionSecondsLeft() != null && unloaded.lagSeconds() >= 60) {
      notes.add(
          "about %s changes have waited in Kafka for up to %s; Kafka may delete them in %s"
              .formatted(
                  count(unloaded.changes()),
                  seconds(unloaded.lagSeconds()),
                  seconds(unloaded.retentionSecondsLeft())));
    }
    Stream.of(table.note(), table.overflowFault()).filter(Objects::nonNull).forEach(notes::add);
    table
        .schemaChanges()
        .forEach(change -> notes.add(change.description() + ", at " + time(change.time())));
    VerifyVerdict verdict = table.lastVerify();
    if (verdict != null && verdict.differences() > 0) {
      notes.add(
          "verify found %s at %s; run `firn verify --repair`"
              .formatted(
                  count(verdict.differences(), "difference", "differences"), time(verdict.at())));
    }
    return notes.stream().map(note -> "  " + table.table() + ": " + note);
  }

  private String time(@Nullable Instant time) {
    if (time == null) {
      return "-";
    }
    return time.truncatedTo(ChronoUnit.SECONDS) + " (" + ago(time) + ")";
  }

  private String ago(Instant time) {
    return since(time) + " ago";
  }

  private String since(Instant time) {
    return seconds(Math.max(0, Duration.between(time, now).toSeconds()));
  }
}
