package dev.firn.apply.live;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.GovernanceMarks;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.BulkChange.Outline;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.kind.LiveView;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.merge.LiveQuery;
import dev.firn.warehouse.merge.LiveSource;
import dev.firn.warehouse.policy.TablePolicies;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the live views' definitions in step with their tables. Rounds call it for what needs a
 * warehouse or cannot wait, and another thread does the rest. The lock is held for one table at a
 * time.
 */
public final class LiveViewWriter {
  private static final Logger LOG = LoggerFactory.getLogger(LiveViewWriter.class);

  private final ApplySession session;
  private final CaptureState capture;
  private final ControlTopic controlTopic;
  private final TargetResolver resolver;
  private final ApplyStateStore store;
  private final AppliedStateCache appliedState;
  private final ApplyStateTable state;

  /** The tables that this process has tried, so that a restart tries those with a problem again. */
  private final Set<TableId> tried = ConcurrentHashMap.newKeySet();

  /** Those that the present round has read. */
  private final Map<String, String> schemaTags = new HashMap<>();

  private volatile @Nullable String problem;

  /**
   * @param session the one on which rounds run
   */
  public LiveViewWriter(
      ApplySession session,
      CaptureState capture,
      ControlTopic controlTopic,
      TargetResolver resolver,
      ApplyStateStore store,
      AppliedStateCache appliedState) {
    this.capture = capture;
    this.session = session;
    this.controlTopic = controlTopic;
    this.resolver = resolver;
    this.store = store;
    this.appliedState = appliedState;
    this.state = resolver.stateTable();
  }

  /** A view of a table that new settings may convert must fail, rather than show a mixture. */
  public synchronized void beforeRound(Round round) throws SQLException {
    if (round.moving().isEmpty()) {
      return;
    }
    Map<String, LiveViewState> known = controlTopic.read(ControlEntry.LIVE_VIEWS);
    for (TableId id : round.moving().keySet()) {
      LiveViewState view = known.get(id.key());
      if (view != null && !view.settings().isEmpty() && appliedState.hasNewSettings(id)) {
        suspend(id, view);
      }
    }
  }

  /**
   * A view that has stood in for a new column must read the table's before the MERGE fills it. One
   * that could take one renamed column for another must fail.
   */
  public void afterDdl(Round round) throws SQLException {
    if (resolver.hasLiveViews()
        && !round.plans().values().stream().allMatch(MergePlan::keepsLayout)) {
      for (TableId id : round.checkpoint().tables().keySet()) {
        afterDdl(round, id);
      }
    }
  }

  private synchronized void afterDdl(Round round, TableId id) throws SQLException {
    LiveViewState view = controlTopic.get(ControlEntry.LIVE_VIEWS, id.key());
    if (view == null) {
      return;
    }
    boolean isAltered = false;
    for (LiveSource source : view.sources()) {
      MergePlan plan = round.plans().get(source.table());
      if (plan != null && !plan.keepsLayout()) {
        if (source.layout().hasOtherNamesThan(plan.evolution().prepared())) {
          suspend(id, view);
          return;
        }
        isAltered = true;
      }
    }
    if (isAltered) {
      rewrite(session, id, view);
    }
  }

  private void suspend(TableId id, LiveViewState view) throws SQLException {
    controlTopic.post(ControlEntry.LIVE_VIEWS, id.key(), view.withdrawn());
    session.execute(LiveView.drop(resolver.innerLiveView(id)));
  }

  /**
   * Makes, replaces or drops the views that the round has left out of date.
   *
   * @param wasProtected whether the round has found a policy on a table that it merged, or its log
   */
  public void afterRound(Round round, Predicate<MergePlan> wasProtected) throws SQLException {
    Map<String, LiveViewState> known = controlTopic.read(ControlEntry.LIVE_VIEWS);
    Map<TableId, AppliedTable> moved = new HashMap<>();
    schemaTags.clear();
    for (TableState table : round.checkpoint().tables().values()) {
      TableId id = table.table();
      LiveViewState view = known.get(id.key());
      if (view == null && !resolver.rule(id).live()) {
        continue;
      }
      AppliedTable applied = appliedState.after(round, table, appliedState.applied(id));
      if (!resolver.rule(id).live()) {
        drop(id, Objects.requireNonNull(view));
      } else if (view == null || !isCurrent(round, table, view, applied)) {
        MergePlan plan = round.plans().get(id);
        if (view != null && plan != null && followsAsItIs(plan, view) && !wasProtected.test(plan)) {
          moved.put(id, applied);
        } else if (applied.watermark() > 0 || applied.held() != null) {
          update(table, applied);
        }
      }
    }
    advance(moved);
    if (!known.isEmpty() || !tried.isEmpty()) {
      problem =
          controlTopic.read(ControlEntry.LIVE_VIEWS).values().stream()
              .map(LiveViewState::problem)
              .filter(Objects::nonNull)
              .findFirst()
              .orElse(null);
    }
  }

  private boolean isCurrent(
      Round round, TableState table, LiveViewState view, AppliedTable applied) {
    TableId id = table.table();
    return !round.has(id)
        && view.watermark() == applied.watermark()
        && view.settings().equals(resolver.liveFingerprint(id))
        && !(view.showsLanded() && (applied.held() != null || table.phase() == CapturePhase.GONE))
        && (view.problem() == null || (tried.contains(id) && !round.schedule().urgent()));
  }

  /** Whether the round has only merged changes that the view was showing. */
  private boolean followsAsItIs(MergePlan plan, LiveViewState view) {
    return plan.keepsLayout()
        && plan.table().phase() != CapturePhase.GONE
        && view.showsLanded()
        && view.problem() == null
        && view.watermark() == plan.start().watermark()
        && view.target().equals(plan.target().parts())
        && view.settings().equals(resolver.liveFingerprint(plan.id()));
  }

  private synchronized void advance(Map<TableId, AppliedTable> moved) {
    if (moved.isEmpty()) {
      return;
    }
    Map<String, LiveViewState> known = controlTopic.read(ControlEntry.LIVE_VIEWS);
    Map<String, LiveViewState> next = new HashMap<>();
    moved.forEach(
        (id, applied) -> {
          // Read again, since a policy may have been noticed since the round looked.
          LiveViewState view = Objects.requireNonNull(known.get(id.key()));
          next.put(id.key(), view.advancedTo(applied.watermark(), applied.records()));
        });
    controlTopic.post(ControlEntry.LIVE_VIEWS, next);
  }

  private synchronized void update(TableState table, AppliedTable applied) throws SQLException {
    TableId id = table.table();
    LiveViewState before = controlTopic.get(ControlEntry.LIVE_VIEWS, id.key());
    tried.add(id);
    LiveViewState after;
    try {
      after = write(table, before, applied);
    } catch (SQLException | TargetMismatchException e) {
      String cause = String.valueOf(e.getMessage());
      if (e instanceof SQLException failure) {
        StatementFailures.rethrowUnlessOfStatement(failure);
        cause =
            SnowflakeFault.quote(failure)
                + ". Firn's role must be allowed to create its schema, or views in it.";
      }
      String said = "The live view of %s cannot be made: %s".formatted(id, cause);
      if (before == null || !said.equals(before.problem())) {
        LOG.warn("{}", said);
      }
      if (before != null
          && !before.view().isEmpty()
          && !before.target().isEmpty()
          && !resolver.isShard(id)) {
        showOnlyTheTable(session, id, before);
      }
      after = stateOf(id, nameOf(before), applied, null, said);
    }
    controlTopic.post(ControlEntry.LIVE_VIEWS, id.key(), after);
  }

  private LiveViewState write(
      TableState table, @Nullable LiveViewState before, AppliedTable applied) throws SQLException {
    TableId id = table.table();
    QualifiedName target =
        applied.watermark() == 0 || applied.target().isEmpty()
            ? null
            : QualifiedName.of(applied.target());
    List<String> columns = target == null ? List.of() : TableColumn.names(target.describe(session));
    // A table that was renamed away keeps its view, and so its grants, for whoever takes the name.
    if (target == null || columns.isEmpty() || target.equals(resolver.placeholder(id))) {
      session.execute(LiveView.drop(resolver.innerLiveView(id)));
      return stateOf(id, nameOf(before), applied, null, null);
    }
    LiveView view = resolver.liveView(id, target);
    LiveViewState after = stateOf(id, view.name().parts(), applied, null, null);
    if (applied.held() == null && table.phase() != CapturePhase.GONE) {
      if (!resolver.kind(id).storesRows()) {
        after = stateOf(id, after.view(), applied, "", null);
      } else if (resolver.isMerged(id) && !resolver.isShard(id)) {
        after = layingChangesOver(id, target, applied, before, after);
      }
    }
    if (after.own() != null) {
      after = after.reading(sourcesToWrite(id, after));
      LiveQuery query = query(session, after.sources());
      columns = query.columns();
      session.execute(LiveView.createInner(view.inner(), query.sql()));
    } else if (after.showsLanded()) {
      session.execute(state.create());
      session.execute(LiveView.createInner(view.inner(), LiveQuery.ofLog(target, columns, state)));
    } else if (!resolver.isShard(id)) {
      session.execute(LiveView.createInner(view.inner(), LiveQuery.of(target, columns)));
    }
    new OuterViews(session, resolver.database()).write(view, columns);
    if (before != null && !before.view().equals(view.name().parts())) {
      dropOuter(id, before);
    }
    return after;
  }

  private static List<String> nameOf(@Nullable LiveViewState view) {
    return view == null ? List.of() : view.view();
  }

  /** Gives back {@code onlyTheTable} where there is a policy, or a round's DDL is not done with. */
  private LiveViewState layingChangesOver(
      TableId id,
      QualifiedName target,
      AppliedTable applied,
      @Nullable LiveViewState before,
      LiveViewState onlyTheTable)
      throws SQLException {
    // Before the policies are listed, so that a tag which is set in between counts as new.
    GovernanceMarks marks =
        GovernanceMarks.withInherited(session, List.of(target), schemaTags).get(target);
    if (!store.isLoaded()) {
      store.load();
    }
    session.execute(resolver.log(id).createTable());
    TableWatermark stored = store.watermarkOf(id);
    TableLayout layout = stored.layout();
    if (layout == null
        || !stored.settled()
        || layout.version() > stored.watermark()
        || TablePolicies.onTable(target, session).exist()
        || TablePolicies.onTable(resolver.logTable(id), session).exist()) {
      return onlyTheTable;
    }
    // The views may be further than the round, and must not go back.
    List<LiveSource> sources = new ArrayList<>(before == null ? List.of() : before.sources());
    Set<Outline> followed =
        sources.isEmpty() ? Set.of() : sources.remove(sources.size() - 1).bulkChanges();
    sources.add(new LiveSource(id, layout, stored.watermark(), followed));
    String tags = marks == null ? GovernanceMarks.UNKNOWN_TAGS : marks.tags();
    return stateOf(id, onlyTheTable.view(), applied, tags, null).reading(sources);
  }

  /**
   * First posts that the view follows no bulk change. So no checkpoint is streamed for one that the
   * old query had, and that comes too late for the new one.
   */
  private List<LiveSource> sourcesToWrite(TableId id, LiveViewState view) {
    LiveViewState posted = controlTopic.get(ControlEntry.LIVE_VIEWS, id.key());
    LiveSource own = posted == null ? null : posted.own();
    if (posted != null && own != null && !own.bulkChanges().isEmpty()) {
      controlTopic.post(
          ControlEntry.LIVE_VIEWS, id.key(), posted.reading(List.of(own.with(Set.of()))));
    }
    return planner().plan(id, view);
  }

  private LiveSourcePlanner planner() {
    return new LiveSourcePlanner(
        capture, resolver, capture.tableStates(), controlTopic.read(ControlEntry.LIVE_VIEWS));
  }

  private LiveQuery query(ApplySession on, List<LiveSource> sources) throws SQLException {
    List<LiveQuery.Input> inputs = new ArrayList<>();
    for (LiveSource source : sources) {
      List<String> columns = TableColumn.names(source.layout().target().describe(on));
      inputs.add(new LiveQuery.Input(source, resolver.logTable(source.table()), columns));
    }
    return new LiveQuery(inputs, state);
  }

  private synchronized void drop(TableId id, LiveViewState view) throws SQLException {
    try {
      session.execute(LiveView.drop(resolver.innerLiveView(id)));
      dropOuter(id, view);
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      LOG.warn("The live view of {} could not be dropped: {}", id, SnowflakeFault.quote(e));
    }
    controlTopic.remove(ControlEntry.LIVE_VIEWS, id.key());
  }

  /** Unless it has become another table's, or is one that shards share. */
  private void dropOuter(TableId id, LiveViewState view) throws SQLException {
    boolean isShared =
        resolver.isShard(id)
            || controlTopic.read(ControlEntry.LIVE_VIEWS).entrySet().stream()
                .anyMatch(
                    other ->
                        !other.getKey().equals(id.key())
                            && other.getValue().view().equals(view.view()));
    if (!view.view().isEmpty() && !isShared) {
      new OuterViews(session, resolver.database()).drop(QualifiedName.of(view.view()));
    }
  }

  /** Fits the views to what capture has had since their tables' watermarks. Needs no warehouse. */
  public void refit(ApplySession own) throws SQLException {
    if (resolver.hasLiveViews()) {
      LiveSourcePlanner planner = planner();
      for (TableId id : planner.tables().keySet()) {
        LiveViewState view = planner.views().get(id.key());
        if (view != null
            && view.own() != null
            && view.settings().equals(resolver.liveFingerprint(id))
            && !planner.plan(id, view).equals(view.sources())) {
          refit(own, id, view);
        }
      }
    }
  }

  private synchronized void refit(ApplySession own, TableId id, LiveViewState view)
      throws SQLException {
    if (view.equals(controlTopic.get(ControlEntry.LIVE_VIEWS, id.key()))) {
      rewrite(own, id, view);
    }
  }

  private void rewrite(ApplySession on, TableId id, LiveViewState view) throws SQLException {
    LiveViewState next = view.reading(sourcesToWrite(id, view));
    LiveView names = resolver.liveView(id, QualifiedName.of(view.target()));
    try {
      LiveQuery query = query(on, next.sources());
      on.execute(LiveView.createInner(names.inner(), query.sql()));
      if (!Objects.requireNonNull(next.own())
          .layout()
          .equals(Objects.requireNonNull(view.own()).layout())) {
        new OuterViews(on, resolver.database()).write(names, query.columns());
      }
      controlTopic.post(ControlEntry.LIVE_VIEWS, id.key(), next);
    } catch (SQLException | TargetMismatchException e) {
      if (e instanceof SQLException failure) {
        StatementFailures.rethrowUnlessOfStatement(failure);
      }
      // Its table is being altered, say. The next round makes it again, or tells what is wrong.
      showOnlyTheTable(on, id, view.withdrawn());
    }
  }

  synchronized void withdraw(String key) {
    LiveViewState view = controlTopic.get(ControlEntry.LIVE_VIEWS, key);
    if (view != null) {
      controlTopic.post(ControlEntry.LIVE_VIEWS, key, view.withdrawn());
    }
  }

  /** A new tag may bring a policy, so the view shows only the table until a round has looked. */
  synchronized void protect(ApplySession own, TableId id, GovernanceMarks marks)
      throws SQLException {
    LiveViewState view = controlTopic.get(ControlEntry.LIVE_VIEWS, id.key());
    if (view == null || !view.showsLanded()) {
      return;
    }
    if (marks.hasPolicy()) {
      LOG.info("{} has a policy, so its live view now shows only the table", id);
      // The outer view may have a column that the table does not have yet.
      LiveSource source = view.own();
      boolean isAhead = source != null && source.layout().version() > view.watermark();
      showOnlyTheTable(own, id, isAhead ? view.withdrawn() : view);
    } else if (!marks.tags().equals(view.tags())) {
      showOnlyTheTable(own, id, view.withdrawn());
    }
  }

  private void showOnlyTheTable(ApplySession on, TableId id, LiveViewState view)
      throws SQLException {
    QualifiedName target = QualifiedName.of(view.target());
    QualifiedName inner = resolver.innerLiveView(id);
    List<String> columns = TableColumn.names(target.describe(on));
    on.execute(
        columns.isEmpty()
            ? LiveView.drop(inner)
            : LiveView.createInner(inner, LiveQuery.of(target, columns)));
    controlTopic.post(ControlEntry.LIVE_VIEWS, id.key(), view.showingOnlyTheTable());
  }

  /**
   * @param tags null for a view that shows only the table
   */
  private LiveViewState stateOf(
      TableId id,
      List<String> view,
      AppliedTable applied,
      @Nullable String tags,
      @Nullable String fault) {
    return new LiveViewState(
        view,
        applied.target(),
        resolver.liveFingerprint(id),
        applied.watermark(),
        applied.records(),
        tags != null,
        Objects.requireNonNullElse(tags, ""),
        List.of(),
        fault);
  }

  /** Why some table has no live view, with the fix. */
  public @Nullable String problem() {
    return problem;
  }
}
