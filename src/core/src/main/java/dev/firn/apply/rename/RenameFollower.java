package dev.firn.apply.rename;

import static java.util.Objects.requireNonNull;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TargetResolver;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.change.rename.TableRename;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.warehouse.TargetMismatchException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the source's renames between rounds, in their order. Until one is followed, rounds see
 * its former name as the table ended there, so that they finish that log, and leave its new name
 * alone. It has been followed once either name's watermark has reached it.
 */
public final class RenameFollower {
  private static final Logger LOG = LoggerFactory.getLogger(RenameFollower.class);

  /** A swap may be two statements, between which the name's table must not move. */
  private static final Duration SWAP_TIME = Duration.ofSeconds(2);

  /**
   * What the next round may know.
   *
   * @param due whether a round is due anyway, so that the warehouse may be woken
   * @param canMove whether a round could apply a table in this state
   */
  public record Occasion(
      Instant now,
      boolean due,
      Set<String> resumed,
      Set<String> paused,
      Predicate<TableState> canMove) {}

  /**
   * The tables as the next round is to see them.
   *
   * @param waiting those that it must leave out
   * @param holds new ones, of tables that wait for a person
   * @param resumed with the other names of a resumed table
   * @param released the tables that waited until now
   * @param pressing whether it should begin at once
   */
  public record View(
      Checkpoint checkpoint,
      Set<TableId> waiting,
      List<TableHold> holds,
      Set<String> resumed,
      Set<TableId> released,
      boolean pressing) {}

  private record Failure(TableHold hold, Instant at) {
    boolean isOver(Instant now) {
      return hold.retry() != null && !now.isBefore(at.plus(hold.retry().delay()));
    }
  }

  private final RenameHistory history;
  private final TargetRenamer renamer;
  private final TargetResolver resolver;
  private final AppliedStateCache appliedState;
  private final Map<Long, Instant> firstSeen = new HashMap<>();
  private final Map<Long, Failure> failures = new HashMap<>();
  private final Set<TableId> released = new HashSet<>();
  private final Set<TableId> formerNames = new HashSet<>();

  /** Whether the last round may have finished a former name, whose rename then waits no longer. */
  private boolean underWay = true;

  public RenameFollower(
      RenameHistory history, TargetRenamer renamer, AppliedStateCache appliedState) {
    this.history = history;
    this.renamer = renamer;
    this.resolver = renamer.resolver();
    this.appliedState = appliedState;
  }

  public boolean arePending(Checkpoint checkpoint) {
    return !pending(checkpoint).isEmpty();
  }

  /** The view's, and those of the round's tables that must be read under their new names. */
  public List<TableHold> holds(View view, List<TableState> members) {
    return Stream.concat(
            view.holds.stream(),
            members.stream()
                .flatMap(table -> history.awaitedSnapshot(view.checkpoint, table).stream()))
        .toList();
  }

  /** The renames that are yet to be followed, oldest first. */
  private List<TableRename> pending(Checkpoint checkpoint) {
    List<TableRename> pending = new ArrayList<>();
    for (TableRename rename : history.renames(checkpoint)) {
      long from = appliedState.applied(rename.from()).watermark();
      TableSnapshot read = state(checkpoint, rename.to()).baseline();
      boolean needless =
          from == 0
              && read != null
              && read.startSeq() > rename.seq()
              && pending.stream().noneMatch(earlier -> earlier.to().equals(rename.from()));
      if (Math.max(from, appliedState.applied(rename.to()).watermark()) < rename.seq()
          && history.movesTable(rename)
          && !needless) {
        pending.add(rename);
      }
    }
    return pending;
  }

  /** Follows those that are ready. Null if the next round should wait for a moment. */
  public @Nullable View follow(Checkpoint captured, Occasion occasion) throws SQLException {
    List<TableRename> pending = pending(captured);
    pending.forEach(rename -> firstSeen.putIfAbsent(rename.seq(), occasion.now));
    Set<String> resumed = withOtherNames(occasion.resumed, pending);
    boolean acts = occasion.due || underWay;
    boolean pressing = false;
    List<TableRename> left = new ArrayList<>();
    Map<TableId, String> obstacles = new HashMap<>();
    for (TableRename rename : pending) {
      String obstacle = obstacles.getOrDefault(rename.from(), obstacles.get(rename.to()));
      if (acts && names(left).noneMatch(name -> involves(rename, name))) {
        boolean taken = isFormerNameTaken(rename, pending, captured);
        if (!taken && released.isEmpty() && mayBeHalfASwap(rename, occasion.now)) {
          return null;
        }
        obstacle = obstacle(rename, occasion, resumed.contains(rename.to().key()));
        if (obstacle == null && isUnfinished(rename, occasion)) {
          pressing = true;
        } else if (obstacle == null) {
          obstacle = attempt(rename, captured, taken, occasion.now);
          if (obstacle == null) {
            continue;
          }
        }
      }
      left.add(rename);
      if (obstacle != null) {
        obstacles.put(rename.from(), obstacle);
        obstacles.put(rename.to(), obstacle);
      }
    }
    return view(captured, left, obstacles, occasion, resumed, pressing);
  }

  /** Adds the names that renames tie to these, directly or through others. */
  private static Set<String> withOtherNames(Set<String> keys, List<TableRename> renames) {
    Set<String> all = new HashSet<>(keys);
    for (int known = 0; known != all.size(); ) {
      known = all.size();
      for (TableRename rename : renames) {
        List<String> both = List.of(rename.from().key(), rename.to().key());
        if (both.stream().anyMatch(all::contains)) {
          all.addAll(both);
        }
      }
    }
    return all;
  }

  public void finished(Round round) {
    released.clear();
    underWay =
        formerNames.stream().anyMatch(name -> round.has(name) || round.held().containsKey(name));
  }

  private boolean mayBeHalfASwap(TableRename rename, Instant now) {
    return now.isBefore(requireNonNull(firstSeen.get(rename.seq())).plus(SWAP_TIME));
  }

  /** By another table, and not by this one's return. */
  private static boolean isFormerNameTaken(
      TableRename rename, List<TableRename> pending, Checkpoint captured) {
    return pending.stream()
        .filter(later -> later.seq() > rename.seq() && involves(later, rename.from()))
        .findFirst()
        .map(later -> later.from().equals(rename.from()))
        .orElseGet(() -> !isVacant(rename, captured));
  }

  private static boolean isVacant(TableRename rename, Checkpoint checkpoint) {
    TableState name = state(checkpoint, rename.from());
    return name.phase() == CapturePhase.GONE && name.lastSeq() < rename.seq();
  }

  /** Whether rounds have more to apply under the former name. A gap there goes with the table. */
  private boolean isUnfinished(TableRename rename, Occasion occasion) {
    TableHold hold = appliedState.holds().get(rename.from());
    return !appliedState.applied(rename.from()).hasAllOf(rename.former())
        && occasion.canMove.test(rename.former())
        && (hold == null || !hold.endsOnlyWithSnapshot());
  }

  /** What a person has to do first; null if nothing. */
  private @Nullable String obstacle(TableRename rename, Occasion occasion, boolean isResumed) {
    String renamed = "%s was renamed to %s".formatted(rename.from(), rename.to());
    Optional<TableId> paused =
        names(List.of(rename)).filter(name -> occasion.paused.contains(name.key())).findFirst();
    TableHold hold = appliedState.holds().get(rename.from());
    Failure failure = failures.get(rename.seq());
    if (paused.isPresent()) {
      return "%s, which waits for `firn resume %s`."
          .formatted(renamed, ShellQuoting.quote(paused.get()));
    } else if (isResumed) {
      return null;
    } else if (isUnfinished(rename, occasion)) {
      return hold == null || hold.kind() == TableHold.Kind.PAUSE
          ? null
          : "%s, which waits for the changes under the former name: %s"
              .formatted(
                  renamed,
                  hold.reason()
                      .replace(
                          "resume " + ShellQuoting.quote(rename.from()),
                          "resume " + ShellQuoting.quote(rename.to())));
    } else if (failure != null) {
      return failure.isOver(occasion.now) ? null : failure.hold.reason();
    }
    return names(List.of(rename))
        .map(resolver::rule)
        .filter(rule -> rule.holdsOnSchemaChange())
        .findFirst()
        .map(
            rule ->
                "%s, and %s is hold. Run `firn resume %s` to follow the change."
                    .formatted(
                        renamed,
                        rule.settingName("on-schema-change"),
                        ShellQuoting.quote(rename.to())))
        .orElse(null);
  }

  /** Returns why it failed, or null. */
  private @Nullable String attempt(
      TableRename rename, Checkpoint captured, boolean nameIsTaken, Instant now)
      throws SQLException {
    TableState table = state(captured, rename.to());
    Failure last = failures.remove(rename.seq());
    TableHold hold;
    try {
      renamer.rename(rename, captured.epoch(), nameIsTaken);
      LOG.info("The warehouse has followed the rename of {} to {}", rename.from(), rename.to());
      history.lossOf(rename.from()).ifPresent(loss -> appliedState.postLoss(rename.to(), loss));
      released.add(rename.to());
      released.add(rename.from());
      return null;
    } catch (TargetMismatchException e) {
      hold = untilResumed(table, requireNonNull(e.getMessage()));
    } catch (ApplyStateStore.StateWriteException e) {
      throw e;
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      hold = TableHold.failed(table, e, last == null ? null : last.hold);
    }
    failures.put(rename.seq(), new Failure(hold, now));
    return hold.reason();
  }

  private View view(
      Checkpoint captured,
      List<TableRename> pending,
      Map<TableId, String> obstacles,
      Occasion occasion,
      Set<String> resumed,
      boolean pressing) {
    Map<TableId, TableState> ended = new HashMap<>();
    Set<TableId> waiting = new HashSet<>();
    for (TableRename rename : pending) {
      if (!waiting.contains(rename.from())
          && ended.putIfAbsent(rename.from(), rename.former()) == null
          && !isUnfinished(rename, occasion)) {
        waiting.add(rename.from());
      }
      if (!ended.containsKey(rename.to())) {
        waiting.add(rename.to());
      }
    }
    formerNames.clear();
    ended.keySet().stream().filter(name -> !waiting.contains(name)).forEach(formerNames::add);
    appliedState.showHoldsOf(
        ended.keySet().stream()
            .filter(name -> state(captured, name).phase() != CapturePhase.GONE)
            .toList());
    List<TableHold> holds = new ArrayList<>();
    obstacles.forEach(
        (name, reason) -> {
          TableHold shown = appliedState.holds().get(name);
          if (waiting.contains(name)
              && !occasion.paused.contains(name.key())
              && (shown == null || !shown.reason().equals(reason))) {
            holds.add(untilResumed(state(captured, name), reason));
          }
        });
    // A round would bring back a vacant name's placeholder.
    history.renames(captured).stream()
        .filter(rename -> history.movesTable(rename) && isVacant(rename, captured))
        .filter(rename -> appliedState.applied(rename.from()).watermark() >= rename.seq())
        .forEach(rename -> waiting.add(rename.from()));
    return new View(
        ended.isEmpty() ? captured : with(captured, ended),
        waiting,
        holds,
        resumed,
        Set.copyOf(released),
        pressing || !holds.isEmpty() || !released.isEmpty());
  }

  private static TableHold untilResumed(TableState table, String reason) {
    return TableHold.forConsent(TableHold.Kind.FAULT, table, List.of(), reason);
  }

  private static Checkpoint with(Checkpoint checkpoint, Map<TableId, TableState> others) {
    Map<TableId, TableState> tables = new TreeMap<>(checkpoint.tables());
    tables.putAll(others);
    return new Checkpoint(
        checkpoint.epoch(),
        checkpoint.seq(),
        checkpoint.sourceTime(),
        checkpoint.urgentSeq(),
        checkpoint.answers(),
        tables);
  }

  private static TableState state(Checkpoint checkpoint, TableId table) {
    return requireNonNull(checkpoint.tables().get(table));
  }

  private static boolean involves(TableRename rename, TableId name) {
    return rename.from().equals(name) || rename.to().equals(name);
  }

  private static Stream<TableId> names(List<TableRename> renames) {
    return renames.stream().flatMap(rename -> Stream.of(rename.from(), rename.to()));
  }
}
