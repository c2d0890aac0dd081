package dev.firn.apply;

import dev.firn.buffer.Topics;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.TableRule;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.Keeper;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.TargetKind;
import dev.firn.warehouse.TargetNames;
import dev.firn.warehouse.UnfitException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What the settings say about where and how each of a source's tables is kept. */
final class Destinations {

  /** Ends the fingerprint of a target that Snowflake refreshes. */
  static final String DYNAMIC = " dynamic";

  /** Raised when views or dynamic tables get another query, so that quiet ones are replaced too. */
  private static final String QUERY_REVISION = " query 2";

  private final Settings settings;
  private final String source;
  private final String template;
  private final String database;
  private final Map<TableId, TableRule> rules = new ConcurrentHashMap<>();
  private final Map<TableId, Group> groups = new ConcurrentHashMap<>();
  private final Map<TableId, String> fingerprints = new ConcurrentHashMap<>();

  Destinations(Settings settings, String source, String database) {
    this.settings = settings;
    this.source = source;
    this.template = settings.source(source).tableName();
    this.database = database;
  }

  TableRule rule(TableId table) {
    return rules.computeIfAbsent(table, settings.tables()::ruleFor);
  }

  Group group(TableId table) {
    return groups.computeIfAbsent(table, id -> Group.of(rule(id), interval()));
  }

  /** That of the tables which have none of their own. */
  Duration interval() {
    return settings.apply().intervalOf(source);
  }

  TargetKind kind(TableId table) {
    return TargetKind.of(settings.apply().way(), rule(table).mode());
  }

  boolean isMerged(TableId table) {
    return kind(table).isMerged();
  }

  boolean readsTopics() {
    return settings.source(source).readsTopics();
  }

  boolean isShard(TableId table) {
    return rule(table).shared();
  }

  Target target(TableId table) {
    return TargetNames.of(table, rule(table), template, database);
  }

  ChangeLog log(TableId table) {
    return ChangeLog.of(settings.name(), table);
  }

  /** The change log by its full name. */
  Target logTable(TableId table) {
    return log(table).in(database);
  }

  Duration loaderDelay() {
    return settings.loader().delay();
  }

  Topics topics() {
    return new Topics(settings.name(), source);
  }

  Keeper keeper(TableId table) {
    return isShard(table) ? Keeper.ofShards(settings.name()) : Keeper.of(settings.name(), table);
  }

  /** The database of the change logs. */
  String database() {
    return database;
  }

  /** Differs whenever the settings call for another warehouse table, or another shape of it. */
  String fingerprint(TableId table) {
    return fingerprints.computeIfAbsent(table, this::describe);
  }

  private String describe(TableId table) {
    TableRule rule = rule(table);
    return Arrays.asList(
            database, template, rule.name(), rule.mode(), rule.keepsCase(), rule.dropsColumns())
        + (rule.shared() ? " shared" : "")
        + (isMerged(table) ? "" : QUERY_REVISION)
        + (isMerged(table) && group(table).name() != null ? " in " + group(table).name() : "")
        + (kind(table).isRefreshed()
            ? " " + group(table).interval() + " " + settings.snowflake().warehouse() + DYNAMIC
            : "");
  }

  /** Why a table cannot have its name, and the settings that give it another. */
  UnfitException taken(TableId table, String by) {
    return new UnfitException(
        "%s is taken by %s. Give this table another name with %s or snowflake.table-name; or drop or rename %s and run `firn resume %s`."
            .formatted(target(table), by, rule(table).settingName("name"), target(table), table));
  }
}
