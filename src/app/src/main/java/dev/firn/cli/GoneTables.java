package dev.firn.cli;

import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.TableWatermark;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.DeadLettersByTable;
import dev.firn.buffer.KafkaTeardown;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.RewindRequest;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.RenameNotes;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.change.rename.TableRename;
import dev.firn.change.rename.TableTakeover;
import dev.firn.kamelet.GroupOffsetBackup;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.kind.ApplyTask;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.wiring.Pipeline;
import java.sql.SQLException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What Firn still keeps for the tables that a source no longer has. Capture's entry and apply's
 * watermark stay, so that a table which comes back goes on with its counts and its hidden columns.
 */
final class GoneTables implements AutoCloseable {
  /** The topic, and those of a table's objects in Snowflake, that may go. */
  private record Leftovers(TableState table, boolean topic, List<String> drops) {}

  private final Pipeline pipeline;
  private final SourceBuffer buffer;
  private final TargetResolver resolver;
  private final ApplySessionPool sessions;
  private final List<Leftovers> leftovers = new ArrayList<>();

  /** What {@link #remove} removes. */
  final List<String> removed = new ArrayList<>();

  /** What stays, each with the reason. */
  final List<String> left = new ArrayList<>();

  GoneTables(Pipeline pipeline, String source) {
    this.pipeline = pipeline;
    this.buffer = pipeline.buffer(source);
    this.resolver =
        new TargetResolver(pipeline.settings(), source, pipeline.snowflake().account().database());
    this.sessions =
        new ApplySessionPool(
            () -> pipeline.snowflake().connect("teardown"), InstantSource.system());
  }

  /** Looks, and wakes no warehouse. */
  void find() throws SQLException {
    Collection<TableState> all = buffer.state().tableStates().values();
    List<TableState> gone =
        all.stream().filter(table -> table.phase() == CapturePhase.GONE).toList();
    Map<TableId, String> needed = needed(all, gone);
    Set<String> topics = buffer.topicIds(gone.stream().map(TableState::topic).toList()).keySet();
    Set<String> read = GroupOffsetBackup.topicsRead(pipeline.journal());
    for (TableState table : gone) {
      String need = needed.get(table.table());
      if (need != null) {
        left.add("all of " + table.table() + ", because " + need);
        continue;
      }
      boolean topic = topics.contains(table.topic());
      if (topic && read.contains(table.topic())) {
        left.add("the topic " + table.topic() + ", because a source kamelet reads it");
        topic = false;
      } else if (topic) {
        removed.add("the topic " + table.topic());
      }
      leftovers.add(new Leftovers(table, topic, drops(table.table())));
    }
  }

  /** Why a table's records must stay. */
  private Map<TableId, String> needed(Collection<TableState> all, List<TableState> gone) {
    Map<TableId, String> needed = new HashMap<>();
    CaptureState capture = buffer.state();
    DeadLettersByTable deadLetters =
        DeadLettersByTable.of(buffer.deadLetters().list(), all, capture);
    gone.stream()
        .filter(table -> !deadLetters.of(table).isEmpty())
        .forEach(
            table ->
                needed.put(table.table(), "it has dead letters; see `firn dead-letters list`"));
    for (var destination : buffer.everyDestination().entrySet()) {
      Map<String, AppliedTable> applied = destination.getValue().read(ControlEntry.APPLIED_TABLES);
      Function<TableId, AppliedTable> of =
          id -> applied.getOrDefault(id.key(), TableWatermark.NONE.asApplied(id));
      String renaming = destination.getKey() + " has yet to follow its rename";
      for (TableRename rename :
          RenameNotes.renames(capture.sourceState(RenameNotes.RENAME).values())) {
        if (Math.max(of.apply(rename.from()).watermark(), of.apply(rename.to()).watermark())
            < rename.seq()) {
          needed.putIfAbsent(rename.from(), renaming);
          needed.putIfAbsent(rename.to(), renaming);
        }
      }
      for (TableTakeover takeover :
          RenameNotes.takeovers(capture.sourceState(RenameNotes.TAKEOVER).values())) {
        if (of.apply(takeover.to()).watermark() <= takeover.seq()) {
          needed.putIfAbsent(takeover.ghost().table(), renaming);
        }
      }
      for (TableState table : gone) {
        if (table.records() > 0 && !of.apply(table.table()).hasAllOf(table)) {
          needed.putIfAbsent(
              table.table(), destination.getKey() + " has not applied all of its changes");
        }
      }
    }
    return needed;
  }

  private List<String> drops(TableId table) throws SQLException {
    QualifiedName log = resolver.logTable(table);
    if (log.describe(sessions.primary()).isEmpty()) {
      return List.of();
    }
    String reader = readerOfLog(table);
    if (reader != null) {
      left.add("the change log " + log + ", because " + reader + " reads it");
      return List.of();
    }
    removed.add("the change log " + log);
    return List.of(
        "DROP STREAM IF EXISTS %s.%s"
            .formatted(log.schemaSql(), Sql.name(ApplyTask.streamOf(resolver.log(table)))),
        "DROP TABLE IF EXISTS " + resolver.stagingTable(table).name().sql(),
        "DROP TABLE IF EXISTS " + log.sql());
  }

  /** The table's rule may have gone with it, so this goes by what was made. */
  private @Nullable String readerOfLog(TableId table) throws SQLException {
    ControlTopic controlTopic = buffer.controlTopic();
    LiveViewState live = controlTopic.get(ControlEntry.LIVE_VIEWS, table.key());
    if (live != null && live.showsLanded()) {
      return "the live view " + String.join(".", live.view());
    }
    AppliedTable applied = controlTopic.get(ControlEntry.APPLIED_TABLES, table.key());
    if (applied == null || applied.target().isEmpty()) {
      return null;
    }
    QualifiedName target = QualifiedName.of(applied.target());
    String settings =
        controlTopic.read(ControlEntry.APPLIED_SETTINGS).getOrDefault(table.key(), "");
    // The settings that release 0.1.0 stored do not mark a log view.
    boolean derived =
        TargetKind.wasDerived(settings)
            || sessions.primary().catalog().viewComment(target).isPresent();
    return derived ? target.toString() : null;
  }

  /** Returns the tables that were passed over, because they have come back since {@link #find}. */
  List<TableId> remove() throws SQLException {
    ControlTopic controlTopic = buffer.controlTopic();
    // First, so that capture lets go of the topics.
    controlTopic.post(
        ControlEntry.REMOVED_TABLES,
        leftovers.stream()
            .collect(
                Collectors.toMap(each -> each.table.table().key(), each -> each.table.lastSeq())));
    new KafkaTeardown(buffer)
        .awaitRelease(
            leftovers.stream()
                .filter(Leftovers::topic)
                .map(each -> each.table.table().key())
                .toList());
    List<TableId> back = new ArrayList<>();
    Map<String, RewindRequest> rewinds = new HashMap<>();
    for (Leftovers each : leftovers) {
      TableState table = each.table;
      if (hasComeBack(table)) {
        back.add(table.table());
      } else if (each.topic || !each.drops.isEmpty()) {
        remove(each);
        RewindRequest last = controlTopic.get(ControlEntry.REWINDS, table.table().key());
        long generation = last == null ? 1 : last.generation() + 1;
        rewinds.put(
            table.table().key(), new RewindRequest(table.topic(), generation, table.lastSeq()));
      }
    }
    // The loaders then start over, and so forget these logs and their channels.
    controlTopic.post(ControlEntry.REWINDS, rewinds);
    return back;
  }

  private void remove(Leftovers each) throws SQLException {
    try {
      sessions.primary().execute(each.drops);
      if (each.topic) {
        new KafkaTeardown(buffer).removeTopic(each.table.topic());
      }
    } finally {
      // A snapshot begins only once the state shows its table, so any that lost rows is seen here.
      if (hasComeBack(each.table)) {
        CaptureRequest request =
            CaptureRequest.of(
                CaptureRequest.Kind.SNAPSHOT, List.of(each.table.table()), "teardown");
        buffer.controlTopic().post(ControlEntry.REQUESTS, request.id(), request);
      }
    }
  }

  private boolean hasComeBack(TableState table) {
    return !table.equals(buffer.state().tableStates().get(table.table()));
  }

  @Override
  public void close() {
    sessions.close();
  }
}
