package dev.firn.cli;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.TableState;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.cli.text.DbtSources;
import dev.firn.cli.text.TextTable;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.status.TableExpectations;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.CommentDdl;
import dev.firn.wiring.Pipeline;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "dbt",
    description =
        "Prints a dbt sources file with descriptions and freshness, without resuming the warehouse.",
    footer = "  firn dbt > models/sources.yml")
final class DbtCommand extends PipelineCommand {
  @Parameters(
      paramLabel = "TABLE",
      description = "[[source.]schema.]table, with * as a wildcard. Default: all.")
  List<String> tables = new ArrayList<>();

  private final Map<QualifiedName, String> comments = new HashMap<>();

  @Override
  public int run(Pipeline pipeline) throws SQLException {
    Settings settings = pipeline.settings();
    String database = pipeline.snowflake().account().database();
    DbtSources file =
        new DbtSources(
            new QualifiedName(database, ChangeLog.schemaOf(settings.name()), "FRESHNESS"));
    try (SnowflakeSession session = pipeline.snowflake().session("dbt")) {
      for (var found : TablePatterns.of(tables, pipeline).captured(pipeline, false).entrySet()) {
        SourceSettings source = found.getKey();
        Map<String, AppliedTable> applied =
            pipeline.buffer(source.name()).controlTopic().read(ControlEntry.APPLIED_TABLES);
        for (TableState table : found.getValue()) {
          AppliedTable state = applied.get(table.table().key());
          QualifiedName target =
              state == null || state.target().isEmpty() ? null : QualifiedName.of(state.target());
          List<TableColumn> columns = target == null ? List.of() : target.describe(session);
          if (target == null || columns.isEmpty()) {
            warn(
                TextTable.printable(
                    table.table() + " is left out, since it is not in Snowflake yet."));
            continue;
          }
          TargetKind kind = TargetKind.of(settings, table.table());
          Duration lag =
              TableExpectations.of(settings, table.table())
                  .longestLag()
                  .plus(table.streamed() ? Duration.ZERO : source.refreshInterval());
          String comment = commentOf(target, kind, session);
          file.add(target, comment, columns, kind == TargetKind.DYNAMIC_TABLE ? null : lag);
        }
      }
    }
    if (file.isEmpty()) {
      throw new SettingsException(
          "No table is in Snowflake yet. Start `firn run`, and wait until `firn status` shows them as current.");
    }
    out().print(file.yaml());
    return ExitCodes.OK;
  }

  private String commentOf(QualifiedName table, TargetKind kind, SnowflakeSession session)
      throws SQLException {
    if (!comments.containsKey(table)) {
      session.forEachRow(
          "SHOW " + kind.keywords() + "S IN SCHEMA " + table.schemaSql(),
          row ->
              comments.put(
                  new QualifiedName(table.database(), table.schema(), row.getString("name")),
                  Objects.toString(row.getString("comment"), "")));
    }
    String comment = comments.getOrDefault(table, "");
    return kind.isMerged() ? comment : CommentDdl.beforeMark(comment);
  }
}
