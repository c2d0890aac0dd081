package dev.firn.cli;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.rawtopic.RawTopicAdmin;
import dev.firn.snowflake.files.StageName;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.ChunkFile;
import dev.firn.warehouse.kind.ApplyTask;
import dev.firn.warehouse.kind.LiveView;
import dev.firn.warehouse.layout.TargetNames;
import dev.firn.wiring.Pipeline;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the tasks, streams, pipes, live views and staged chunks that Firn has made for some tables.
 * It wakes no warehouse.
 */
final class SnowflakeLeftovers {
  private record Listed(String name, String definition) {}

  private SnowflakeLeftovers() {}

  /** The statements that remove them. */
  static List<String> ofSource(Pipeline pipeline, SourceBuffer source) throws SQLException {
    String name = pipeline.settings().name();
    ApplyTask task = ApplyTask.of(name, source.topics().source());
    QualifiedName place =
        new QualifiedName(pipeline.snowflake().account().database(), task.schema(), "");
    List<ChangeLog> logs =
        source.state().stored().tables().stream()
            .map(entry -> ChangeLog.of(name, entry.state().table()))
            .toList();
    Set<String> streams = logs.stream().map(ApplyTask::streamOf).collect(Collectors.toSet());
    try (SnowflakeSession session = pipeline.snowflake().session("teardown")) {
      List<String> drops = new ArrayList<>();
      drops.addAll(drops(session, "TASK", place, each -> each.name().equals(task.name())));
      drops.addAll(drops(session, "STREAM", place, each -> streams.contains(each.name())));
      drops.addAll(
          pipes(session, logs.stream().map(log -> TargetNames.beside(place, log.sqlName()))));
      drops.addAll(liveViews(session, name, source, place));
      for (TableState table : source.state().tableStates().values()) {
        ChangeLog log = ChangeLog.of(name, table.table());
        String folder =
            StageName.of(pipeline.settings().loader().stage(), log.in(place.database()))
                .at(ChunkFile.folder(log.in(place.database())));
        if (table.chunks().rows() > 0
            && !session
                .queryUnlessAbsent("LIST " + folder, row -> row.getString("name"))
                .isEmpty()) {
          drops.add("REMOVE " + folder + ";");
        }
      }
      return drops;
    }
  }

  static List<String> ofBlock(Pipeline pipeline, RawTopicAdmin block) throws SQLException {
    String database = pipeline.snowflake().account().database();
    try (SnowflakeSession session = pipeline.snowflake().session("teardown")) {
      return pipes(
          session,
          block.topics().keySet().stream()
              .map(topic -> TargetNames.inDatabase(database, block.table(topic))));
    }
  }

  /** They would go on showing unmerged changes, while nothing looks for their tables' policies. */
  private static List<String> liveViews(
      SnowflakeSession session, String pipelineName, SourceBuffer source, QualifiedName place)
      throws SQLException {
    List<String> existing =
        session.queryUnlessAbsent(
            "SHOW VIEWS IN SCHEMA " + place.schemaSql(), row -> row.getString("name"));
    List<QualifiedName> views = new ArrayList<>();
    for (TableId table : source.state().tableStates().keySet()) {
      QualifiedName inner = LiveView.innerOf(ChangeLog.of(pipelineName, table), place.database());
      if (existing.contains(inner.name())) {
        LiveViewState state = source.controlTopic().get(ControlEntry.LIVE_VIEWS, table.key());
        if (state != null && !state.view().isEmpty()) {
          views.add(QualifiedName.of(state.view()));
        }
        views.add(inner);
      }
    }
    return views.stream().map(view -> LiveView.drop(view) + ";").toList();
  }

  /** A pipe lies beside the table that it fills. */
  private static List<String> pipes(SnowflakeSession session, Stream<QualifiedName> tables)
      throws SQLException {
    List<String> drops = new ArrayList<>();
    for (List<QualifiedName> neighbours :
        tables.collect(Collectors.groupingBy(QualifiedName::schemaSql)).values()) {
      String names =
          neighbours.stream()
              .map(table -> Pattern.quote(table.name().replace("\"", "\"\"")))
              .collect(Collectors.joining("|"));
      Pattern fills = Pattern.compile("\\.\"?(" + names + ")\"?[\\s(]");
      Predicate<Listed> isFirns =
          each -> each.name().startsWith("FIRN_") && fills.matcher(each.definition()).find();
      drops.addAll(drops(session, "PIPE", neighbours.get(0), isFirns));
    }
    return drops;
  }

  private static List<String> drops(
      SnowflakeSession session, String kind, QualifiedName beside, Predicate<Listed> isFirns)
      throws SQLException {
    String schema = beside.schemaSql();
    List<Listed> listed =
        session.queryUnlessAbsent(
            "SHOW %sS IN SCHEMA %s".formatted(kind, schema),
            row ->
                new Listed(
                    row.getString("name"), kind.equals("PIPE") ? row.getString("definition") : ""));
    return listed.stream()
        .filter(isFirns)
        .map(each -> "DROP %s IF EXISTS %s.%s;".formatted(kind, schema, Sql.name(each.name())))
        .toList();
  }
}
