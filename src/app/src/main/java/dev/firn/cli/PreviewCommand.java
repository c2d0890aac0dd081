package dev.firn.cli;

import dev.firn.capture.Rehearsal;
import dev.firn.change.Column;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.cli.text.Columns;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.config.TableRule;
import dev.firn.source.Source;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.warehouse.Evolution;
import dev.firn.warehouse.Keeper;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.RowKey;
import dev.firn.warehouse.Shard;
import dev.firn.warehouse.TableDdl;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.TargetKind;
import dev.firn.warehouse.TargetNames;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.QuietRoutes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "preview",
    description =
        "Shows sample rows before and after your steps, and the table that would be made. Writes nothing.",
    footer = "  firn preview --routes my-routes shop.public.customers")
final class PreviewCommand extends UserRoutesCommand {
  private static final int MAX_ROWS = 1_000;
  private static final int MAX_CELL_WIDTH = 40;

  @Option(names = "--rows", paramLabel = "N", description = "How many rows to read. Default: 5.")
  int rows = 5;

  @Parameters(
      paramLabel = "TABLE",
      arity = "1..*",
      description = "source.schema.table, with * as a wildcard.")
  List<String> tables = new ArrayList<>();

  @Override
  int run(Pipeline pipeline) {
    if (rows < 1 || rows > MAX_ROWS) {
      throw new SettingsException("--rows must be from 1 to 1000.");
    }
    TablePatterns patterns = new TablePatterns(tables);
    List<TableId> shown = new ArrayList<>();
    boolean failed = false;
    try (QuietRoutes quiet = new QuietRoutes(pipeline)) {
      for (SourceSettings settings : pipeline.sources()) {
        if (!patterns.mayTake(settings.name()) || settings.readsTopics()) {
          continue;
        }
        Source source = pipeline.source(settings);
        for (SourceTable table : pipeline.tablesInCatalog(settings)) {
          if (patterns.test(table.id())) {
            TableRule rule = pipeline.settings().tables().ruleFor(table.id());
            Rehearsal rehearsal = Rehearsal.of(source, table, rule, quiet.places(), rows);
            print(rehearsal, pipeline.settings(), settings);
            failed |= !rehearsal.failures().isEmpty();
            shown.add(table.id());
          }
        }
      }
    }
    patterns.requireMatches(shown);
    return failed ? Exit.FOUND_FAULT : Exit.FINE;
  }

  private void print(Rehearsal rehearsal, Settings settings, SourceSettings source) {
    println(Columns.printable(rehearsal.source().id() + " at the source:"));
    print(rehearsal.source().columns().stream().map(SourceColumn::name).toList(), rehearsal.rows());
    rehearsal
        .failures()
        .forEach(failure -> println(Columns.printable(failure) + System.lineSeparator()));
    if (!rehearsal.hasSteps()) {
      println("No before-kafka: or before-snowflake: route matches it." + System.lineSeparator());
    }
    for (Rehearsal.Made made : rehearsal.tables()) {
      TableSchema schema = made.schema();
      TableRule rule = settings.tables().ruleFor(schema.table());
      Target target =
          TargetNames.of(schema.table(), rule, source.tableName(), settings.snowflake().database());
      RowKey key = RowKey.of(schema, !rule.key().isEmpty());
      Layout blank = Layout.blank(target, rule.mode(), false, schema, key);
      Layout layout =
          Evolution.of(
                  rule.shared() ? blank.as(Shard.of(schema.table(), List.of())) : blank,
                  List.of(schema),
                  key,
                  rule,
                  List.of(),
                  true)
              .finished();
      println(Columns.printable(target + " in Snowflake:"));
      print(schema.columns().stream().map(Column::name).toList(), made.rows());
      if (!TargetKind.of(settings, schema.table()).storesRows()) {
        println("It is a view of the changes, with these columns.");
      } else {
        new TableDdl(layout, schema, Keeper.of(settings.name(), schema.table()))
            .create()
            .forEach(statement -> println(Columns.printable(statement) + ";"));
      }
      out().println();
    }
  }

  private void print(List<String> columns, List<Map<String, @Nullable Object>> sample) {
    Columns.print(
        out(),
        columns,
        sample.stream()
            .map(row -> columns.stream().map(row::get).map(PreviewCommand::cell).toList()));
    out().println();
  }

  private static String cell(@Nullable Object value) {
    String text = value == null ? "NULL" : value.toString();
    return text.codePointCount(0, text.length()) > MAX_CELL_WIDTH
        ? text.substring(0, text.offsetByCodePoints(0, MAX_CELL_WIDTH - 1)) + "…"
        : text;
  }
}
