package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Parameters;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.translate.Listing.Placed;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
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
final class Descriptions {
  private static final int MAX_SHOWN_ROWS = 10_000;

  private final Translation translation;
  private final Catalog catalog;
  private final Context session;

  Descriptions(Translation translation) {
    this.translation = translation;
    this.catalog = translation.catalog();
    this.session = translation.session();
  }

  static String viewText(Entry view) {
    return "CREATE VIEW " + view.name() + " AS " + view.query();
  }

  Rows describe(Statement.Describe describe) {
    ObjectKind kind = describe.kind();
    if (kind == ObjectKind.USER) {
      return new AccessDescriptions(translation).user(describe.name());
    }
    Entry entry = catalog.get(kind, session.qualify(describe.name(), kind.depth()));
    return switch (kind) {
      case TABLE, VIEW, DYNAMIC_TABLE -> describe(entry);
      case STAGE -> new ObjectDescriptions(translation).stage(entry);
      case PIPE, STREAM, TASK -> listing(kind).of(List.of(entry));
      default -> throw SqlError.unsupported("DESCRIBE " + kind.keywords());
    };
  }

  private Listing<Entry> listing(ObjectKind kind) {
    Listing<Entry> first =
        kind == ObjectKind.WAREHOUSE
            ? new Listing<Entry>(translation).text("name", entry -> entry.name().last())
            : kind.outsideDatabases() ? objects() : inSchema();
    return new ObjectDescriptions(translation).of(kind, owned(first));
  }

  private Rows describe(Entry table) {
    return new Listing<Placed>(translation)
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

  Rows show(Statement.Show show) {
    Predicate<String> like = like(show.like());
    return switch (show.what()) {
      case "DATABASES" -> owned(objects()).of(limited(named(Name.of(), ObjectKind.DATABASE, like)));
      case "SCHEMAS" ->
          owned(objects().text("database_name", part(0)))
              .of(limited(named(scope(show, 1), ObjectKind.SCHEMA, like)));
      case "TABLES" ->
          owned(inSchema().text("kind", table -> "TABLE"))
              .add("rows", Type.INTEGER, translation.tables()::committedRowCount)
              .text("is_dynamic", table -> table.kind() == ObjectKind.TABLE ? "N" : "Y")
              .of(
                  paged(
                      show,
                      Stream.of(ObjectKind.TABLE, ObjectKind.DYNAMIC_TABLE)
                          .flatMap(kind -> named(scope(show, 2), kind, like).stream())
                          .toList()));
      case "VIEWS" ->
          owned(inSchema())
              .text("text", Descriptions::viewText)
              .of(paged(show, named(scope(show, 2), ObjectKind.VIEW, like)));
      case "STAGES", "PIPES", "STREAMS", "TASKS", "DYNAMIC_TABLES" -> {
        ObjectKind kind = ObjectKind.valueOf(show.what().replaceFirst("S$", ""));
        yield listing(kind).of(paged(show, named(scope(show, 2), kind, like)));
      }
      case "CHANNELS" -> channels(named(scope(show, 3), ObjectKind.TABLE, any -> true), like);
      case "COLUMNS" -> columns(columnsIn(show, row -> like.test(row.column().name())));
      case "PRIMARY KEYS" ->
          ofColumns()
              .add("key_sequence", Type.INTEGER, Descriptions::keyPosition)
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

  private Rows parameters(@Nullable Name warehouse, Predicate<String> like) {
    Map<String, String> values =
        warehouse == null
            ? session.parameters().values()
            : Map.of(
                Parameters.STATEMENT_TIMEOUT,
                String.valueOf(
                    Parameters.of(catalog.get(ObjectKind.WAREHOUSE, warehouse).properties())
                        .number(Parameters.STATEMENT_TIMEOUT)));
    return new Listing<Map.Entry<String, String>>(translation)
        .text("key", Map.Entry::getKey)
        .text("value", Map.Entry::getValue)
        .text("default", row -> Parameters.DEFAULTS.values().get(row.getKey()))
        .of(values.entrySet().stream().filter(row -> like.test(row.getKey())).toList());
  }

  /** A name without a keyword has the depth of whatever holds the things shown. */
  private Name scope(Statement.Show show, int usualDepth) {
    Name written = show.scope();
    int depth = Objects.requireNonNullElse(show.depth(), usualDepth);
    if (written == null) {
      List<String> path = session.path().parts();
      return new Name(path.subList(0, Math.min(depth, path.size())));
    }
    ObjectKind kind =
        depth == 3 ? ObjectKind.TABLE : depth == 2 ? ObjectKind.SCHEMA : ObjectKind.DATABASE;
    Name scope = session.qualify(written, kind.depth());
    if (kind != ObjectKind.TABLE && catalog.find(kind, scope).isEmpty()) {
      throw SqlError.compilation(
          2043, "02000", "Object does not exist, or operation cannot be performed.");
    }
    return catalog.get(kind, scope).name();
  }

  private List<Entry> named(Name scope, ObjectKind kind, Predicate<String> like) {
    List<Entry> found = new ArrayList<>();
    for (Entry entry : catalog.within(scope)) {
      if (entry.kind() == kind) {
        found.add(entry);
      } else if (kind == ObjectKind.SCHEMA && entry.kind() == ObjectKind.DATABASE) {
        found.add(entry.withName(entry.name().child(Catalog.INFORMATION_SCHEMA)).withComment(null));
      }
    }
    return found.stream().filter(entry -> like.test(entry.name().last())).toList();
  }

  private List<Placed> columnsIn(Statement.Show show, Predicate<Placed> wanted) {
    List<Entry> tables =
        catalog.within(scope(show, 3)).stream()
            .filter(entry -> entry.kind().namespace() == ObjectKind.TABLE)
            .toList();
    return limited(Placed.in(tables).stream().filter(wanted).toList());
  }

  private static List<Entry> paged(Statement.Show show, List<Entry> entries) {
    Statement.Page page = show.page();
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

  private Rows channels(List<Entry> tables, Predicate<String> like) {
    record Channel(Entry table, String name, Optional<String> token) {}
    List<Channel> channels = new ArrayList<>();
    for (Entry table : tables) {
      translation
          .tables()
          .offsetTokens(table)
          .forEach((name, token) -> channels.add(new Channel(table, name, token)));
    }
    return new Listing<Channel>(translation)
        .text("name", Channel::name)
        .text("table_name", channel -> channel.table().name().last())
        .text("offset_token", channel -> channel.token().orElse(null))
        .of(limited(channels.stream().filter(channel -> like.test(channel.name())).toList()));
  }

  private Rows columns(List<Placed> rows) {
    return ofColumns()
        .text("data_type", Descriptions::typeAsJson)
        .text("null?", row -> row.column().nullable() ? "true" : "NOT_NULL")
        .text("default", row -> Objects.toString(row.column().defaultValue(), ""))
        .text("kind", row -> "COLUMN")
        .text("comment", row -> Objects.toString(row.column().comment(), ""))
        .text("autoincrement", row -> "")
        .of(rows);
  }

  private static String typeAsJson(Placed row) {
    Type type = row.column().type();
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

  private Listing<Placed> ofColumns() {
    Function<Integer, Listing.Cell<Placed>> part = index -> row -> part(index).of(row.table());
    return new Listing<Placed>(translation)
        .text("database_name", part.apply(0))
        .text("schema_name", part.apply(1))
        .text("table_name", part.apply(2))
        .text("column_name", row -> row.column().name());
  }

  private Listing<Entry> objects() {
    return new Listing<Entry>(translation)
        .add(
            "created_on",
            Type.TIMESTAMP_LTZ,
            entry -> Instant.ofEpochMilli(entry.createdAtMillis()))
        .text("name", entry -> entry.name().last());
  }

  private Listing<Entry> inSchema() {
    return objects().text("database_name", part(0)).text("schema_name", part(1));
  }

  private static Listing<Entry> owned(Listing<Entry> listing) {
    return listing
        .text("comment", entry -> Objects.toString(entry.comment(), ""))
        .text("owner", Entry::owner);
  }

  private static Listing.Cell<Entry> part(int index) {
    return entry -> entry.name().parts().get(index);
  }

  private static int keyPosition(Placed row) {
    return row.table().primaryKey().indexOf(row.column().id()) + 1;
  }

  private @Nullable Name policyName(@Nullable Long id) {
    return id == null ? null : translation.account().find(id).map(Entry::name).orElse(null);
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
