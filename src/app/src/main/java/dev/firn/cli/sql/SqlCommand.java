package dev.firn.cli.sql;

import static java.util.Objects.requireNonNull;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PipelineCommand;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.UserText;
import dev.firn.wiring.Pipeline;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "sql",
    description =
        "Runs SQL in Snowflake from arguments, a file or standard input. Stops at the first failure.",
    footer = "  firn sql --format json 'SELECT COUNT(*) AS N FROM PUBLIC.PEOPLE'")
public final class SqlCommand extends PipelineCommand {
  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "table (the default), csv or json.")
  ResultFormat format = ResultFormat.TABLE;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description =
          "A file of statements that end in semicolons, or - for standard input. They run before the arguments.")
  @Nullable Path file;

  @Parameters(paramLabel = "SQL", description = "A statement. Without any, standard input is read.")
  List<String> statements = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) throws SQLException, IOException {
    List<String> all = new ArrayList<>();
    if (file != null || statements.isEmpty()) {
      all.addAll(SqlScript.split(readScript()));
    }
    all.addAll(statements);
    if (all.isEmpty()) {
      throw new SettingsException(
          "There is no statement. Give one as an argument, in --file or on standard input.");
    }
    try (Connection connection = pipeline.snowflake().connect("sql")) {
      for (String sql : all) {
        format.run(connection, sql, out());
      }
      return ExitCodes.OK;
    }
  }

  private String readScript() throws IOException {
    boolean isInput = file == null || file.toString().equals("-");
    try {
      return isInput ? UserText.read(System.in) : UserText.read(requireNonNull(file));
    } catch (CharacterCodingException e) {
      throw new SettingsException(
          (isInput ? "The input" : file) + " is not UTF-8 text. Save it as UTF-8.");
    }
  }
}
