package dev.firn.apply.state;

import dev.firn.change.TableId;
import dev.firn.config.LetterCase;
import dev.firn.config.Settings;
import dev.firn.config.TableRule;
import dev.firn.config.syntax.ShellQuoting;
import dev.firn.kafka.SourceTopics;
import dev.firn.snowflake.files.StageName;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.ChunkFile;
import dev.firn.warehouse.chunk.StagingTable;
import dev.firn.warehouse.kind.LiveView;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.TableOwner;
import dev.firn.warehouse.layout.TargetNames;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What the settings say about where and how each of a source's tables is kept. */
public final class TargetResolver {

  private final Settings settings;
  private final String source;
  private final String template;
  private final String database;
  private final Map<TableId, TableRule> rules = new ConcurrentHashMap<>();
  private final Map<TableId, ApplyGroup> groups = new ConcurrentHashMap<>();
  private final Map<TableId, String> fingerprints = new ConcurrentHashMap<>();

  public TargetResolver(Settings settings, String source, String database) {
    this.settings = settings;
    this.source = source;
    this.template = settings.source(source).tableName();
    this.database = database;
  }

  public TableRule rule(TableId table) {
    return rules.computeIfAbsent(table, settings.tables()::ruleFor);
  }

  public ApplyGroup group(TableId table) {
    return groups.computeIfAbsent(table, id -> ApplyGroup.of(rule(id), interval()));
  }

  /** That of the tables which have none of their own. */
  public Duration interval() {
    return settings.apply().intervalOf(source);
  }

  public TargetKind kind(TableId table) {
    return TargetKind.of(settings.apply().method(), rule(table).mode());
  }

  public boolean isMerged(TableId table) {
    return kind(table).isMerged();
  }

  public boolean mayUseAsync() {
    return settings.apply().mayUseAsync();
  }

  public boolean readsTopics() {
    return settings.source(source).readsTopics();
  }

  public boolean isShard(TableId table) {
    return rule(table).shared();
  }

  public QualifiedName target(TableId table) {
    return TargetNames.of(table, rule(table), template, database);
  }

  public ChangeLog log(TableId table) {
    return ChangeLog.of(settings.name(), table);
  }

  /** The change log by its full name. */
  public QualifiedName logTable(TableId table) {
    return log(table).in(database);
  }

  public ApplyStateTable stateTable() {
    return new ApplyStateTable(ChangeLog.schemaOf(settings.name()), source);
  }

  public boolean hasLiveViews() {
    return settings.apply().hasLiveViews();
  }

  public boolean sendsHeartbeats() {
    return settings.loader().isServerless();
  }

  public LiveView liveView(TableId table, QualifiedName target) {
    return new LiveView(
        TargetNames.ofLiveView(target, source, settings.apply().liveName()),
        isShard(table) ? target : innerLiveView(table),
        target);
  }

  /** The empty table that keeps a name's policies, tags and grants while the name is unused. */
  public QualifiedName placeholder(TableId table) {
    return log(table).beside("VACANT_", database);
  }

  public QualifiedName innerLiveView(TableId table) {
    return LiveView.innerOf(log(table), database);
  }

  /** Differs whenever the settings call for another live view. Stored. */
  public String liveFingerprint(TableId table) {
    return fingerprint(table) + " as " + settings.apply().liveName();
  }

  public StagingTable stagingTable(TableId table) {
    return StagingTable.of(log(table), database);
  }

  /** Where the loaders put the table's chunks, as statements name it. */
  public String chunkFolder(TableId table) {
    return StageName.of(settings.loader().stage(), logTable(table))
        .at(ChunkFile.folder(logTable(table)));
  }

  public Duration loaderDelay() {
    return settings.loader().delay();
  }

  public SourceTopics topics() {
    return new SourceTopics(settings.name(), source);
  }

  public TableOwner owner(TableId table) {
    return isShard(table)
        ? TableOwner.ofShards(settings.name())
        : TableOwner.of(settings.name(), table);
  }

  /** The database of the change logs. */
  public String database() {
    return database;
  }

  /** Differs whenever the settings call for another warehouse table, or another layout of it. */
  public String fingerprint(TableId table) {
    return fingerprints.computeIfAbsent(table, this::describe);
  }

  private String describe(TableId table) {
    TableRule rule = rule(table);
    ApplyGroup group = group(table);
    boolean keepsCase = rule.letterCase() == LetterCase.SOURCE;
    return Arrays.asList(
            database, template, rule.name(), rule.mode(), keepsCase, rule.dropsColumns())
        + (rule.letterCase() == LetterCase.SNAKE ? " snake" : "")
        + (rule.shared() ? " shared" : "")
        + (isMerged(table) ? rule.storage().fingerprint() : "")
        + kind(table)
            .fingerprint(group.name(), group.interval(), () -> settings.snowflake().warehouse());
  }

  public TargetMismatchException cannotRename(TableId table, QualifiedName from) {
    return nameTaken(table, "another table, so " + from + " cannot be renamed to it");
  }

  /** Why a table cannot have its name, and the settings that give it another. */
  public TargetMismatchException nameTaken(TableId table, String by) {
    return new TargetMismatchException(
        "%s is taken by %s. Give this table another name with %s or snowflake.table-name; or drop or rename %s and run `firn resume %s`."
            .formatted(
                target(table),
                by,
                rule(table).settingName("name"),
                target(table),
                ShellQuoting.quote(table)));
  }
}
