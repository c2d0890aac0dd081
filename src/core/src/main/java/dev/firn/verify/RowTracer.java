package dev.firn.verify;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.change.Column;
import dev.firn.change.MissingValue;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import dev.firn.change.ValueType;
import dev.firn.config.Settings;
import dev.firn.config.TableRule;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.source.ReplicaInspector;
import dev.firn.source.Source;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.transform.ColumnSelection;
import dev.firn.transform.TransformHooks;
import dev.firn.transform.TransformPlan;
import dev.firn.transform.action.StepMismatchException;
import dev.firn.verify.ComparedTable.ComparedColumn;
import dev.firn.verify.RowTrace.Presence;
import dev.firn.verify.RowTrace.Side;
import dev.firn.verify.RowTrace.TracedChange;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.TargetKind;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** Looks up one row of a captured table, at both ends and on its way. For one trace. */
public final class RowTracer {
  /** A hashed key cannot be looked up, but a table of fewer rows can be searched for it. */
  private static final int MOST_SEARCHED_ROWS = 1_000_000;

  private final Settings settings;
  private final SourceBuffer buffer;
  private final TransformHooks hooks;
  private final TableState state;
  private final TableId id;
  private final TableSchema schema;
  private final @Nullable TransformState transform;
  private final Map<String, String> origins = new HashMap<>();
  private final List<String> notes = new ArrayList<>();

  /** As Snowflake has it. */
  private final Map<String, @Nullable Object> key = new LinkedHashMap<>();

  private StepEffects opaque = StepEffects.NOTHING;

  public RowTracer(Settings settings, SourceBuffer buffer, TransformHooks hooks, TableState state) {
    this.settings = settings;
    this.buffer = buffer;
    this.hooks = hooks;
    this.state = state;
    this.id = state.table();
    this.schema =
        buffer
            .state()
            .schema(state.schemaVersion())
            .orElseThrow(
                () ->
                    new SettingsException(
                        id + " has not been captured yet. `firn status` says why."));
    this.transform = buffer.state().stepped().get(id);
    if (transform == null) {
      schema.columnNames().forEach(name -> origins.put(name, name));
    } else {
      origins.putAll(transform.origins());
    }
  }

  /**
   * Reads the source first, since it tells how the key is spelt.
   *
   * @param given the key's arguments, with the source's values or with their hashes
   * @param since no applied change before this is looked for
   */
  public RowTrace trace(List<String> given, Source source, SnowflakeSession session, Instant since)
      throws SQLException {
    if (schema.keyless()) {
      throw new SettingsException(
          id
              + " has no key, so no row of it can be told from another. Give it a primary key, or name its key in table.*.key. `firn verify` shows the rows that differ.");
    }
    Map<String, String> texts = KeyText.split(given, schema.key(), origins);
    Side atSource = source.hasTables() ? readSource(source, texts) : withoutSource(texts);
    AppliedTable applied = buffer.controlTopic().get(ControlEntry.APPLIED_TABLES, id.key());
    long watermark = applied == null ? 0 : applied.watermark();
    Side inSnowflake = readTarget(session, applied);
    List<RowHistory.Entry> history =
        new RowHistory(buffer, state, key, watermark, notes)
            .read(session, ChangeLog.of(settings.name(), id), since);
    if (state.phase() == CapturePhase.HELD || (applied != null && applied.held() != null)) {
      notes.add("The table is held or paused. `firn status` says why.");
    }

    SourceTable named = namedSource();
    ValueGuard guard =
        new ValueGuard(
            buffer,
            state,
            hooks,
            ColumnSelection.of(
                    named,
                    settings.tables().ruleFor(named.id()),
                    buffer.state().namedColumns(named.id()))
                .captured());
    guard.noteArrived(inSnowflake.row(), guard.inTable(watermark));
    history.stream()
        .filter(RowHistory.Entry::hasLanded)
        .map(RowHistory.Entry::change)
        .forEach(change -> guard.noteArrived(change.values(), guard.inChange(change.seq(), true)));
    List<String> columns = schema.columnNames().stream().filter(guard::isSelected).toList();
    return new RowTrace(
        id.toString(),
        applied == null ? null : QualifiedName.of(applied.target()).toString(),
        key,
        columns,
        new Side(atSource.state(), guard.shown(atSource.row(), guard.atSource(opaque))),
        new Side(inSnowflake.state(), guard.shown(inSnowflake.row(), guard.inTable(watermark))),
        columns.stream()
            .filter(column -> isComparable(column, atSource) && isComparable(column, inSnowflake))
            .filter(
                column ->
                    !guard
                        .cell(column, atSource.row())
                        .equals(guard.cell(column, inSnowflake.row())))
            .toList(),
        changes(history, guard),
        notes);
  }

  private boolean isComparable(String column, Side side) {
    return side.row().containsKey(column)
        && !(side.row().get(column) instanceof MissingValue)
        && !opaque.columns().contains(column);
  }

  private List<TracedChange> changes(List<RowHistory.Entry> history, ValueGuard guard) {
    Map<String, @Nullable Object> last = new HashMap<>();
    List<TracedChange> changes = new ArrayList<>();
    for (RowHistory.Entry entry : history) {
      TracedChange change = entry.change();
      String op = change.op();
      Map<String, @Nullable Object> values = new HashMap<>(change.values());
      values
          .keySet()
          .removeIf(
              column ->
                  schema.key().contains(column)
                      || "delete".equals(op)
                      || ("update".equals(op)
                          && last.containsKey(column)
                          && guard.cell(column, last).equals(guard.cell(column, change.values()))));
      if (op != null && !op.equals("update")) {
        last.clear();
      }
      if (change.values().keySet().containsAll(schema.key())) {
        last.putAll(values);
      }
      changes.add(
          new TracedChange(
              change.seq(),
              change.time(),
              op,
              change.progress(),
              guard.shown(values, guard.inChange(change.seq(), entry.hasLanded())),
              change.cause()));
    }
    return changes;
  }

  /** The source's table as far as capture's state tells, which does not keep its types. */
  private SourceTable namedSource() {
    Map<String, ValueType> types = new HashMap<>();
    schema.columns().forEach(column -> types.put(origins.get(column.name()), column.type()));
    ValueType text = ValueType.of(ValueType.Kind.TEXT);
    List<SourceColumn> columns =
        (transform == null ? schema.columnNames() : transform.inputs().keySet())
            .stream()
                .map(name -> new SourceColumn(name, types.getOrDefault(name, text), "", true))
                .toList();
    List<String> sourceKey =
        schema.key().stream().filter(origins::containsKey).map(origins::get).toList();
    TableId from = transform == null ? id : transform.from();
    return new SourceTable(from, columns, sourceKey, sourceKey, SourceTable.RowImage.NONE, null);
  }

  private List<String> hashedColumns() {
    return schema.key().stream()
        .filter(name -> transform != null && origins.containsKey(name))
        .filter(name -> requireNonNull(transform).guarded().contains(origins.get(name)))
        .toList();
  }

  private boolean isGivenAsHash(Map<String, String> texts) {
    List<String> hashed = hashedColumns();
    return !hashed.isEmpty()
        && hashed.stream()
            .allMatch(name -> requireNonNull(texts.get(name)).matches("[0-9a-f]{64}"));
  }

  private boolean hasSecrets() {
    return transform != null
        && hooks.beforeKafka(transform.from()).fingerprint().equals(transform.fingerprint());
  }

  /** Takes the texts as Snowflake's values, until the source has said better. */
  private void takeKey(Map<String, String> texts) {
    if (!hashedColumns().isEmpty() && !isGivenAsHash(texts) && !hasSecrets()) {
      throw new SettingsException(
          "The key of %s is hashed, and only the routes that the pipeline runs have the secret. Give --routes, or the hash that Snowflake has."
              .formatted(id));
    }
    for (Column column : schema.keyColumns()) {
      String text = requireNonNull(texts.get(column.name()));
      key.put(column.name(), KeyText.value(column.name(), column.type(), text));
    }
  }

  /** By the source's names and types. */
  private Map<String, @Nullable Object> sourceKey(SourceTable table, Map<String, String> texts) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    for (SourceColumn column : table.columns()) {
      texts.forEach(
          (name, text) -> {
            if (column.name().equals(origins.get(name))) {
              values.put(column.name(), KeyText.value(name, column.type(), text));
            }
          });
    }
    return values;
  }

  private Side withoutSource(Map<String, String> texts) {
    return unread(texts, "The table comes from a topic, so there is no source to read.");
  }

  private Side unread(Map<String, String> texts, String why) {
    takeKey(texts);
    if (transform != null && !hashedColumns().isEmpty() && !isGivenAsHash(texts)) {
      SourceTable named = namedSource();
      try {
        TransformPlan plan = hooks.beforeKafka(named.id()).plan(named, transform.inputs());
        key.putAll(plan.key(sourceKey(named, texts)));
      } catch (StepMismatchException e) {
        throw new SettingsException(
            "The key of %s is hashed. Give the hash that Snowflake has.".formatted(id));
      }
    }
    return unknown(why);
  }

  private Side unknown(String why) {
    notes.add(why);
    return Side.of(Presence.UNKNOWN);
  }

  private Side readSource(Source source, Map<String, String> texts) {
    ReplicaInspector scanned = new ReplicaInspector(source);
    try (TransformedSourceInspector inspector =
            new TransformedSourceInspector(scanned, buffer, settings.tables());
        TableReader reader = source.reader()) {
      inspector.useRoutes(hooks);
      SourceTable table = inspector.table(id).orElse(null);
      if (table == null
          || inspector.hasSteps(id) != (transform != null)
          || !names(table).containsAll(schema.key())) {
        return unread(
            texts, "The source's table has changed or gone, and capture has not followed.");
      }
      takeKey(texts);
      opaque = inspector.opaque(id);
      if (lacksHiddenColumn(scanned)) {
        notes.add(
            "A hidden column has left the source's table, and may have been renamed to another. So the source's values are shown only where Snowflake has them too.");
        opaque = opaque.and(StepEffects.ROWS);
      }
      SourceTable input =
          inspector.inputOf(table.only(name -> transform != null || origins.containsKey(name)));
      if (isGivenAsHash(texts) && !isAlsoAKeyOf(input, reader, texts)) {
        return search(inspector, scanned, table);
      }
      Map<String, @Nullable Object> sourceKey = sourceKey(input, texts);
      List<Map<String, @Nullable Object>> rows = lookUp(reader, input, sourceKey);
      // The source may take another spelling for the same value, as of a UUID in capitals.
      rows.stream()
          .findFirst()
          .ifPresent(row -> sourceKey.replaceAll((name, old) -> row.get(name)));
      key.putAll(inspector.keyOf(id, sourceKey));
      return rows.isEmpty()
          ? Side.of(Presence.MISSING)
          : rows.stream()
              .flatMap(row -> inspector.outputOf(id, row).stream())
              .filter(this::hasKey)
              .findFirst()
              .map(row -> new Side(Presence.PRESENT, row))
              .orElseGet(this::leftOut);
    } catch (SourceException e) {
      if (e.kind() == SourceException.Kind.REFUSED) {
        throw e;
      }
      return unread(texts, "The source could not be read: " + e.getMessage());
    }
  }

  /** Columns are known here by their names alone, and capture may be behind. */
  private boolean lacksHiddenColumn(SourceInspector source) {
    TableId from = namedSource().id();
    Map<String, String> excluded = new HashMap<>(buffer.state().namedColumns(from));
    excluded.keySet().retainAll(settings.tables().ruleFor(from).excludeColumns());
    Set<String> hidden = new HashSet<>(excluded.values());
    hidden.addAll(transform == null ? Set.of() : transform.guarded());
    return !hidden.isEmpty()
        && source.tables().stream()
            .noneMatch(table -> table.id().equals(from) && names(table).containsAll(hidden));
  }

  /** The source's own values may look like hashes. */
  private boolean isAlsoAKeyOf(SourceTable input, TableReader reader, Map<String, String> texts) {
    List<String> hashed = hashedColumns().stream().map(origins::get).toList();
    return hasSecrets()
        && input.only(hashed::contains).columns().stream()
            .allMatch(column -> column.type().kind() == ValueType.Kind.TEXT)
        && !lookUp(reader, input, sourceKey(input, texts)).isEmpty();
  }

  private static List<String> names(SourceTable table) {
    return table.columns().stream().map(SourceColumn::name).toList();
  }

  /** No row has a value that its column's type refuses. */
  private static List<Map<String, @Nullable Object>> lookUp(
      TableReader reader, SourceTable table, Map<String, @Nullable Object> key) {
    try {
      return reader.readByKey(table, List.of(key));
    } catch (SourceException e) {
      SQLException cause = ExceptionUtils.throwableOfType(e, SQLException.class);
      if (cause != null && String.valueOf(cause.getSQLState()).startsWith("22")) {
        return List.of();
      }
      throw e;
    }
  }

  private Side leftOut() {
    if (opaque.rows()) {
      return unknown("The source has the row, but steps that trace cannot repeat decide its fate.");
    }
    return Side.of(
        schema.key().stream().allMatch(origins::containsKey)
            ? Presence.FILTERED
            : Presence.MISSING);
  }

  private static boolean isTooLarge(ReplicaInspector scanned, SourceTable table) {
    try (TableReader reader = scanned.reader(table)) {
      return reader.hasRows(table, MOST_SEARCHED_ROWS);
    }
  }

  private Side search(
      TransformedSourceInspector inspector, ReplicaInspector scanned, SourceTable table) {
    if (!hasSecrets() || isTooLarge(scanned, inspector.inputOf(table))) {
      return unknown(
          "The source cannot be asked for a hash. Give the key as the source has it, with your routes.");
    }
    List<Map<String, @Nullable Object>> found = new ArrayList<>();
    inspector.scan(
        table,
        values -> {
          Map<String, @Nullable Object> row = table.row(values);
          if (hasKey(row)) {
            found.add(row);
          }
        });
    return found.isEmpty() ? Side.of(Presence.MISSING) : new Side(Presence.PRESENT, found.get(0));
  }

  private boolean hasKey(Map<String, @Nullable Object> row) {
    List<Column> columns = schema.keyColumns();
    return KeyText.identity(columns, row).equals(KeyText.identity(columns, key));
  }

  /** The table has the columns of the schema at its watermark. */
  private Side readTarget(SnowflakeSession session, @Nullable AppliedTable applied)
      throws SQLException {
    if (!TargetKind.of(settings, id).storesRows()) {
      return unknown("The table is in log mode, so Snowflake has its changes and no present row.");
    }
    TableSchema then =
        buffer.state().schemas(id).stream()
            .filter(version -> applied != null && version.version() <= applied.watermark())
            .reduce((older, newer) -> newer)
            .orElse(null);
    if (applied == null || then == null) {
      notes.add("The table is not in Snowflake yet.");
      return Side.of(Presence.MISSING);
    }
    Map<String, @Nullable Object> keyThen = RowHistory.inPresentColumns(schema, then, key);
    if (keyThen.size() < key.size() || !applied.columns().keySet().containsAll(keyThen.keySet())) {
      return unknown("Snowflake has not followed a change to the table's key yet.");
    }
    List<ComparedColumn> columns =
        then.columns().stream()
            .filter(column -> applied.columns().containsKey(column.name()))
            .map(
                column ->
                    new ComparedColumn(
                        column.name(),
                        requireNonNull(applied.columns().get(column.name())),
                        column.type()))
            .toList();
    List<String> names = columns.stream().map(ComparedColumn::name).toList();
    TableRule rule = settings.tables().ruleFor(id);
    Set<String> conditions = new LinkedHashSet<>();
    conditions.add(ComparisonBaseline.presentRows(id, rule));
    conditions.add(ComparisonBaseline.ownRows(id, rule));
    boolean deleted = false;
    for (String condition : conditions) {
      ComparedTable compared =
          new ComparedTable(
              namedSource(),
              QualifiedName.of(applied.target()),
              condition,
              columns,
              keyThen.keySet().stream().map(names::indexOf).toList());
      List<List<@Nullable Object>> rows = new ArrayList<>();
      new TargetTableReader(session, compared).withKeys(List.of(keyThen), rows::add);
      if (!rows.isEmpty()) {
        return deleted ? Side.of(Presence.DELETED) : present(then, names, rows);
      }
      deleted = true;
    }
    return Side.of(Presence.MISSING);
  }

  private Side present(TableSchema then, List<String> names, List<List<@Nullable Object>> rows) {
    if (rows.size() > 1) {
      notes.add("Snowflake has the row %d times. One of them is shown.".formatted(rows.size()));
    }
    Map<String, @Nullable Object> row = new HashMap<>();
    names.forEach(name -> row.put(name, rows.get(0).get(row.size())));
    return new Side(Presence.PRESENT, RowHistory.inPresentColumns(then, schema, row));
  }
}
