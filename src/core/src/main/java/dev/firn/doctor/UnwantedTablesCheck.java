package dev.firn.doctor;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.syntax.NameList;
import dev.firn.config.syntax.NamePattern;
import dev.firn.config.syntax.UserText;
import dev.firn.source.CheckupFinding;
import dev.firn.source.CheckupResult;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the selected tables that only an extension or a framework has a use for. */
final class UnwantedTablesCheck {
  private static final Pattern BOOKKEEPING =
      Pattern.compile(
          "schema_migrations|ar_internal_metadata|flyway_schema_history|databasechangelog(lock)?|django_migrations|alembic_version"
              + "|_prisma_migrations|knex_migrations(_lock)?|sequelizemeta|typeorm_metadata|__drizzle_migrations|__efmigrationshistory"
              + "|__diesel_schema_migrations|_sqlx_migrations|goose_db_version|gorp_migrations|doctrine_migration_versions|phinxlog|pgmigrations",
          Pattern.CASE_INSENSITIVE);

  private UnwantedTablesCheck() {}

  /** One finding for each source, since a source has one list of exclusions. */
  static List<CheckupFinding> warnings(Settings settings, List<CheckupResult.SizedTable> tables) {
    List<CheckupFinding> warnings = new ArrayList<>();
    for (SourceSettings source : settings.sources()) {
      List<String> names =
          tables.stream()
              .filter(
                  table ->
                      table.ofExtension()
                          || BOOKKEEPING.matcher(table.definition().id().table()).matches())
              .map(table -> table.definition().id())
              .filter(id -> id.source().equals(source.name()))
              .map(id -> id.schema() + "." + id.table())
              // One that is selected by its own name is wanted.
              .filter(name -> source.tables().stream().noneMatch(NamePattern.of(name)::covers))
              .sorted()
              .toList();
      if (!names.isEmpty()) {
        Stream<String> all =
            Stream.concat(
                source.excludeTables().stream().map(NamePattern::toString), names.stream());
        warnings.add(
            CheckupFinding.warning(
                "These tables belong to an extension or a migration tool, and are seldom wanted in Snowflake: %s. To leave them out, %s:"
                    .formatted(
                        CheckupFinding.some(names),
                        source.excludeTables().isEmpty() ? "set" : "replace your setting with"),
                UserText.settingLine(source.key("exclude-tables"), NameList.join(all))));
      }
    }
    return warnings;
  }
}
