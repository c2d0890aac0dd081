package dev.firn.cli;

import dev.firn.capture.schema.CapturePreview;
import dev.firn.change.Column;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.UserRoutesCommand;
import dev.firn.cli.text.TextTable;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TableRule;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.LayoutEvolution;
import dev.firn.warehouse.layout.RowKey;
import dev.firn.warehouse.layout.TableDdl;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TableOwner;
import dev.firn.warehouse.layout.TableShard;
import dev.firn.warehouse.layout.TargetNames;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.TransformOnlyRunner;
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
        "Shows sample rows before and after your masks, filters and other steps. Writes nothing.",
    footer = "  firn preview --routes my-routes shop.public.customers")
final class PreviewCommand extends UserRoutesCommand {
  private static final int MAX_ROWS = 1_000;
  private static final int MAX_CELL_WIDTH = 40;

  @Option(names = "--rows", paramLabel = "N", description = "How many rows to read. Default: 5.")
  int rows = 5;

  @Option(
      names = "--where",
      paramLabel = "SQL",
      description = "Show only the rows that match this condition, written in the source's SQL.")
  String where = SourceInspector.ALL_ROWS;

  @Parameters(
      paramLabel = "TABLE",
      arity = "1..*",
      description = "[[source.]schema.]table, with * as a wildcard.")
  List<String> tables = new ArrayList<>();

  @Override
  public int run(Pipeline pipeline) {
    if (rows < 1 || rows > MAX_ROWS) {
      throw new SettingsException("--rows must be from 1 to 1000.");
    }
    TablePatterns given = new TablePatterns(tables);
    List<SourceTable> catalog =
        pipeline.sources().stream()
            .filter(
                source ->
                    !source.readsTopics()
                        && (given.hasShortName() || given.mayMatchIn(source.name())))
            .flatMap(source -> pipeline.tablesInCatalog(source).stream())
            .toList();
    List<TableId> known = catalog.stream().map(SourceTable::id).toList();
    TablePatterns patterns = TablePatterns.of(tables, known);
    patterns.requireMatches(known);
    boolean failed = false;
    try (TransformOnlyRunner steps = new TransformOnlyRunner(pipeline)) {
      for (SourceTable table : catalog) {
        if (patterns.test(table.id())) {
          SourceSettings settings = pipeline.settings().source(table.id().source());
          TableRule rule = pipeline.settings().tables().ruleFor(table.id());
          CapturePreview preview =
              CapturePreview.of(pipeline.source(settings), table, rule, steps.hooks(), rows, where);
          print(preview, pipeline.settings(), settings);
          failed |= !preview.failures().isEmpty();
        }
      }
    }
    return failed ? ExitCodes.FOUND_FAULT : ExitCodes.OK;
  }

  private void print(CapturePreview preview, Settings settings, SourceSettings source) {
    println(TextTable.printable(preview.source().id() + " at the source:"));
    print(preview.source().columns().stream().map(SourceColumn::name).toList(), preview.rows());
    preview
        .failures()
        .forEach(failure -> println(TextTable.printable(failure) + System.lineSeparator()));
    if (!preview.hasSteps()) {
      println("No before-kafka: or before-snowflake: route matches it." + System.lineSeparator());
    }
    for (CapturePreview.OutputTable made : preview.tables()) {
      TableSchema schema = made.schema();
      TableRule rule = settings.tables().ruleFor(schema.table());
      QualifiedName target =
          TargetNames.of(schema.table(), rule, source.tableName(), settings.snowflake().database());
      RowKey key = RowKey.of(schema, !rule.key().isEmpty());
      TableLayout blank = TableLayout.blank(target, rule.mode(), false, schema, key);
      TableLayout layout =
          LayoutEvolution.of(
                  rule.shared() ? blank.as(TableShard.of(schema.table(), List.of())) : blank,
                  List.of(schema),
                  key,
                  rule,
                  List.of(),
                  true)
              .finished();
      println(TextTable.printable(target + " in Snowflake:"));
      print(schema.columns().stream().map(Column::name).toList(), made.rows());
      if (!TargetKind.of(settings, schema.table()).storesRows()) {
        println("It is a view of the changes, with these columns.");
      } else {
        new TableDdl(layout, schema, TableOwner.of(settings.name(), schema.table()))
            .create(settings.tables().ruleFor(schema.table()).storage().isTransient())
            .forEach(statement -> println(TextTable.printable(statement) + ";"));
      }
      out().println();
    }
  }

  private void print(List<String> columns, List<Map<String, @Nullable Object>> sample) {
    TextTable.print(
        out(),
        columns,
        sample.stream()
            .map(
                row ->
                    columns.stream()
                        .map(row::get)
                        .map(value -> TextTable.cell(value, MAX_CELL_WIDTH))
                        .toList()));
    out().println();
  }
}
