package dev.firn.apply.storage;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.TableComments;
import dev.firn.buffer.control.TableComments.Applied;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.layout.CommentDdl;
import java.sql.SQLException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies the source's comments to the tables and their live views, without a warehouse. A comment
 * that Snowflake refuses holds no table.
 */
public final class CommentWriter {
  private static final Logger LOG = LoggerFactory.getLogger(CommentWriter.class);

  /** The others wait for the next round, so that none is long delayed. */
  private static final int TABLES_PER_ROUND = 200;

  /**
   * @param columns the comments by the warehouse's names
   */
  private record Wanted(
      TableId id,
      QualifiedName target,
      List<String> liveView,
      String table,
      Map<String, String> columns) {
    Set<String> digests() {
      return CommentDdl.digests(table, columns);
    }
  }

  private record Due(Wanted wanted, String fingerprint, Set<String> written) {}

  private final ApplySessionPool sessions;
  private final TargetResolver resolver;
  private final AppliedStateCache appliedState;
  private final ControlTopic controlTopic;

  /** The tables whose target or live view may have been made again, and so lost its comments. */
  private final Set<TableId> remade = new HashSet<>();

  public CommentWriter(
      ApplySessionPool sessions,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      ControlTopic controlTopic) {
    this.sessions = sessions;
    this.resolver = resolver;
    this.appliedState = appliedState;
    this.controlTopic = controlTopic;
  }

  /** Before the round's live views are written. */
  public void noteRemade(Round round) {
    Map<String, LiveViewState> views = controlTopic.read(ControlEntry.LIVE_VIEWS);
    for (TableId id : round.checkpoint().tables().keySet()) {
      MergePlan plan = round.plans().get(id);
      LiveViewState view = views.get(id.key());
      if ((plan != null && !plan.keepsLayout())
          || (round.has(id) && appliedState.needsInspection(round, id))
          || (view != null && view.settings().isEmpty())) {
        remade.add(id);
      }
    }
  }

  /** After all of the round's other DDL. */
  public void write(Round round) throws SQLException {
    List<Due> due = due(round);
    Map<String, Applied> done = new ConcurrentHashMap<>();
    // Ahead of the statements, so that none of Firn's comments passes for a user's after a crash.
    due.forEach(each -> done.put(each.wanted.id.key(), new Applied("", each.written, null)));
    controlTopic.post(ControlEntry.APPLIED_COMMENTS, done);
    sessions.spread(
        due,
        each -> each.wanted.target,
        (session, each) -> done.put(each.wanted.id.key(), write(session, each)));
    controlTopic.post(ControlEntry.APPLIED_COMMENTS, done);
    due.forEach(each -> remade.remove(each.wanted.id));
  }

  private List<Due> due(Round round) {
    Map<String, TableComments> posted = controlTopic.read(ControlEntry.COMMENTS);
    Map<String, Applied> before = controlTopic.read(ControlEntry.APPLIED_COMMENTS);
    Map<String, LiveViewState> views = controlTopic.read(ControlEntry.LIVE_VIEWS);
    // A table that is new here may be a renamed one, with the comments of its former name.
    Set<String> ofGone = new HashSet<>();
    for (TableState table : round.checkpoint().tables().values()) {
      Applied last = before.get(table.table().key());
      if (last != null && table.phase() == CapturePhase.GONE) {
        ofGone.addAll(last.written());
      }
    }
    List<Due> due = new ArrayList<>();
    for (TableState table : round.checkpoint().tables().values()) {
      String key = table.table().key();
      TableComments comments = posted.get(key);
      Applied last = before.get(key);
      boolean mayBeRenamed = last == null && remade.contains(table.table());
      Set<String> written = last != null ? last.written() : mayBeRenamed ? ofGone : Set.of();
      if (comments == null && written.isEmpty()) {
        remade.remove(table.table());
        continue;
      }
      Wanted wanted =
          due.size() < TABLES_PER_ROUND ? wanted(round, table, comments, views.get(key)) : null;
      if (wanted != null) {
        String fingerprint = fingerprint(round, table, wanted, last);
        if (last == null || !last.fingerprint().equals(fingerprint) || remade.contains(wanted.id)) {
          Set<String> all = wanted.digests();
          all.addAll(written);
          due.add(new Due(wanted, fingerprint, all));
        }
      }
    }
    return due;
  }

  /** Null until the table and its comments have both reached its schema. */
  private @Nullable Wanted wanted(
      Round round,
      TableState table,
      @Nullable TableComments comments,
      @Nullable LiveViewState view) {
    AppliedTable applied = appliedState.after(round, table, appliedState.applied(table.table()));
    if (table.phase() == CapturePhase.GONE
        || applied.held() != null
        || applied.watermark() < Math.max(1, table.schemaVersion())
        || (comments != null && comments.schemaVersion() != table.schemaVersion())) {
      return null;
    }
    Map<String, String> columns = new TreeMap<>();
    if (comments != null) {
      applied
          .columns()
          .forEach(
              (source, name) ->
                  columns.compute(name, (same, none) -> comments.columns().get(source)));
    }
    return new Wanted(
        table.table(),
        QualifiedName.of(applied.target()),
        view == null || view.problem() != null ? List.of() : view.view(),
        comments == null ? "" : comments.table(),
        columns);
  }

  /**
   * With all that replaces a view or a dynamic table. Since a restart forgets {@link #remade},
   * those are also looked at daily, as is a table that refused. Other tables cost nothing until
   * they change.
   */
  private String fingerprint(Round round, TableState table, Wanted wanted, @Nullable Applied last) {
    boolean daily =
        !resolver.isMerged(wanted.id)
            || !wanted.liveView.isEmpty()
            || (last != null && last.refusal() != null);
    return CommentDdl.digest(
        List.of(
                wanted,
                table.schemaVersion(),
                round.baselineSeq(table),
                resolver.isMerged(wanted.id) ? "" : appliedState.longColumns(wanted.id, 0),
                daily ? round.schedule().begun().truncatedTo(ChronoUnit.DAYS) : "")
            .toString());
  }

  private Applied write(ApplySession session, Due due) throws SQLException {
    Wanted wanted = due.wanted;
    try {
      write(
          session,
          new CommentDdl(resolver.kind(wanted.id).keywords(), wanted.target, due.written),
          wanted);
      if (!wanted.liveView.isEmpty()) {
        write(
            session,
            new CommentDdl("VIEW", QualifiedName.of(wanted.liveView), due.written),
            wanted);
      }
      return new Applied(due.fingerprint, wanted.digests(), null);
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      String refusal =
          "Snowflake refused the comments of %s: %s. Firn tries again tomorrow, unless you set %s = ignore."
              .formatted(
                  wanted.id,
                  SnowflakeFault.quote(e),
                  resolver.rule(wanted.id).settingName("comments"));
      LOG.warn("{}", refusal);
      return new Applied(due.fingerprint, due.written, refusal);
    }
  }

  private static void write(ApplySession session, CommentDdl ddl, Wanted wanted)
      throws SQLException {
    Optional<String> present = session.catalog().comment(ddl.kind(), ddl.name());
    if (present.isPresent()) {
      session.execute(ddl.ofObject(present.get(), wanted.table));
      session.execute(ddl.ofColumns(ddl.name().describe(session), wanted.columns));
    }
  }
}
