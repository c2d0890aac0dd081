package dev.firn.load;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.Topics;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.LoadSteps;
import dev.firn.buffer.state.Section;
import dev.firn.change.Altered;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.Phase;
import dev.firn.change.Request;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SettingsException;
import dev.firn.transform.Places;
import dev.firn.transform.Rows;
import dev.firn.transform.Steps;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the user's steps on a record, and tells {@code verify} where they made a difference. */
final class BeforeSnowflake {
  private static final Logger LOG = LoggerFactory.getLogger(BeforeSnowflake.class);

  private static final LoadSteps NO_STEPS = new LoadSteps("", Altered.NOTHING);

  /** Passes over the record's further steps. Camel's own stop would end the whole batch. */
  static final class ChangeSkippedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    ChangeSkippedException() {
      super("a step before Snowflake left the change out", null, false, false);
    }
  }

  private final Topics topics;
  private final Board board;
  private final Supplier<Map<TableId, TableState>> captured;

  /** What this loader has seen the steps do, by table. */
  private final Map<TableId, Altered> seen = new ConcurrentHashMap<>();

  private volatile @Nullable Places places;
  private @Nullable Boolean restarted;

  BeforeSnowflake(Topics topics, Board board, Supplier<Map<TableId, TableState>> captured) {
    this.topics = topics;
    this.board = board;
    this.captured = captured;
  }

  /** A loader that has landed rows before begins at once, since no record may come for long. */
  void beginAfterRestart(CamelContext camel) {
    if (restarted == null) {
      restarted = !board.read(Section.LANDED).isEmpty();
    }
    if (restarted) {
      begin(camel);
    }
  }

  /**
   * Before the first record, has the tables read again whose rows went through other steps.
   *
   * @throws SettingsException if a table has lost steps that may have hidden something
   */
  synchronized void begin(CamelContext camel) {
    if (places != null) {
      return;
    }
    Places found = Places.of(camel);
    Map<TableId, TableState> tables = captured.get();
    UnmatchedStepPatterns.refuse(topics, board, tables.keySet(), found);
    Map<String, LoadSteps> posted = board.read(Section.LOAD_STEPS);
    Set<String> landed = board.read(Section.LANDED).keySet();
    Map<String, LoadSteps> changed = new HashMap<>();
    List<TableId> outdated = new ArrayList<>();
    for (TableState state : tables.values()) {
      TableId table = state.table();
      String now = found.beforeSnowflake(table).fingerprint();
      LoadSteps former = posted.getOrDefault(table.key(), NO_STEPS);
      if (state.phase() == Phase.GONE || now.equals(former.fingerprint())) {
        continue;
      }
      if (now.isEmpty() && !former.altered().equals(Altered.NOTHING)) {
        throw new SettingsException(
            "%1$s had steps before Snowflake that changed its rows, and now has none. Give --routes again. To copy its rows as they are, run once with a route from before-snowflake:%1$s whose only step is `- setBody: {jq: .}`."
                .formatted(table));
      }
      changed.put(table.key(), new LoadSteps(now, Altered.NOTHING));
      if (landed.stream().anyMatch(key -> key.startsWith(state.topic() + "/"))) {
        outdated.add(table);
      }
    }
    // The request goes first, so that a crash in between repeats it.
    if (!outdated.isEmpty()) {
      LOG.info("The steps before Snowflake of {} have changed, which needs a snapshot.", outdated);
      Request request = Request.of(Request.Kind.SNAPSHOT, outdated, "a loader with changed steps");
      board.post(Section.REQUESTS, request.id(), request);
    }
    board.post(Section.LOAD_STEPS, changed);
    places = found;
  }

  void run(Exchange exchange) {
    LoadRecord record = LoadRecord.of(exchange.getMessage());
    Change change = record.change();
    TableId table = change.schema().table();
    Steps steps =
        requireNonNull(places, "the batch has not been through findSchemas").beforeSnowflake(table);
    if (steps.isEmpty()) {
      return;
    }
    Map<String, @Nullable Object> row = Rows.map(exchange.getMessage().getBody());
    Map<String, @Nullable Object> edited = steps.edit(change.schema(), change.op(), row);
    Altered altered = edited == null ? Altered.ROWS : Altered.between(row, edited);
    seen.merge(table, altered, Altered::and);
    if (edited == null) {
      throw new ChangeSkippedException();
    }
    exchange.getMessage().setBody(edited);
    Map<String, @Nullable Object> before = record.keptBefore();
    if (!before.isEmpty()) {
      // A log keeps the row before too, which must not show what the steps have hidden.
      before = change.op() == Op.DELETE ? edited : steps.editBefore(change.schema(), before);
      record.change =
          new Change(
              change.schema(), change.seq(), change.op(), change.origin(), before, change.after());
    }
  }

  /** Before the rows land. Another loader may have posted meanwhile. */
  void postAlterations() {
    if (seen.isEmpty()) {
      return;
    }
    Map<String, LoadSteps> posted = board.read(Section.LOAD_STEPS);
    seen.forEach(
        (table, altered) -> {
          String fingerprint = requireNonNull(places).beforeSnowflake(table).fingerprint();
          LoadSteps known = posted.get(table.key());
          Altered before =
              known != null && known.fingerprint().equals(fingerprint) ? known.altered() : null;
          if (before == null || !before.covers(altered)) {
            board.post(
                Section.LOAD_STEPS,
                table.key(),
                new LoadSteps(fingerprint, before == null ? altered : before.and(altered)));
          }
        });
  }
}
