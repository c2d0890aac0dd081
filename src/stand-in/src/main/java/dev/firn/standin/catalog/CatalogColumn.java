package dev.firn.standin.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.firn.standin.sql.SqlType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A column of a table or view.
 *
 * @param id stays through a rename
 * @param policy the id of its masking policy
 * @param conditionalColumns the ids of the columns that are the further arguments of that policy
 * @param tags values by the id of their tag
 */
public record CatalogColumn(
    int id,
    String name,
    SqlType type,
    boolean nullable,
    @Nullable String defaultValue,
    @Nullable String comment,
    @Nullable Long policy,
    List<Integer> conditionalColumns,
    Map<Long, String> tags) {

  /** A stored column may lack its conditional columns. */
  public CatalogColumn {
    conditionalColumns = requireNonNullElse(conditionalColumns, List.of());
  }

  public static CatalogColumn of(int id, String name, SqlType type) {
    return new CatalogColumn(id, name, type, true, null, null, null, List.of(), Map.of());
  }

  /** Its name in DuckDB, where names ignore case. */
  public String storedAs() {
    return "c" + id;
  }

  /** Whether it is AUTOINCREMENT, with a sequence of its stored name. */
  public boolean counts() {
    return defaultValue != null && defaultValue.startsWith("IDENTITY START ");
  }

  public CatalogColumn withName(String changed) {
    return new CatalogColumn(
        id, changed, type, nullable, defaultValue, comment, policy, conditionalColumns, tags);
  }

  public CatalogColumn withType(SqlType changed) {
    return new CatalogColumn(
        id, name, changed, nullable, defaultValue, comment, policy, conditionalColumns, tags);
  }

  public CatalogColumn withNullable(boolean changed) {
    return new CatalogColumn(
        id, name, type, changed, defaultValue, comment, policy, conditionalColumns, tags);
  }

  public CatalogColumn withDefault(@Nullable String changed) {
    return new CatalogColumn(
        id, name, type, nullable, changed, comment, policy, conditionalColumns, tags);
  }

  public CatalogColumn withComment(@Nullable String changed) {
    return new CatalogColumn(
        id, name, type, nullable, defaultValue, changed, policy, conditionalColumns, tags);
  }

  public CatalogColumn withPolicy(@Nullable Long changed, List<Integer> conditions) {
    return new CatalogColumn(
        id, name, type, nullable, defaultValue, comment, changed, conditions, tags);
  }

  public CatalogColumn withTags(Map<Long, String> changed) {
    return new CatalogColumn(
        id, name, type, nullable, defaultValue, comment, policy, conditionalColumns, changed);
  }
}
