package dev.firn.standin.translate.metadata;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.ParameterValues;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.DdlStatement;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.DuckDbQuery;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.translate.metadata.MetadataRows.Placed;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The answers to SHOW and DESCRIBE. */
public final class ShowAndDescribe {
  private static final int MAX_SHOWN_ROWS = 10_000;

  private final Translation translation;
  private final Catalog catalog;
  private final SessionContext session;

  public ShowAndDescribe(Translation translation) {
    this.translation = translation;
    this.catalog = translation.catalog();
    this.session = translation.session();
  }

  static String viewText(CatalogObject view) {
    return "CREATE VIEW " + view.name() + " AS " + view.query();
  }

  public DuckDbQuery describe(SqlStatement.Describe describe) {
    ObjectKind kind = describe.kind();
    if (kind == ObjectKind.USER) {
      return new AccessDescriptions(translation).user(describe.name());
    }
    CatalogObject entry = catalog.get(kind, session.qualify(describe.name(), kind.depth()));
    return switch (kind) {
      case TABLE, VIEW, DYNAMIC_TABLE -> describe(entry);
      case STAGE -> new ObjectDescriptions(translation).stage(entry);
      case PIPE, STREAM, TASK -> listing(kind).of(List.of(entry));
      default -> throw SqlError.unsupported("DESCRIBE " + kind.keywords());
    };
  }

  private MetadataRows<CatalogObject> listing(ObjectKind kind) {
    MetadataRows<CatalogObject> first =
        kind == ObjectKind.WAREHOUSE
            ? new MetadataRows<CatalogObject>(translation)
                .text("name", entry -> entry.name().last())
            : kind.outsideDatabases() ? objects() : inSchema();
    return new ObjectDescriptions(translation).of(kind, owned(first));
  }

  private DuckDbQuery describe(CatalogObject table) {
    return new MetadataRows<Placed>(translation)
        .text("name", row -> row.column().name())
        .text("type", row -> row.column().type())
        .text("kind", row -> "COLUMN")
        .text("null?", row -> row.column().nullable() ? "Y" : "N")
        .text("default", row -> row.column().defaultValue())
        .text("primary key", row -> keyPosition(row) > 0 ? "Y" : "N")
        .text("unique key", row -> "N")
        .text("check", row -> null)
        .text("expression", row -> null)
        .text("comment", row -> row.column().comment())
        .text("policy name", row -> policyName(row.column().policy()))
        .text("privacy domain", row -> null)
        .of(Placed.in(List.of(table)));
  }

  public DuckDbQuery show(SqlStatement.Show show) {
    Predicate<String> like = like(show.like());
    return switch (show.what()) {
      case "DATABASES" ->
          owned(objects()).of(limited(named(ObjectName.of(), ObjectKind.DATABASE, like)));
      case "SCHEMAS" ->
          owned(objects().parts(CatalogObject::name, "database_name"))
              .of(limited(named(scope(show, 1), ObjectKind.SCHEMA, like)));
      case "TABLES" ->
          tables()
              .of(
                  paged(
                      show,
                      Stream.of(ObjectKind.TABLE, ObjectKind.DYNAMIC_TABLE)
                          .flatMap(kind -> named(scope(show, 2), kind, like).stream())
                          .toList()));
      case "VIEWS" ->
          owned(inSchema())
              .text("text", ShowAndDescribe::viewText)
              .of(paged(show, named(scope(show, 2), ObjectKind.VIEW, like)));
      case "STAGES", "PIPES", "STREAMS", "TASKS", "DYNAMIC_TABLES" -> {
        ObjectKind kind = ObjectKind.valueOf(show.what().replaceFirst("S$", ""));
        yield listing(kind).of(paged(show, named(scope(show, 2), kind, like)));
      }
      case "CHANNELS" -> channels(named(scope(show, 3), ObjectKind.TABLE, any -> true), like);
      case "COLUMNS" -> columns(columnsIn(show, row -> like.test(row.column().name())));
      case "PRIMARY KEYS" ->
          ofColumns()
              .integer("key_sequence", ShowAndDescribe::keyPosition)
              .of(columnsIn(show, row -> keyPosition(row) > 0));
      case "WAREHOUSES", "ROLES", "USERS" -> {
        ObjectKind kind = ObjectKind.valueOf(show.what().replaceFirst("S$", ""));
        yield listing(kind)
            .of(
                catalog.all(kind).stream()
                    .filter(entry -> like.test(entry.name().last()))
                    .toList());
      }
      default -> parameters(show.scope(), like);
    };
  }

  private MetadataRows<CatalogObject> tables() {
    Map<Long, Long> counts = new HashMap<>();
    Function<CatalogObject, Long> rows =
        table ->
            counts.computeIfAbsent(table.id(), id -> translation.tables().committedRowCount(table));
    return owned(
            inSchema()
                .text("kind", table -> table.flag(DdlStatement.TRANSIENT) ? "TRANSIENT" : "TABLE"))
        .integer("rows", rows::apply)
        .integer("bytes", table -> rows.apply(table) * translation.tables().rowBytes())
        .text(
            "cluster_by",
            table ->
                table.clusteringColumns().isEmpty()
                    ? ""
                    : "LINEAR" + table.property(DdlStatement.CLUSTER_BY))
        .text("retention_time", CatalogObject::retentionDays)
        .text("automatic_clustering", table -> table.flag(DdlStatement.RECLUSTERS) ? "ON" : "OFF")
        .text("is_dynamic", table -> table.kind() == ObjectKind.TABLE ? "N" : "Y");
  }

  private DuckDbQuery parameters(@Nullable ObjectName warehouse, Predicate<String> like) {
    Map<String, String> values =
        warehouse == null
            ? session.parameters().values()
            : Map.of(
                ParameterValues.STATEMENT_TIMEOUT,
                String.valueOf(
                    ParameterValues.of(catalog.get(ObjectKind.WAREHOUSE, warehouse).properties())
                        .number(ParameterValues.STATEMENT_TIMEOUT)));
    return new MetadataRows<Map.Entry<String, String>>(translation)
        .text("key", Map.Entry::getKey)
        .text("value", Map.Entry::getValue)
        .text("default", row -> ParameterValues.DEFAULTS.values().get(row.getKey()))
        .of(values.entrySet().stream().filter(row -> like.test(row.getKey())).toList());
  }

  /** A name without a keyword has the depth of whatever holds the things shown. */
  private ObjectName scope(SqlStatement.Show show, int usualDepth) {
    ObjectName written = show.scope();
    int depth = Objects.requireNonNullElse(show.depth(), usualDepth);
    if (written == null) {
      List<String> path = session.path().parts();
      return new ObjectName(path.subList(0, Math.min(depth, path.size())));
    }
    ObjectKind kind = ObjectKind.ofDepth(depth);
    ObjectName scope = session.qualify(written, kind.depth());
    if (kind != ObjectKind.TABLE && catalog.find(kind, scope).isEmpty()) {
      throw SqlError.missingScope();
    }
    return catalog.get(kind, scope).name();
  }

  private List<CatalogObject> named(ObjectName scope, ObjectKind kind, Predicate<String> like) {
    List<CatalogObject> found = new ArrayList<>();
    for (CatalogObject entry : catalog.within(scope)) {
      if (entry.kind() == kind) {
        found.add(entry);
      } else if (kind == ObjectKind.SCHEMA && entry.kind() == ObjectKind.DATABASE) {
        found.add(entry.informationSchema());
      }
    }
    return found.stream().filter(entry -> like.test(entry.name().last())).toList();
  }

  private List<Placed> columnsIn(SqlStatement.Show show, Predicate<Placed> wanted) {
    List<CatalogObject> tables =
        catalog.within(scope(show, 3)).stream()
            .filter(entry -> entry.kind().namespace() == ObjectKind.TABLE)
            .toList();
    return limited(Placed.in(tables).stream().filter(wanted).toList());
  }

  private static List<CatalogObject> paged(SqlStatement.Show show, List<CatalogObject> entries) {
    SqlStatement.Page page = show.page();
    return limited(
        page == null
            ? entries
            : entries.stream()
                .filter(entry -> entry.name().last().compareTo(page.after()) > 0)
                .sorted(Comparator.comparing(entry -> String.join("\0", entry.name().parts())))
                .limit(page.limit())
                .toList());
  }

  private static <T> List<T> limited(List<T> rows) {
    if (rows.size() > MAX_SHOWN_ROWS) {
      throw new SqlError(
          90153,
          "22000",
          "The result set size exceeded the max number of rows(10000) supported for SHOW statements.");
    }
    return rows;
  }

  private DuckDbQuery channels(List<CatalogObject> tables, Predicate<String> like) {
    record Channel(CatalogObject table, String name, Optional<String> token) {}
    List<Channel> channels = new ArrayList<>();
    for (CatalogObject table : tables) {
      translation
          .tables()
          .offsetTokens(table)
          .forEach((name, token) -> channels.add(new Channel(table, name, token)));
    }
    return new MetadataRows<Channel>(translation)
        .text("name", Channel::name)
        .text("table_name", channel -> channel.table().name().last())
        .text("offset_token", channel -> channel.token().orElse(null))
        .of(limited(channels.stream().filter(channel -> like.test(channel.name())).toList()));
  }

  private DuckDbQuery columns(List<Placed> rows) {
    return ofColumns()
        .text("data_type", ShowAndDescribe::typeAsJson)
        .text("null?", row -> row.column().nullable() ? "true" : "NOT_NULL")
        .text("default", row -> Objects.toString(row.column().defaultValue(), ""))
        .text("kind", row -> "COLUMN")
        .text("comment", row -> Objects.toString(row.column().comment(), ""))
        .text("autoincrement", row -> "")
        .of(rows);
  }

  private static String typeAsJson(Placed row) {
    SqlType type = row.column().type();
    String details =
        switch (type.kind()) {
          case NUMBER -> "\"FIXED\",\"precision\":" + type.size() + ",\"scale\":" + type.scale();
          case FLOAT -> "\"REAL\"";
          case TEXT, BINARY -> "\"" + type.kind() + "\",\"length\":" + type.size();
          case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ ->
              "\"" + type.kind() + "\",\"precision\":0,\"scale\":" + type.scale();
          default -> "\"" + type.kind() + "\"";
        };
    return "{\"type\":" + details + ",\"nullable\":" + row.column().nullable() + "}";
  }

  private MetadataRows<Placed> ofColumns() {
    return new MetadataRows<Placed>(translation)
        .parts(row -> row.table().name(), "database_name", "schema_name", "table_name")
        .text("column_name", row -> row.column().name());
  }

  private MetadataRows<CatalogObject> objects() {
    return new MetadataRows<CatalogObject>(translation)
        .time("created_on", CatalogObject::createdAtMillis)
        .text("name", entry -> entry.name().last());
  }

  private MetadataRows<CatalogObject> inSchema() {
    return objects().parts(CatalogObject::name, "database_name", "schema_name");
  }

  private static MetadataRows<CatalogObject> owned(MetadataRows<CatalogObject> listing) {
    return listing
        .text("comment", entry -> Objects.toString(entry.comment(), ""))
        .text("owner", CatalogObject::owner);
  }

  private static int keyPosition(Placed row) {
    return row.table().primaryKey().indexOf(row.column().id()) + 1;
  }

  private @Nullable ObjectName policyName(@Nullable Long id) {
    return id == null ? null : translation.account().find(id).map(CatalogObject::name).orElse(null);
  }

  /** The pattern of SHOW ignores case, and a backslash escapes a wildcard. */
  private static Predicate<String> like(@Nullable String pattern) {
    if (pattern == null) {
      return name -> true;
    }
    StringBuilder regex = new StringBuilder();
    boolean escaped = false;
    for (int c : pattern.codePoints().toArray()) {
      boolean wildcard = !escaped && (c == '%' || c == '_');
      escaped = !escaped && c == '\\';
      if (wildcard) {
        regex.append(c == '%' ? ".*" : ".");
      } else if (!escaped) {
        regex.append(Pattern.quote(Character.toString(c)));
      }
    }
    return Pattern.compile("(?isu)" + regex).asMatchPredicate();
  }
}
