package dev.firn.apply.live;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.GovernanceMarks;
import dev.firn.apply.state.SnowflakeCatalog;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.LiveView;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.merge.LiveQuery;
import dev.firn.warehouse.policy.TablePolicies;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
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

  private static final Duration CHECKPOINT_RETENTION = Duration.ofHours(6);

  private final ApplySession session;
  private final ControlTopic controlTopic;
  private final TargetResolver resolver;
  private final ApplyStateStore store;
  private final AppliedStateCache appliedState;
  private final ApplyStateTable state;

  /** The layouts and watermarks of the tables whose views are right, but read more than needed. */
  private final Map<TableId, TableWatermark> toNarrow = new ConcurrentHashMap<>();

  /** The tables that this process has tried, so that a restart tries those with a problem again. */
  private final Set<TableId> tried = ConcurrentHashMap.newKeySet();

  private Instant purgedAt;
  private volatile @Nullable String problem;

  /**
   * @param session the one on which rounds run
   */
  public LiveViewWriter(
      ApplySession session,
      ControlTopic controlTopic,
      TargetResolver resolver,
      ApplyStateStore store,
      AppliedStateCache appliedState,
      Instant now) {
    this.session = session;
    this.controlTopic = controlTopic;
    this.resolver = resolver;
    this.store = store;
    this.appliedState = appliedState;
    this.state = resolver.stateTable();
    this.purgedAt = now.minus(CHECKPOINT_RETENTION).plus(Duration.ofMinutes(10));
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
        controlTopic.post(ControlEntry.LIVE_VIEWS, id.key(), view.withdrawn());
        session.execute(LiveView.drop(resolver.innerLiveView(id)));
      }
    }
  }

  /**
   * Makes, replaces or drops the views that the round has left out of date.
   *
   * @param wasProtected whether the round has found a policy on a table that it merged, or its log
   */
  public void afterRound(Round round, Predicate<MergePlan> wasProtected, Instant now)
      throws SQLException {
    Map<String, LiveViewState> known = controlTopic.read(ControlEntry.LIVE_VIEWS);
    Map<TableId, AppliedTable> moved = new HashMap<>();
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
          update(table, view, applied);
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
    if (!round.plans().isEmpty() && now.isAfter(purgedAt.plus(CHECKPOINT_RETENTION))) {
      purgedAt = now;
      purgeCheckpoints(now);
    }
  }

  private void purgeCheckpoints(Instant now) throws SQLException {
    try {
      session.execute(state.checkpoints().purge(now.minus(CHECKPOINT_RETENTION)));
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      LOG.warn("The landed checkpoints could not be purged: {}", SnowflakeFault.quote(e));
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
          toNarrow.put(id, store.watermarkOf(id));
        });
    controlTopic.post(ControlEntry.LIVE_VIEWS, next);
  }

  private synchronized void update(
      TableState table, @Nullable LiveViewState before, AppliedTable applied) throws SQLException {
    TableId id = table.table();
    toNarrow.remove(id);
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
      if (before != null && before.showsLanded()) {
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
    // Before the policies are listed, so that a tag which is set in between counts as new.
    String tags = resolver.isMerged(id) ? GovernanceMarks.of(session, target).tags() : "";
    String query =
        applied.held() != null || table.phase() == CapturePhase.GONE
            ? null
            : landedQuery(id, target, columns);
    if (!resolver.isShard(id)) {
      session.execute(
          LiveView.createInner(
              view.inner(), query == null ? LiveQuery.of(target, columns) : query));
    }
    writeOuter(view, columns);
    if (before != null && !before.view().equals(view.name().parts())) {
      dropOuter(id, before);
    }
    return stateOf(id, view.name().parts(), applied, query == null ? null : tags, null);
  }

  private static List<String> nameOf(@Nullable LiveViewState view) {
    return view == null ? List.of() : view.view();
  }

  /** Null for a table whose view must show only the table. */
  private @Nullable String landedQuery(TableId id, QualifiedName target, List<String> columns)
      throws SQLException {
    if (!resolver.kind(id).storesRows()) {
      session.execute(state.create());
      return LiveQuery.ofLog(target, columns, state);
    } else if (!resolver.isMerged(id) || resolver.isShard(id)) {
      return null;
    }
    if (!store.isLoaded()) {
      store.load();
    }
    ChangeLog log = resolver.log(id);
    session.execute(log.createTable());
    TableWatermark stored = store.watermarkOf(id);
    return stored.layout() == null
            || !stored.settled()
            || TablePolicies.onTable(target, session).exist()
            || TablePolicies.onTable(resolver.logTable(id), session).exist()
        ? null
        : mergedQuery(id, stored, columns);
  }

  private String mergedQuery(TableId id, TableWatermark stored, List<String> columns) {
    TableLayout layout = Objects.requireNonNull(stored.layout());
    return new LiveQuery(id, layout, resolver.logTable(id), state, stored.watermark(), columns)
        .sql();
  }

  private void writeOuter(LiveView view, List<String> columns) throws SQLException {
    QualifiedName name = view.name();
    String comment = session.catalog().viewComment(name).orElse(null);
    if (comment == null ? !name.describe(session).isEmpty() : !mayReplace(view, comment)) {
      throw new TargetMismatchException(
          name + " is taken. Drop or rename it, or choose another apply.live-name.");
    } else if (view.comment(columns).equals(comment)) {
      return;
    }
    if (comment != null) {
      TablePolicies policies = TablePolicies.onView(name, session);
      if (policies.exist() && !policies.areInherited(session)) {
        throw new TargetMismatchException(
            "%s must be replaced, and would lose %s. Drop it, and put policies on the table or on a view of your own."
                .formatted(name, policies.describe(session)));
      }
    }
    session.ensureSchemaOf(name, resolver.database());
    session.execute(view.create(columns, comment != null));
  }

  /** A template can give one name to the views of two tables, which must not take it in turns. */
  private boolean mayReplace(LiveView view, String comment) throws SQLException {
    if (!LiveView.mayReplace(comment)) {
      return false;
    }
    QualifiedName table = LiveView.tableOf(comment).orElse(view.table());
    return table.equals(view.table()) || table.describe(session).isEmpty();
  }

  private synchronized void drop(TableId id, LiveViewState view) throws SQLException {
    toNarrow.remove(id);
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
      QualifiedName name = QualifiedName.of(view.view());
      if (session.catalog().viewComment(name).filter(LiveView::mayReplace).isPresent()) {
        session.execute(LiveView.drop(name));
      }
    }
  }

  /** Has the views read only what follows their tables' new watermarks. Needs no warehouse. */
  public void narrow(ApplySession own) throws SQLException {
    for (TableId id : List.copyOf(toNarrow.keySet())) {
      narrow(own, id);
    }
  }

  private synchronized void narrow(ApplySession own, TableId id) throws SQLException {
    TableWatermark stored = toNarrow.get(id);
    LiveViewState view = controlTopic.get(ControlEntry.LIVE_VIEWS, id.key());
    // Another process may have had the source since.
    if (stored != null
        && view != null
        && view.showsLanded()
        && view.watermark() == stored.watermark()) {
      QualifiedName inner = resolver.innerLiveView(id);
      try {
        List<String> columns = TableColumn.names(inner.describe(own));
        own.execute(LiveView.createInner(inner, mergedQuery(id, stored, columns)));
      } catch (SQLException e) {
        StatementFailures.rethrowUnlessOfStatement(e);
        // Its table is being altered, or the view was dropped. The next round makes it again.
        showOnlyTheTable(own, id, view.withdrawn());
      }
    }
    toNarrow.remove(id);
  }

  /**
   * Finds the policies that are part of a table's definition, which needs no warehouse. A new tag
   * may bring one too, so its view shows only the table until the next round has looked.
   */
  public void lookForPolicies(ApplySession own, Collection<TableId> tables) throws SQLException {
    Map<String, LiveViewState> known = controlTopic.read(ControlEntry.LIVE_VIEWS);
    Map<TableId, QualifiedName> targets = new HashMap<>();
    for (TableId id : tables) {
      LiveViewState view = known.get(id.key());
      if (view != null && view.showsLanded() && resolver.isMerged(id)) {
        targets.put(id, QualifiedName.of(view.target()));
      }
    }
    Map<QualifiedName, GovernanceMarks> found =
        GovernanceMarks.of(own, List.copyOf(targets.values()));
    for (Map.Entry<TableId, QualifiedName> target : targets.entrySet()) {
      GovernanceMarks marks = found.get(target.getValue());
      if (marks != null && (marks.hasPolicy() || !marks.tags().isEmpty())) {
        protect(own, target.getKey(), marks);
      }
    }
  }

  /** Has the next round make the views again that someone has dropped. Needs no warehouse. */
  public void lookForDroppedViews(ApplySessionPool own, Collection<TableState> tables)
      throws SQLException {
    Map<String, LiveViewState> known = controlTopic.read(ControlEntry.LIVE_VIEWS);
    Map<String, QualifiedName> names = new HashMap<>();
    for (TableState table : tables) {
      LiveViewState view = known.get(table.table().key());
      if (view != null
          && !view.view().isEmpty()
          && view.problem() == null
          && table.phase() != CapturePhase.GONE) {
        names.put(table.table().key(), QualifiedName.of(view.view()));
      }
    }
    if (!names.isEmpty()) {
      names.values().retainAll(SnowflakeCatalog.unlisted(own, "VIEWS", names.values(), false));
      names.keySet().forEach(this::withdraw);
    }
  }

  private synchronized void withdraw(String key) {
    LiveViewState view = controlTopic.get(ControlEntry.LIVE_VIEWS, key);
    if (view != null) {
      controlTopic.post(ControlEntry.LIVE_VIEWS, key, view.withdrawn());
    }
  }

  private synchronized void protect(ApplySession own, TableId id, GovernanceMarks marks)
      throws SQLException {
    LiveViewState view = controlTopic.get(ControlEntry.LIVE_VIEWS, id.key());
    if (view == null || !view.showsLanded()) {
      return;
    }
    if (marks.hasPolicy()) {
      LOG.info("{} has a policy, so its live view now shows only the table", id);
      showOnlyTheTable(own, id, view);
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
        fault);
  }

  /** Why some table has no live view, with the fix. */
  public @Nullable String problem() {
    return problem;
  }
}
