package dev.firn.cli;

import dev.firn.change.TableId;
import dev.firn.topic.RawTopics;
import dev.firn.warehouse.ApplyTask;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.Target;
import dev.firn.wiring.Pipeline;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the tasks, streams and pipes that Firn has made for some tables. It wakes no warehouse. */
final class WarehouseLeftovers {
  private record Listed(String name, String definition) {}

  private final Connection session;
  private final List<String> drops = new ArrayList<>();

  private WarehouseLeftovers(Connection session) {
    this.session = session;
  }

  /** The statements that remove them. */
  static List<String> ofSource(Pipeline pipeline, String source, List<TableId> tables)
      throws SQLException {
    String name = pipeline.settings().name();
    ApplyTask task = ApplyTask.of(name, source);
    Target place = new Target(pipeline.snowflake().account().database(), task.schema(), "");
    List<ChangeLog> logs = tables.stream().map(table -> ChangeLog.of(name, table)).toList();
    Set<String> streams = logs.stream().map(ApplyTask::streamOf).collect(Collectors.toSet());
    try (Connection session = pipeline.snowflake().connect("teardown")) {
      WarehouseLeftovers found = new WarehouseLeftovers(session);
      found.add("TASK", place, each -> each.name().equals(task.name()));
      found.add("STREAM", place, each -> streams.contains(each.name()));
      found.addPipes(logs.stream().map(log -> place.resolve(log.sqlName())).toList());
      return found.drops;
    }
  }

  static List<String> ofBlock(Pipeline pipeline, RawTopics block) throws SQLException {
    Target place = new Target(pipeline.snowflake().account().database(), "PUBLIC", "");
    try (Connection session = pipeline.snowflake().connect("teardown")) {
      WarehouseLeftovers found = new WarehouseLeftovers(session);
      found.addPipes(
          block.topics().keySet().stream()
              .map(topic -> place.resolve(block.table(topic)))
              .toList());
      return found.drops;
    }
  }

  /** A pipe lies beside the table that it fills. */
  private void addPipes(List<Target> tables) throws SQLException {
    for (List<Target> neighbours :
        tables.stream().collect(Collectors.groupingBy(Target::schemaSql)).values()) {
      Pattern fills =
          Pattern.compile(
              neighbours.stream()
                  .map(table -> Pattern.quote(table.name().replace("\"", "\"\"")))
                  .collect(Collectors.joining("|", "\\.\"?(", ")\"?[\\s(]")));
      add(
          "PIPE",
          neighbours.get(0),
          each -> each.name().startsWith("FIRN_") && fills.matcher(each.definition()).find());
    }
  }

  private void add(String kind, Target beside, Predicate<Listed> ours) throws SQLException {
    try (Statement statement = session.createStatement();
        ResultSet rows =
            statement.executeQuery("SHOW %sS IN SCHEMA %s".formatted(kind, beside.schemaSql()))) {
      while (rows.next()) {
        Listed listed =
            new Listed(
                rows.getString("name"), kind.equals("PIPE") ? rows.getString("definition") : "");
        if (ours.test(listed)) {
          drops.add(
              "DROP %s IF EXISTS %s.%s;"
                  .formatted(kind, beside.schemaSql(), Sql.name(listed.name())));
        }
      }
    } catch (SQLException e) {
      // Snowflake's answer for a schema that was never made.
      if (!"02000".equals(e.getSQLState())) {
        throw e;
      }
    }
  }
}
