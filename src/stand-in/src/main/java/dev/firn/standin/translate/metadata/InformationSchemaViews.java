package dev.firn.standin.translate.metadata;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.DuckDbQuery;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.translate.metadata.MetadataRows.Placed;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The views of one database's INFORMATION_SCHEMA. */
public final class InformationSchemaViews {
  private final Translation translation;
  private final Catalog catalog;
  private final ObjectName database;

  public InformationSchemaViews(Translation translation, ObjectName database) {
    this.translation = translation;
    this.catalog = translation.catalog();
    this.database = database;
  }

  public DuckDbQuery view(String name) {
    List<CatalogObject> relations =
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

  private DuckDbQuery schemata() {
    List<CatalogObject> schemas =
        new ArrayList<>(entries(entry -> entry.kind() == ObjectKind.SCHEMA));
    schemas.add(catalog.get(ObjectKind.DATABASE, database).informationSchema());
    return createdAndComment(
            new MetadataRows<CatalogObject>(translation)
                .parts(CatalogObject::name, "CATALOG_NAME", "SCHEMA_NAME")
                .text("SCHEMA_OWNER", CatalogObject::owner))
        .of(schemas);
  }

  private DuckDbQuery tables(List<CatalogObject> relations) {
    return createdAndComment(
            this.<CatalogObject>ofTables(Function.identity())
                .text("TABLE_OWNER", CatalogObject::owner)
                .text(
                    "TABLE_TYPE", table -> table.kind() == ObjectKind.VIEW ? "VIEW" : "BASE TABLE")
                .integer("ROW_COUNT", this::rowCount))
        .of(relations);
  }

  private @Nullable Long rowCount(CatalogObject table) {
    return table.kind() == ObjectKind.VIEW ? null : translation.tables().committedRowCount(table);
  }

  private DuckDbQuery views() {
    return createdAndComment(
            this.<CatalogObject>ofTables(Function.identity())
                .text("TABLE_OWNER", CatalogObject::owner)
                .text("VIEW_DEFINITION", ShowAndDescribe::viewText))
        .of(entries(entry -> entry.kind() == ObjectKind.VIEW));
  }

  private DuckDbQuery columns(List<CatalogObject> relations) {
    return ofTables(Placed::table)
        .text("COLUMN_NAME", row -> row.column().name())
        .integer("ORDINAL_POSITION", row -> row.table().columns().indexOf(row.column()) + 1)
        .text("COLUMN_DEFAULT", row -> row.column().defaultValue())
        .text("IS_NULLABLE", row -> row.column().nullable() ? "YES" : "NO")
        .text("DATA_TYPE", row -> row.column().type().kind())
        .integer("CHARACTER_MAXIMUM_LENGTH", ofType(type -> type.is(Kind.TEXT), SqlType::size))
        .integer("NUMERIC_PRECISION", ofType(type -> type.is(Kind.NUMBER), SqlType::size))
        .integer("NUMERIC_SCALE", ofType(type -> type.is(Kind.NUMBER), SqlType::scale))
        .integer(
            "DATETIME_PRECISION",
            ofType(type -> type.timestamp() || type.is(Kind.TIME), SqlType::scale))
        .text("COMMENT", row -> row.column().comment())
        .of(Placed.in(relations));
  }

  private static MetadataRows.Cell<Placed> ofType(
      Predicate<SqlType> applies, Function<SqlType, Integer> value) {
    return row -> applies.test(row.column().type()) ? value.apply(row.column().type()) : null;
  }

  private <T> MetadataRows<T> ofTables(Function<T, CatalogObject> table) {
    return new MetadataRows<T>(translation)
        .parts(row -> table.apply(row).name(), "TABLE_CATALOG", "TABLE_SCHEMA", "TABLE_NAME");
  }

  private static MetadataRows<CatalogObject> createdAndComment(
      MetadataRows<CatalogObject> listing) {
    return listing
        .time("CREATED", CatalogObject::createdAtMillis)
        .text("COMMENT", CatalogObject::comment);
  }

  private List<CatalogObject> entries(Predicate<CatalogObject> wanted) {
    return catalog.within(database).stream().filter(wanted).toList();
  }
}
