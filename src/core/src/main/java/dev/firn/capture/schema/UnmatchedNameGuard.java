package dev.firn.capture.schema;

import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.RuleFaults;
import dev.firn.buffer.state.StateTopic;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.TableId;
import dev.firn.config.properties.SettingsException;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.transform.KnownTable;
import dev.firn.transform.RequiredName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a misspelt rule or route from letting through what it was to hide. A name that has never
 * matched stops the start, and holds any later table that it may have been meant for. One that
 * matched nothing when the pipeline was upgraded is only reported.
 */
public final class UnmatchedNameGuard {
  private static final Logger LOG = LoggerFactory.getLogger(UnmatchedNameGuard.class);

  private final CaptureContext context;
  private final PendingCaptureState state;
  private final List<RequiredName> unmatched;
  private final Map<TableId, KnownTable> tables = new HashMap<>();

  /** The tables that are held, each with the name that holds it. */
  private final Map<TableId, RequiredName> holds = new HashMap<>();

  private Map<String, String> faults = Map.of();
  private @Nullable Map<String, String> posted;

  public UnmatchedNameGuard(
      CaptureContext context, PendingCaptureState state, StateTopic.Stored stored) {
    this.context = context;
    this.state = state;
    this.unmatched = RequiredName.in(context.settings().name(), context.rules(), context.hooks());
    if (!unmatched.isEmpty()) {
      learn(KnownTable.of(stored));
    }
  }

  /**
   * Takes the definitions that a stream starts with.
   *
   * @throws SettingsException for a name that has never matched
   */
  void begin(List<SourceEvent.TableDefined> all) {
    learnFrom(all.stream().map(SourceEvent.TableDefined::definition).toList());
    learn(context.otherSources().captured(this::mayMatchIn));
    Set<String> keys = unmatched.stream().map(RequiredName::key).collect(Collectors.toSet());
    keys.retainAll(Objects.requireNonNullElse(state.toleratedNames(), keys));
    state.tolerate(keys);
    if (!unmatched.stream().allMatch(this::isTolerated)) {
      learnFrom(context.otherSources().inCatalog(this::mayMatchIn));
    }
    findFaults();
    for (RequiredName name : unmatched) {
      String fault = faults.get(name.key());
      if (fault != null && !isTolerated(name) && stopsTheStart(name)) {
        throw new SettingsException(fault);
      }
    }
  }

  /** Takes the definitions of a later batch. */
  void see(List<SourceEvent.TableDefined> events) {
    if (!unmatched.isEmpty() && !events.isEmpty()) {
      learnFrom(events.stream().map(SourceEvent.TableDefined::definition).toList());
      findFaults();
    }
  }

  /** Why a table that has no records yet must wait; null if it need not. */
  @Nullable String reasonToHold(TableId id) {
    KnownTable table = tables.get(id);
    for (RequiredName name : unmatched) {
      if (table != null && !isTolerated(name) && name.mayBeMeantFor(table)) {
        holds.put(id, name);
        return faults.get(name.key());
      }
    }
    return null;
  }

  /** Whether a name that holds a table has matched since, so that a new stream would take it. */
  public boolean hasOutdatedHold() {
    return !unmatched.containsAll(holds.values());
  }

  /** Shows the faults in {@code status}, and takes back those that are mended. */
  public void report(ControlTopic controlTopic) {
    if (faults.equals(posted)) {
      return;
    }
    new RuleFaults(controlTopic, "unmatched/").replaceWith(faults);
    faults.forEach(
        (key, fault) -> {
          if (posted == null || !posted.containsKey(key)) {
            LOG.warn(fault);
          }
        });
    posted = faults;
  }

  /** A source that has only its log learns its tables one by one, so any may be yet to come. */
  private boolean stopsTheStart(RequiredName name) {
    return !context.isLogOnly()
        || state.tables().stream()
            .filter(CapturedTable::isCaptured)
            .map(table -> tables.get(table.id()))
            .anyMatch(table -> table != null && name.mayBeMeantFor(table));
  }

  private void findFaults() {
    Map<String, String> found = new TreeMap<>();
    if (!context.isLogOnly() || !tables.isEmpty()) {
      unmatched.forEach(
          name -> name.fault(tables.values()).ifPresent(fault -> found.put(name.key(), fault)));
    }
    faults = found;
  }

  private boolean isTolerated(RequiredName name) {
    return Objects.requireNonNullElse(state.toleratedNames(), Set.of()).contains(name.key());
  }

  private boolean mayMatchIn(String source) {
    return unmatched.stream()
        .flatMap(name -> name.references().patterns().stream())
        .anyMatch(pattern -> pattern.mayMatchIn(source));
  }

  private void learnFrom(List<SourceTable> definitions) {
    if (!unmatched.isEmpty()) {
      definitions.forEach(definition -> learn(KnownTable.of(definition, context.hooks())));
    }
  }

  private void learn(List<KnownTable> more) {
    for (KnownTable table : more) {
      tables.put(table.id(), table);
      unmatched.removeIf(name -> name.isMatchedBy(table));
    }
  }
}
