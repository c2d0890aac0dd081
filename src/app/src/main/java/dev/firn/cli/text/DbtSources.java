package dev.firn.cli.text;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator.Feature;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.snowflake.sql.Identifiers;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.layout.MetadataColumn;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.function.Failable;
import org.jspecify.annotations.Nullable;

/** A sources file of dbt 1.10 or later, with a source for each schema. */
public final class DbtSources {
  private static final int MISSED_ROUNDS_FOR_AN_ERROR = 3;

  /** The columns whose comments Firn knows its tables by. */
  private static final Set<String> MARKED =
      Set.of(MetadataColumn.SEQ.sql(), MetadataColumn.ORIGIN.sql());

  private final QualifiedName freshness;
  private final ObjectNode file = RecordFormat.JSON.createObjectNode().put("version", 2);
  private final ArrayNode sources = file.putArray("sources");
  private final Map<String, ArrayNode> tablesBySchema = new HashMap<>();
  private final Set<QualifiedName> added = new HashSet<>();

  /**
   * @param freshness the view of that name
   */
  public DbtSources(QualifiedName freshness) {
    this.freshness = freshness;
  }

  /**
   * Adds a table once, however many shards it has.
   *
   * @param longestLag null for a table that has no row in the view
   */
  public void add(
      QualifiedName target,
      String comment,
      List<TableColumn> columns,
      @Nullable Duration longestLag) {
    if (!added.add(target)) {
      return;
    }
    ObjectNode table =
        tablesBySchema.computeIfAbsent(target.schemaSql(), first -> addSource(target)).addObject();
    table.put("name", name(target.name())).put("identifier", literal(target.name()));
    describe(table, comment);
    if (longestLag != null) {
      addFreshness(table.putObject("config"), target, longestLag);
    }
    ArrayNode list = table.putArray("columns");
    for (TableColumn column : columns) {
      ObjectNode entry = list.addObject().put("name", name(column.name()));
      if (needsQuotes(column.name())) {
        entry.put("quote", true);
      }
      entry.put("data_type", column.type().toLowerCase(Locale.ROOT));
      describe(entry, MARKED.contains(column.name()) ? null : column.comment());
    }
  }

  public boolean isEmpty() {
    return added.isEmpty();
  }

  public String yaml() {
    // With every text in quotes, since dbt's YAML 1.1 takes a column called no or on for a boolean.
    return Failable.get(
        () ->
            YAMLMapper.builder()
                .disable(Feature.WRITE_DOC_START_MARKER, Feature.SPLIT_LINES)
                .build()
                .writeValueAsString(file));
  }

  private ArrayNode addSource(QualifiedName table) {
    String database = table.database().equals(freshness.database()) ? "" : table.database() + "_";
    ObjectNode source = sources.addObject().put("name", name(database + table.schema()));
    source.put("database", literal(table.database())).put("schema", literal(table.schema()));
    source.put("loader", "firn");
    source.putObject("quoting").put("database", true).put("schema", true).put("identifier", true);
    return source.putArray("tables");
  }

  /**
   * The table's own rows would make a quiet table look stale. A shard without a time counts as old.
   */
  private void addFreshness(ObjectNode config, QualifiedName target, Duration longestLag) {
    String query =
        "SELECT MIN(COALESCE(SOURCE_TIME, '1970-01-01'::TIMESTAMP_TZ)) FROM %s WHERE TARGET = %s AND STATE <> 'gone'"
            .formatted(freshness.shortSql(), Sql.text(target.toString()));
    config.put("loaded_at_query", literal(query));
    long minutes = longestLag.minusNanos(1).toMinutes() + 1;
    ObjectNode limits = config.putObject("freshness");
    limits.putObject("warn_after").put("count", minutes).put("period", "minute");
    limits
        .putObject("error_after")
        .put("count", MISSED_ROUNDS_FOR_AN_ERROR * minutes)
        .put("period", "minute");
  }

  private static void describe(ObjectNode entry, @Nullable String comment) {
    if (comment != null && !comment.isBlank()) {
      entry.put("description", literal(comment));
    }
  }

  /** In lower case, as dbt's users write it, where Snowflake takes that for the same name. */
  private static String name(String stored) {
    return literal(needsQuotes(stored) ? stored : stored.toLowerCase(Locale.ROOT));
  }

  private static boolean needsQuotes(String name) {
    return !Identifiers.sql(name).equals(name);
  }

  /** dbt renders every text as a Jinja template. */
  private static String literal(String text) {
    return text.replaceAll("\\{(?=[{%#])", "{{ '{' }}");
  }
}
