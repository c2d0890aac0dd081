package dev.firn.capture;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.RuleFaults;
import dev.firn.change.TableId;
import dev.firn.config.SettingsException;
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
final class UnmatchedNames {
  private static final Logger LOG = LoggerFactory.getLogger(UnmatchedNames.class);

  private final CaptureStage stage;
  private final Ledger ledger;
  private final List<RequiredName> unmatched;
  private final Map<TableId, KnownTable> tables = new HashMap<>();

  /** The tables that are held, each with the name that holds it. */
  private final Map<TableId, RequiredName> holds = new HashMap<>();

  private Map<String, String> faults = Map.of();
  private @Nullable Map<String, String> posted;

  UnmatchedNames(CaptureStage stage, Ledger ledger, List<KnownTable> captured) {
    this.stage = stage;
    this.ledger = ledger;
    this.unmatched = RequiredName.in(stage.settings().name(), stage.rules(), stage.places());
    learn(captured);
  }

  /**
   * Takes the definitions that a stream starts with.
   *
   * @throws SettingsException for a name that has never matched
   */
  void begin(List<SourceEvent.Defined> all) {
    learnFrom(all.stream().map(SourceEvent.Defined::definition).toList());
    learn(stage.otherSources().captured(this::mayMatchIn));
    Set<String> keys = unmatched.stream().map(RequiredName::key).collect(Collectors.toSet());
    keys.retainAll(Objects.requireNonNullElse(ledger.toleratedNames(), keys));
    ledger.tolerate(keys);
    if (!unmatched.stream().allMatch(this::isTolerated)) {
      learnFrom(stage.otherSources().inCatalog(this::mayMatchIn));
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
  void see(List<SourceEvent.Defined> events) {
    if (!unmatched.isEmpty() && !events.isEmpty()) {
      learnFrom(events.stream().map(SourceEvent.Defined::definition).toList());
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
  boolean haveOutdatedAHold() {
    return !unmatched.containsAll(holds.values());
  }

  /** Shows the faults in {@code status}, and takes back those that are mended. */
  void report(Board board) {
    if (faults.equals(posted)) {
      return;
    }
    new RuleFaults(board, "unmatched/").replaceWith(faults);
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
    return stage.source().hasTables()
        || ledger.tables().stream()
            .filter(CapturedTable::isCaptured)
            .map(table -> tables.get(table.id()))
            .anyMatch(table -> table != null && name.mayBeMeantFor(table));
  }

  private void findFaults() {
    Map<String, String> found = new TreeMap<>();
    if (stage.source().hasTables() || !tables.isEmpty()) {
      unmatched.forEach(
          name -> name.fault(tables.values()).ifPresent(fault -> found.put(name.key(), fault)));
    }
    faults = found;
  }

  private boolean isTolerated(RequiredName name) {
    return Objects.requireNonNullElse(ledger.toleratedNames(), Set.of()).contains(name.key());
  }

  private boolean mayMatchIn(String source) {
    return unmatched.stream()
        .flatMap(name -> name.references().patterns().stream())
        .anyMatch(pattern -> pattern.mayMatchIn(source));
  }

  private void learnFrom(List<SourceTable> definitions) {
    if (!unmatched.isEmpty()) {
      definitions.forEach(definition -> learn(KnownTable.of(definition, stage.places())));
    }
  }

  private void learn(List<KnownTable> more) {
    for (KnownTable table : more) {
      tables.put(table.id(), table);
      unmatched.removeIf(name -> name.isMatchedBy(table));
    }
  }
}
