package dev.firn.sandbox.translate;

import static java.util.Objects.requireNonNull;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.PolicyReference;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Translates what follows FROM. */
final class Sources {
  /**
   * A table that a statement changes.
   *
   * @param source the rows and values that its policies let the statement see
   * @param rowId the column that identifies its rows
   * @param stored its columns unmasked, which an update keeps unless it sets them
   */
  record Target(Entry table, Source source, String rowId, List<Term> stored) {}

  private final Translation translation;
  private final Scope outer;
  private final String inputNumber;

  Sources(Translation translation, Scope outer) {
    this(translation, outer, "1");
  }

  /**
   * @param inputNumber SQL that tells apart the rows which a table function is called for
   */
  private Sources(Translation translation, Scope outer, String inputNumber) {
    this.inputNumber = inputNumber;
    this.translation = translation;
    this.outer = outer;
  }

  Source translate(Query.From from) {
    if (from instanceof Query.Table table) {
      return table(table);
    } else if (from instanceof Query.Derived derived) {
      return named(
          Name.of(), derived.alias(), new Queries(translation).translate(derived.query(), outer));
    } else if (from instanceof Query.Documents documents) {
      List<Field> fields =
          List.of(
              new Field("$1", new Term("document", Type.VARIANT)),
              new Field("METADATA$FILENAME", new Term("file", Type.TEXT)),
              new Field("METADATA$FILE_ROW_NUMBER", new Term("number", Type.COUNT)));
      return named(Name.of(), documents.alias(), Rows.from(translation, fields, documents.sql()));
    } else if (from instanceof Query.Sample sample) {
      return sampled(sample);
    } else if (from instanceof Query.TableFunction function) {
      return named(
          Name.of(),
          function.alias(),
          new TableFunctions(translation, outer, function).translate(inputNumber));
    }
    return join((Query.Join) from);
  }

  Target target(Query.Table written) {
    return target(written, true);
  }

  /** For INSERT and TRUNCATE, to which no policy applies. */
  Target wholeTarget(Name table) {
    return target(new Query.Table(table, null), false);
  }

  private Target target(Query.Table written, boolean withPolicies) {
    Entry table =
        translation.catalog().get(ObjectKind.TABLE, outer.context().qualify(written.name(), 3));
    if (table.kind() != ObjectKind.TABLE) {
      throw SqlError.invalid(
          "The target of DML must be a table, but '"
              + table.name()
              + "' is a "
              + table.kind().title().toLowerCase(Locale.ROOT)
              + ".");
    }
    List<Field> fields = new ArrayList<>(storedFields(table));
    fields.add(new Field("", new Term(Duck.ROW_ID, Type.COUNT)));
    boolean hides = withPolicies && !PolicyReference.on(translation.account(), table).isEmpty();
    if (hides) {
      fields.addAll(storedFields(table));
    }
    Rows rows = hides ? protect(table, scan(table, fields)) : scan(table, fields);
    int width = table.columns().size();
    Rows visible = new Rows(rows.sql(), rows.fields().subList(0, width));
    List<Term> terms = rows.terms();
    return new Target(
        table,
        named(table.name(), written.alias(), visible),
        terms.get(width).sql(),
        hides ? terms.subList(width + 1, terms.size()) : visible.terms());
  }

  private Rows protect(Entry table, Rows rows) {
    return new PolicyEnforcement(translation, outer).protect(table, rows);
  }

  private Source sampled(Query.Sample sample) {
    Source whole = translate(sample.from());
    String seed = sample.seed() == null ? "" : ", " + sample.seed();
    String how = sample.size() + (sample.ofRows() ? " ROWS" : " PERCENT (bernoulli" + seed + ")");
    return new Source(
        whole.fields(),
        whole.relations(),
        () -> "(FROM " + whole.sql().get() + " USING SAMPLE " + how + ")");
  }

  private Source table(Query.Table table) {
    Optional<Rows> common = outer.commonTable(table.name());
    if (common.isPresent()) {
      return named(
          table.name(),
          table.alias(),
          Rows.from(translation, common.get().fields(), common.get().sql()));
    }
    Name name = outer.context().qualify(table.name(), 3);
    return named(name, table.alias(), stored(name));
  }

  private Rows stored(Name name) {
    Access access = translation.access(outer.context());
    Catalog catalog = access.visible();
    if (name.parent().last().equals(Catalog.INFORMATION_SCHEMA)) {
      catalog.requireParent(name.parent());
      translation.noteTableRead();
      return new InformationSchema(translation, name.parent().parent()).view(name.last());
    }
    catalog.requireParent(name);
    Entry entry =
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

  private Rows stream(Entry stream) {
    SystemFunctions.requireReadable(translation, stream);
    List<Field> fields = new ArrayList<>(storedFields(stream));
    fields.add(new Field("METADATA$ACTION", Term.text("INSERT")));
    fields.add(new Field("METADATA$ISUPDATE", new Term("false", Type.BOOLEAN)));
    fields.add(new Field("METADATA$ROW_ID", new Term("sha1(id::VARCHAR)", Type.TEXT)));
    return protect(SystemFunctions.source(translation, stream).orElseThrow(), scan(stream, fields));
  }

  private static List<Field> storedFields(Entry table) {
    return table.columns().stream()
        .map(column -> new Field(column.name(), new Term(column.storedAs(), column.type())))
        .toList();
  }

  private Rows scan(Entry table, List<Field> fields) {
    translation.noteTableRead();
    return Rows.from(translation, fields, translation.tables().rows(table));
  }

  /** As in Snowflake, a view breaks when the table under its star gains or loses a column. */
  private Rows view(Entry view, String query) {
    Rows rows = new Queries(translation).translate(Parser.query(query), outer.insideView(view));
    if (rows.fields().size() != view.columns().size()) {
      throw SqlError.compilation(
          2057,
          "42601",
          "View definition for '%s' declared %s column(s), but view query produces %s column(s)."
              .formatted(view.name(), view.columns().size(), rows.fields().size()));
    }
    return Queries.renamed(rows, view.columns().stream().map(Column::name).toList());
  }

  private Source named(Name name, Query.@Nullable Alias alias, Rows rows) {
    return alias == null
        ? Source.of(translation, name, rows)
        : Source.of(translation, Name.of(alias.name()), Queries.renamed(rows, alias.columns()));
  }

  private Source join(Query.Join join) {
    Source plain = translate(join.left());
    boolean lateral = join.right() instanceof Query.TableFunction;
    String number = translation.newName();
    Source left =
        lateral
            ? new Source(
                plain.fields(),
                plain.relations(),
                () ->
                    "(SELECT *, row_number() OVER () AS "
                        + number
                        + " FROM "
                        + plain.sql().get()
                        + ")")
            : plain;
    Source right =
        (lateral ? new Sources(translation, outer.inner(left), number) : this)
            .translate(join.right());
    if (join.kind().equals("CROSS")) {
      return left.cross(right);
    } else if (!join.using().isEmpty()) {
      return joinUsing(join, left, right);
    }
    String on =
        new Expressions(translation, outer.inner(left.cross(right))).clause("ON", join.on());
    return left.join(join.kind(), right, on.isEmpty() ? "ON true" : on);
  }

  /** The shared columns come first, once each. */
  private Source joinUsing(Query.Join join, Source left, Source right) {
    List<Field> fields = new ArrayList<>();
    List<String> conditions = new ArrayList<>();
    for (String column : join.using()) {
      List<Term> pair =
          List.of(left, right).stream()
              .map(side -> new Scope(outer.context()).inner(side).resolve(Name.of(column)))
              .toList();
      conditions.add(translation.operators().apply("=", pair).sql());
      Type type = Coercion.common(pair);
      Term either = new Term(Duck.call("coalesce", translation.casts().all(pair, type)), type);
      fields.add(
          new Field(
              column,
              join.kind().equals("FULL") ? either : pair.get(join.kind().equals("RIGHT") ? 1 : 0)));
    }
    Source joined = left.join(join.kind(), right, "ON " + Duck.chain("AND", conditions));
    joined.fields().stream()
        .filter(field -> !join.using().contains(field.name()))
        .forEach(fields::add);
    return new Source(fields, joined.relations(), joined.sql());
  }
}
