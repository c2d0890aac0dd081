package dev.firn.load;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.LoadStepsState;
import dev.firn.buffer.control.RuleFaults;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.SourceTopics;
import dev.firn.transform.KnownTable;
import dev.firn.transform.RequiredName;
import dev.firn.transform.TableSteps;
import dev.firn.transform.TransformHooks;
import dev.firn.transform.action.RowMessages;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the user's steps on a record, and tells {@code verify} where they made a difference. */
final class BeforeSnowflakeSteps {
  private static final Logger LOG = LoggerFactory.getLogger(BeforeSnowflakeSteps.class);

  private static final String PATTERNS_KEY = "load";
  private static final LoadStepsState NO_STEPS = new LoadStepsState("", StepEffects.NOTHING);

  /** Skips the record's further steps. Camel's own stop would end the whole batch. */
  static final class ChangeSkippedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    ChangeSkippedException() {
      super("a step before Snowflake left the change out", null, false, false);
    }
  }

  private final SourceTopics topics;
  private final ControlTopic controlTopic;
  private final Supplier<Map<TableId, TableState>> captured;

  /** What this loader has seen the steps do, by table. */
  private final Map<TableId, StepEffects> alterations = new ConcurrentHashMap<>();

  private volatile @Nullable TransformHooks hooks;
  private @Nullable Boolean restarted;

  BeforeSnowflakeSteps(
      SourceTopics topics, ControlTopic controlTopic, Supplier<Map<TableId, TableState>> captured) {
    this.topics = topics;
    this.controlTopic = controlTopic;
    this.captured = captured;
  }

  /** A loader that has landed rows before begins at once, since no record may come for long. */
  void beginAfterRestart(CamelContext camel) {
    if (restarted == null) {
      restarted = !controlTopic.read(ControlEntry.LANDED).isEmpty();
    }
    if (restarted) {
      begin(camel);
    }
  }

  /**
   * Before the first record, has the tables read again whose rows went through other steps.
   *
   * @throws SettingsException if a table has lost steps that may have hidden something, or a
   *     pattern seems misspelt
   */
  synchronized void begin(CamelContext camel) {
    if (hooks != null) {
      return;
    }
    TransformHooks found = TransformHooks.of(camel);
    Map<TableId, TableState> tables = captured.get();
    refuseMisspeltPatterns(tables.keySet(), found);
    Map<String, LoadStepsState> posted = controlTopic.read(ControlEntry.LOAD_STEPS);
    Set<String> landed = controlTopic.read(ControlEntry.LANDED).keySet();
    Map<String, LoadStepsState> changed = new HashMap<>();
    List<TableId> outdated = new ArrayList<>();
    for (TableState state : tables.values()) {
      TableId table = state.table();
      String now = found.beforeSnowflake(table).fingerprint();
      LoadStepsState former = posted.getOrDefault(table.key(), NO_STEPS);
      if (state.phase() == CapturePhase.GONE || now.equals(former.fingerprint())) {
        continue;
      }
      former.requireKept(table, now);
      changed.put(table.key(), new LoadStepsState(now, StepEffects.NOTHING));
      if (landed.stream().anyMatch(key -> key.startsWith(state.topic() + "/"))) {
        outdated.add(table);
      }
    }
    // The request goes first, so that a crash in between repeats it.
    if (!outdated.isEmpty()) {
      LOG.info("The steps before Snowflake of {} have changed, which needs a snapshot.", outdated);
      CaptureRequest request =
          CaptureRequest.of(CaptureRequest.Kind.SNAPSHOT, outdated, "a loader with changed steps");
      controlTopic.post(ControlEntry.REQUESTS, request.id(), request);
    }
    controlTopic.post(ControlEntry.LOAD_STEPS, changed);
    hooks = found;
  }

  /**
   * A further destination's loader has routes that capture never sees, so it checks their patterns
   * itself. It knows only its own source's tables, and so refuses a pattern that has never matched
   * if it is nearly one of theirs.
   */
  private void refuseMisspeltPatterns(Set<TableId> ids, TransformHooks found) {
    List<KnownTable> tables = ids.stream().map(id -> new KnownTable(id, Set.of())).toList();
    Map<String, String> faults = new TreeMap<>();
    for (RequiredName name : RequiredName.in(topics.source(), found.referencesBeforeSnowflake())) {
      if (tables.stream().noneMatch(name::isMatchedBy)
          && tables.stream().anyMatch(name::mayBeMeantFor)) {
        name.fault(tables).ifPresent(fault -> faults.put(name.key(), fault));
      }
    }

    String[] tolerated = controlTopic.get(ControlEntry.TOLERATED_PATTERNS, PATTERNS_KEY);
    if (tolerated == null) {
      tolerated =
          controlTopic.read(ControlEntry.LANDED).isEmpty()
              ? new String[0]
              : faults.keySet().toArray(String[]::new);
      controlTopic.post(ControlEntry.TOLERATED_PATTERNS, PATTERNS_KEY, tolerated);
    }
    for (Map.Entry<String, String> fault : faults.entrySet()) {
      if (!List.of(tolerated).contains(fault.getKey())) {
        throw new SettingsException(fault.getValue());
      }
    }
    if (topics.destination().isPresent()) {
      String prefix = "unmatched@" + topics.destination().get() + "/";
      new RuleFaults(controlTopic, prefix).replaceWith(faults);
    }
  }

  void run(Exchange exchange) {
    LoadRecord record = LoadRecord.of(exchange.getMessage());
    Change change = record.change();
    TableId table = change.schema().table();
    TableSteps steps =
        requireNonNull(hooks, "the batch has not been through findSchemas").beforeSnowflake(table);
    if (steps.isEmpty()) {
      return;
    }
    Map<String, @Nullable Object> row = RowMessages.map(exchange.getMessage().getBody());
    Map<String, @Nullable Object> edited = steps.edit(change.schema(), change.op(), row);
    StepEffects altered = edited == null ? StepEffects.ROWS : StepEffects.between(row, edited);
    alterations.merge(table, altered, StepEffects::and);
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
    if (alterations.isEmpty()) {
      return;
    }
    Map<String, LoadStepsState> posted = controlTopic.read(ControlEntry.LOAD_STEPS);
    alterations.forEach(
        (table, altered) -> {
          String fingerprint = requireNonNull(hooks).beforeSnowflake(table).fingerprint();
          LoadStepsState known = posted.get(table.key());
          StepEffects before =
              known != null && known.fingerprint().equals(fingerprint) ? known.altered() : null;
          if (before == null || !before.covers(altered)) {
            controlTopic.post(
                ControlEntry.LOAD_STEPS,
                table.key(),
                new LoadStepsState(fingerprint, before == null ? altered : before.and(altered)));
          }
        });
  }
}
