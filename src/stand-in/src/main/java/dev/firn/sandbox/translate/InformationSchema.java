package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.sql.Type.Kind;
import dev.firn.sandbox.translate.Listing.Placed;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The views of one database's INFORMATION_SCHEMA. */
final class InformationSchema {
  private final Translation translation;
  private final Catalog catalog;
  private final Name database;

  InformationSchema(Translation translation, Name database) {
    this.translation = translation;
    this.catalog = translation.catalog();
    this.database = database;
  }

  Rows view(String name) {
    List<Entry> relations =
        entries(
            entry ->
                entry.kind().namespace() == ObjectKind.TABLE && entry.kind() != ObjectKind.STREAM);
    return switch (name) {
      case "SCHEMATA" -> schemata();
      case "TABLES" -> tables(relations);
      case "VIEWS" -> views();
      case "COLUMNS" -> columns(relations);
      default -> throw SqlError.unsupported(Catalog.INFORMATION_SCHEMA + "." + name);
    };
  }

  private Rows schemata() {
    List<Entry> schemas = new ArrayList<>(entries(entry -> entry.kind() == ObjectKind.SCHEMA));
    schemas.add(
        catalog
            .get(ObjectKind.DATABASE, database)
            .withName(database.child(Catalog.INFORMATION_SCHEMA))
            .withComment(null));
    return createdAndComment(
            new Listing<Entry>(translation)
                .text("CATALOG_NAME", schema -> database.last())
                .text("SCHEMA_NAME", schema -> schema.name().last())
                .text("SCHEMA_OWNER", Entry::owner))
        .of(schemas);
  }

  private Rows tables(List<Entry> relations) {
    return createdAndComment(
            this.<Entry>ofTables(Function.identity())
                .text("TABLE_OWNER", Entry::owner)
                .text(
                    "TABLE_TYPE", table -> table.kind() == ObjectKind.VIEW ? "VIEW" : "BASE TABLE")
                .add("ROW_COUNT", Type.INTEGER, this::rowCount))
        .of(relations);
  }

  private @Nullable Long rowCount(Entry table) {
    return table.kind() == ObjectKind.VIEW ? null : translation.tables().committedRowCount(table);
  }

  private Rows views() {
    return createdAndComment(
            this.<Entry>ofTables(Function.identity())
                .text("TABLE_OWNER", Entry::owner)
                .text("VIEW_DEFINITION", Descriptions::viewText))
        .of(entries(entry -> entry.kind() == ObjectKind.VIEW));
  }

  private Rows columns(List<Entry> relations) {
    return ofTables(Placed::table)
        .text("COLUMN_NAME", row -> row.column().name())
        .add(
            "ORDINAL_POSITION",
            Type.INTEGER,
            row -> row.table().columns().indexOf(row.column()) + 1)
        .text("COLUMN_DEFAULT", row -> row.column().defaultValue())
        .text("IS_NULLABLE", row -> row.column().nullable() ? "YES" : "NO")
        .text("DATA_TYPE", row -> row.column().type().kind())
        .add(
            "CHARACTER_MAXIMUM_LENGTH",
            Type.INTEGER,
            ofType(type -> type.is(Kind.TEXT), Type::size))
        .add("NUMERIC_PRECISION", Type.INTEGER, ofType(type -> type.is(Kind.NUMBER), Type::size))
        .add("NUMERIC_SCALE", Type.INTEGER, ofType(type -> type.is(Kind.NUMBER), Type::scale))
        .add(
            "DATETIME_PRECISION",
            Type.INTEGER,
            ofType(type -> type.timestamp() || type.is(Kind.TIME), Type::scale))
        .text("COMMENT", row -> row.column().comment())
        .of(Placed.in(relations));
  }

  private static Listing.Cell<Placed> ofType(
      Predicate<Type> applies, Function<Type, Integer> value) {
    return row -> applies.test(row.column().type()) ? value.apply(row.column().type()) : null;
  }

  private <T> Listing<T> ofTables(Function<T, Entry> table) {
    return new Listing<T>(translation)
        .text("TABLE_CATALOG", row -> database.last())
        .text("TABLE_SCHEMA", row -> table.apply(row).name().parent().last())
        .text("TABLE_NAME", row -> table.apply(row).name().last());
  }

  private static Listing<Entry> createdAndComment(Listing<Entry> listing) {
    return listing
        .add("CREATED", Type.TIMESTAMP_LTZ, entry -> Instant.ofEpochMilli(entry.createdAtMillis()))
        .text("COMMENT", Entry::comment);
  }

  private List<Entry> entries(Predicate<Entry> wanted) {
    return catalog.within(database).stream().filter(wanted).toList();
  }
}
