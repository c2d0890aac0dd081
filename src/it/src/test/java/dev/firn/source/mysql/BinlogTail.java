package dev.firn.source.mysql;

import static org.awaitility.Awaitility.await;

import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.Source;
import dev.firn.source.SourceEvent;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Follows a stream as capture does, and keeps its source state. */
public final class BinlogTail implements AutoCloseable {

  private static final Map<String, String> ROUTE =
      Map.of("poll.interval.ms", "5", "max.queue.size.in.bytes", "8000000");

  public final Map<String, String> sourceState;

  /** The definitions that the stream started with. */
  final List<SourceEvent> first;

  private final ChangeStream stream;

  public BinlogTail(Source source, Map<String, String> stored) {
    this.sourceState = new HashMap<>(stored);
    this.stream = source.stream(ROUTE, stored);
    this.first = poll().events();
  }

  LogBatch poll() {
    LogBatch batch = stream.poll();
    batch
        .sourceState()
        .forEach((name, entry) -> sourceState.compute(name, (same, before) -> entry));
    return batch;
  }

  /** The next batch that has events. */
  public LogBatch next() {
    return pollUntil(batch -> !batch.events().isEmpty());
  }

  public LogBatch pollUntil(Predicate<LogBatch> wanted) {
    return await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(1))
        .atMost(Duration.ofMinutes(1))
        .until(this::poll, wanted);
  }

  /** All that has happened by now. */
  public List<SourceEvent> catchUp() {
    long mark = stream.markAfterCatalog();
    List<SourceEvent> events = new ArrayList<>();
    pollUntil(
        batch -> {
          events.addAll(batch.events());
          return batch.passedMark() >= mark;
        });
    return events;
  }

  public List<SourceEvent.RowChanged> rows() {
    return catchUp().stream()
        .filter(SourceEvent.RowChanged.class::isInstance)
        .map(SourceEvent.RowChanged.class::cast)
        .toList();
  }

  /** A line for each event. A definition's columns read {@code +new} or {@code now<former}. */
  public List<String> eventLines() {
    return catchUp().stream().map(BinlogTail::describe).toList();
  }

  public static String describe(SourceEvent event) {
    String table = event.table().table();
    if (event instanceof SourceEvent.RowChanged row) {
      return row.op().letter()
          + " "
          + table
          + " "
          + (row.after() == null ? row.before() : row.after());
    }
    if (event instanceof SourceEvent.TableDefined defined) {
      return "%s(%s) key%s%s"
          .formatted(
              table,
              defined.definition().columns().stream()
                  .map(column -> describe(column.name(), defined.formerNames().get(column.name())))
                  .collect(Collectors.joining(" ")),
              defined.definition().key(),
              defined.rewritten() ? " rewritten" : "");
    }
    if (event instanceof SourceEvent.Cascaded cascade) {
      return cascade.steps().stream()
          .map(
              step ->
                  step.table().table()
                      + step.values()
                      + step.set()
                      + (step.obstacle() == null ? "" : " unproven"))
          .collect(Collectors.joining(", ", "cascade ", ""));
    }
    return event.getClass().getSimpleName() + " " + table;
  }

  private static String describe(String name, String former) {
    return former == null ? "+" + name : former.equals(name) ? name : name + "<" + former;
  }

  /** Closes the stream, and returns the source state to resume by. */
  public Map<String, String> stop() {
    close();
    return sourceState;
  }

  @Override
  public void close() {
    stream.close();
  }
}
