package dev.firn.standin.translate;

import static java.util.Objects.requireNonNull;

import dev.firn.standin.catalog.AttachedPolicy;
import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.StatementParser;
import dev.firn.standin.translate.function.SystemFunctions;
import dev.firn.standin.translate.function.TableFunctions;
import dev.firn.standin.translate.metadata.InformationSchemaViews;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Translates what follows FROM. */
final class FromTranslator {
  /**
   * A table that a statement changes.
   *
   * @param source the rows and values that its policies let the statement see
   * @param rowId the column that identifies its rows
   * @param stored its columns unmasked, which an update keeps unless it sets them
   */
  record Target(CatalogObject table, FromClause source, String rowId, List<TypedSql> stored) {}

  private final Translation translation;
  private final NameScope outer;
  private final String inputNumber;

  FromTranslator(Translation translation, NameScope outer) {
    this(translation, outer, "1");
  }

  /**
   * @param inputNumber SQL that tells apart the rows which a table function is called for
   */
  private FromTranslator(Translation translation, NameScope outer, String inputNumber) {
    this.inputNumber = inputNumber;
    this.translation = translation;
    this.outer = outer;
  }

  FromClause translate(ParsedQuery.From from) {
    if (from instanceof ParsedQuery.Table table) {
      return table(table);
    } else if (from instanceof ParsedQuery.Derived derived) {
      return named(ObjectName.of(), derived.alias(), translation.query(derived.query(), outer));
    } else if (from instanceof ParsedQuery.StagedRecords records) {
      return staged(records);
    } else if (from instanceof ParsedQuery.Sample sample) {
      return sampled(sample);
    } else if (from instanceof ParsedQuery.TableFunction function) {
      return named(
          ObjectName.of(),
          function.alias(),
          new TableFunctions(translation, outer, function).translate(inputNumber));
    }
    return join((ParsedQuery.Join) from);
  }

  Target target(ParsedQuery.Table written) {
    return target(written, true);
  }

  /** For INSERT and TRUNCATE, to which no policy applies. */
  Target wholeTarget(ObjectName table) {
    return target(new ParsedQuery.Table(table, null), false);
  }

  private Target target(ParsedQuery.Table written, boolean withPolicies) {
    CatalogObject table =
        translation.catalog().get(ObjectKind.TABLE, outer.context().qualify(written.name(), 3));
    if (table.kind() != ObjectKind.TABLE) {
      throw SqlError.invalid(
          "The target of DML must be a table, but '%s' is a %s."
              .formatted(table.name(), table.kind().title().toLowerCase(Locale.ROOT)));
    }
    List<NamedSql> fields = new ArrayList<>(storedFields(table));
    fields.add(new NamedSql("", DuckDbSql.ROW_ID, SqlType.COUNT));
    boolean hides = withPolicies && !AttachedPolicy.on(translation.account(), table).isEmpty();
    if (hides) {
      fields.addAll(storedFields(table));
    }
    DuckDbQuery rows = hides ? protect(table, scan(table, fields)) : scan(table, fields);
    int width = table.columns().size();
    DuckDbQuery visible = new DuckDbQuery(rows.sql(), rows.fields().subList(0, width));
    List<TypedSql> terms = rows.terms();
    return new Target(
        table,
        named(table.name(), written.alias(), visible),
        terms.get(width).sql(),
        hides ? terms.subList(width + 1, terms.size()) : visible.terms());
  }

  private DuckDbQuery protect(CatalogObject table, DuckDbQuery rows) {
    return new PolicyEnforcement(translation, outer).protect(table, rows);
  }

  /** The file's name stays a constant, so that what follows from it is computed once. */
  private FromClause staged(ParsedQuery.StagedRecords records) {
    List<NamedSql> read = new ArrayList<>();
    for (int i = 1; i <= records.fields(); i++) {
      read.add(new NamedSql("$" + i, "f" + i, records.type()));
    }
    read.add(new NamedSql("METADATA$FILE_ROW_NUMBER", "number", SqlType.COUNT));
    DuckDbQuery rows = DuckDbQuery.from(translation, read, records.sql());
    List<NamedSql> fields = new ArrayList<>(rows.fields());
    fields.add(new NamedSql("METADATA$FILENAME", DuckDbSql.literal(records.file()), SqlType.TEXT));
    return named(ObjectName.of(), records.alias(), new DuckDbQuery(rows.sql(), fields));
  }

  private FromClause sampled(ParsedQuery.Sample sample) {
    FromClause whole = translate(sample.from());
    String seed = sample.seed() == null ? "" : ", " + sample.seed();
    String how = sample.size() + (sample.ofRows() ? " ROWS" : " PERCENT (bernoulli" + seed + ")");
    return whole.within("(FROM ", " USING SAMPLE " + how + ")");
  }

  private FromClause table(ParsedQuery.Table table) {
    Optional<DuckDbQuery> common = outer.commonTable(table.name());
    if (common.isPresent()) {
      return named(
          table.name(),
          table.alias(),
          DuckDbQuery.from(translation, common.get().fields(), common.get().sql()));
    }
    ObjectName name = outer.context().qualify(table.name(), 3);
    return named(name, table.alias(), stored(name));
  }

  private DuckDbQuery stored(ObjectName name) {
    Privileges access = outer.context().access(translation.account());
    Catalog catalog = access.visible();
    if (name.parent().last().equals(Catalog.INFORMATION_SCHEMA)) {
      catalog.requireParent(name.parent());
      translation.markTableRead();
      return new InformationSchemaViews(translation, name.parent().parent()).view(name.last());
    }
    catalog.requireParent(name);
    CatalogObject entry =
        catalog.find(ObjectKind.TABLE, name).orElseThrow(() -> SqlError.missing("Object", name));
    access.require(entry, "SELECT");
    if (entry.kind() == ObjectKind.VIEW) {
      return protect(entry, view(entry, requireNonNull(entry.query())));
    }
    translation.read().add(entry);
    return entry.kind() == ObjectKind.STREAM
        ? stream(entry)
        : protect(entry, scan(entry, storedFields(entry)));
  }

  private DuckDbQuery stream(CatalogObject stream) {
    SystemFunctions.requireReadable(translation, stream);
    List<NamedSql> fields = new ArrayList<>(storedFields(stream));
    fields.add(new NamedSql("METADATA$ACTION", TypedSql.text("INSERT")));
    fields.add(new NamedSql("METADATA$ISUPDATE", "false", SqlType.BOOLEAN));
    fields.add(new NamedSql("METADATA$ROW_ID", "sha1(id::VARCHAR)", SqlType.TEXT));
    return protect(translation.account().sourceOf(stream).orElseThrow(), scan(stream, fields));
  }

  private static List<NamedSql> storedFields(CatalogObject table) {
    return table.columns().stream()
        .map(column -> new NamedSql(column.name(), column.storedAs(), column.type()))
        .toList();
  }

  private DuckDbQuery scan(CatalogObject table, List<NamedSql> fields) {
    translation.markTableRead();
    return DuckDbQuery.from(translation, fields, translation.tables().rows(table));
  }

  /** As in Snowflake, a view breaks when the table under its star gains or loses a column. */
  private DuckDbQuery view(CatalogObject view, String query) {
    DuckDbQuery rows = translation.query(StatementParser.query(query), outer.insideView(view));
    if (rows.fields().size() != view.columns().size()) {
      throw SqlError.compilation(
          2057,
          "42601",
          "View definition for '%s' declared %s column(s), but view query produces %s column(s)."
              .formatted(view.name(), view.columns().size(), rows.fields().size()));
    }
    return QueryTranslator.renamed(rows, view.columns().stream().map(CatalogColumn::name).toList());
  }

  private FromClause named(ObjectName name, ParsedQuery.@Nullable Alias alias, DuckDbQuery rows) {
    return alias == null
        ? FromClause.of(translation, name, rows)
        : FromClause.of(
            translation,
            ObjectName.of(alias.name()),
            QueryTranslator.renamed(rows, alias.columns()));
  }

  private FromClause join(ParsedQuery.Join join) {
    FromClause plain = translate(join.left());
    boolean lateral = join.right() instanceof ParsedQuery.TableFunction;
    String number = translation.newName();
    FromClause left =
        lateral
            ? plain.within("(SELECT *, row_number() OVER () AS " + number + " FROM ", ")")
            : plain;
    FromClause right =
        (lateral ? new FromTranslator(translation, outer.inner(left), number) : this)
            .translate(join.right());
    if (join.kind().equals("CROSS")) {
      return left.cross(right);
    } else if (!join.using().isEmpty()) {
      return joinUsing(join, left, right);
    }
    String on =
        new ExpressionTranslator(translation, outer.inner(left.cross(right)))
            .clause("ON", join.on());
    return left.join(join.kind(), right, on.isEmpty() ? "ON true" : on);
  }

  /** The shared columns come first, once each. */
  private FromClause joinUsing(ParsedQuery.Join join, FromClause left, FromClause right) {
    List<NamedSql> fields = new ArrayList<>();
    List<String> conditions = new ArrayList<>();
    for (String column : join.using()) {
      List<TypedSql> pair =
          List.of(left, right).stream()
              .map(
                  side -> new NameScope(outer.context()).inner(side).resolve(ObjectName.of(column)))
              .toList();
      conditions.add(translation.operators().apply("=", pair).sql());
      SqlType type = Coercion.common(pair);
      TypedSql either =
          new TypedSql(DuckDbSql.call("coalesce", translation.casts().all(pair, type)), type);
      fields.add(
          new NamedSql(
              column,
              join.kind().equals("FULL") ? either : pair.get(join.kind().equals("RIGHT") ? 1 : 0)));
    }
    FromClause joined = left.join(join.kind(), right, "ON " + DuckDbSql.chain("AND", conditions));
    joined.fields().stream()
        .filter(field -> !join.using().contains(field.name()))
        .forEach(fields::add);
    return new FromClause(fields, joined.relations(), joined.sql());
  }
}
