package dev.firn.standin.catalog;

import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A tag that a table or column has, of its own or by inheritance.
 *
 * @param level where it is set: DATABASE, SCHEMA, TABLE or COLUMN
 */
public record TagReference(CatalogObject tag, String value, String level) {

  /** Of a tag that is set at several levels, the innermost value counts. */
  public static List<TagReference> on(
      Catalog catalog, CatalogObject table, @Nullable CatalogColumn column) {
    Map<Long, TagReference> byTag = new TreeMap<>();
    ObjectName schema = table.name().parent();
    for (CatalogObject holder :
        List.of(
            catalog.get(ObjectKind.DATABASE, schema.parent()),
            catalog.get(ObjectKind.SCHEMA, schema),
            table)) {
      collect(catalog, holder.governance().tags(), holder.kind().namespace().name(), byTag);
    }
    if (column != null) {
      collect(catalog, column.tags(), "COLUMN", byTag);
    }
    return List.copyOf(byTag.values());
  }

  private static void collect(
      Catalog catalog, Map<Long, String> tags, String level, Map<Long, TagReference> byTag) {
    tags.forEach(
        (id, value) ->
            catalog.find(id).ifPresent(tag -> byTag.put(id, new TagReference(tag, value, level))));
  }
}
