package dev.firn.cli.sql;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.wiring.Pipeline;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "sql",
    description =
        "Runs each argument as one statement on the warehouse. The first failure stops it.",
    footer = "  firn sql --format json 'SELECT COUNT(*) AS N FROM PUBLIC.PEOPLE'")
public final class SqlCommand extends PipelineCommand {
  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "table (the default), csv or json.")
  ResultFormat format = ResultFormat.TABLE;

  @Parameters(paramLabel = "SQL", arity = "1..*", description = "A statement.")
  List<String> statements = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) throws SQLException, IOException {
    try (Connection connection = pipeline.snowflake().connect("sql")) {
      for (String sql : statements) {
        format.run(connection, sql, out());
      }
      return ExitCodes.OK;
    }
  }
}
