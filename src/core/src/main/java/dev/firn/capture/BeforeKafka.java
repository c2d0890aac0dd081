package dev.firn.capture;

import dev.firn.buffer.state.DeadLetter;
import dev.firn.change.Change;
import dev.firn.change.TableSchema;
import dev.firn.transform.MisfitException;
import dev.firn.transform.StepFailure;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the user's steps on a batch, and keeps the tables that they make in step with the source's.
 */
final class BeforeKafka {
  private static final Logger LOG = LoggerFactory.getLogger(BeforeKafka.class);

  /** So many failures in one batch are a fault of the steps, and not of some rows. */
  private static final int MOST_FAILURES = 1_000;

  private final CaptureStage stage;
  private final Ledger ledger;
  private final Snapshots snapshots;

  /** By the version of the input's schema, since a batch can span a schema change. */
  private final Map<Long, Derivation> derivations = new HashMap<>();

  BeforeKafka(CaptureStage stage, Ledger ledger, Snapshots snapshots) {
    this.stage = stage;
    this.ledger = ledger;
    this.snapshots = snapshots;
  }

  void expect(TableSchema input, Derivation derivation) {
    derivations.put(input.version(), derivation);
  }

  /** Whether the change has steps that it has not been through. */
  boolean awaits(Change change) {
    return !derivations.isEmpty() && derivations.containsKey(change.schema().version());
  }

  List<Change> run(List<Change> changes) {
    if (derivations.isEmpty()) {
      return changes;
    }
    List<Change> made = new ArrayList<>(changes.size());
    Map<CapturedTable, List<DeadLetter>> letters = new HashMap<>();
    Set<CapturedTable> held = new HashSet<>();
    for (Change change : changes) {
      Derivation derivation = derivations.get(change.schema().version());
      CapturedTable table = ledger.table(change.schema().table());
      if (derivation == null) {
        made.add(change);
      } else if (!held.contains(table)) {
        List<DeadLetter> own = letters.computeIfAbsent(table, first -> new ArrayList<>());
        try {
          made.addAll(derive(table, derivation, change, own));
        } catch (MisfitException e) {
          hold(table, change, String.valueOf(e.getMessage()));
          held.add(table);
          own.clear();
        }
      }
    }
    if (!stage.source().hasTables()) {
      // The source delivers a held table's whole batch again once the hold has ended.
      made.removeIf(
          change -> held.contains(ledger.table(ledger.table(change.schema().table()).source())));
    }
    letters.forEach(this::setAside);
    return made;
  }

  private List<Change> derive(
      CapturedTable table, Derivation derivation, Change change, List<DeadLetter> letters) {
    try {
      return derivation.of(change, snapshots.isReread(change));
    } catch (StepFailure e) {
      if (letters.size() == MOST_FAILURES) {
        throw new MisfitException(
            "Its steps failed on more than 1,000 rows of a batch. For the last, %s. Mend them, with `firn preview`, and restart."
                .formatted(e.getMessage()));
      }
      letters.add(derivation.deadLetter(table, change, String.valueOf(e.getMessage())));
      return List.of();
    }
  }

  /** The letters have no value: the steps that would have hidden parts of it did not finish. */
  private void setAside(CapturedTable table, List<DeadLetter> letters) {
    letters.forEach(
        letter ->
            stage
                .buffer()
                .deadLetters()
                .add(letter, null, new org.apache.kafka.common.header.internals.RecordHeaders()));
    if (!letters.isEmpty()) {
      LOG.warn(
          "Changes to {} that were set aside: {}. For the first, {}. See `firn dead-letters list`.",
          table.id(),
          letters.size(),
          letters.get(0).cause());
    }
  }

  private void hold(CapturedTable table, Change from, String reason) {

    LOG.warn("{} is held: {}", table.id(), reason);
    snapshots.cancel(table);
    if (stage.source().hasTables()) {
      table.holdFrom(from.seq(), reason);
    } else {
      table.hold(reason, true);
    }
  }
}
