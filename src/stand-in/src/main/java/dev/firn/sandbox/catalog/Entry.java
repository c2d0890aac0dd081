package dev.firn.sandbox.catalog;

import static java.util.Objects.requireNonNullElse;

import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One object in the catalog.
 *
 * @param id stays through a rename and is never used again
 * @param primaryKey column ids; declared only, as in Snowflake
 * @param query the text of the query of a view or dynamic table, or of the body of a policy
 * @param owner a role's name
 * @param properties the options of its definition
 */
public record Entry(
    long id,
    ObjectKind kind,
    Name name,
    long createdAtMillis,
    @Nullable String comment,
    List<Column> columns,
    List<Integer> primaryKey,
    @Nullable String query,
    String owner,
    List<Grant> grants,
    Map<String, String> properties,
    Governance governance) {

  /** A stored entry may lack the last four. */
  public Entry {
    owner = requireNonNullElse(owner, Context.ROLE);
    grants = requireNonNullElse(grants, List.of());
    properties = requireNonNullElse(properties, Map.of());
    governance = requireNonNullElse(governance, Governance.NONE);
  }

  public static Entry of(long id, ObjectKind kind, Name name, String owner) {
    return new Entry(
        id,
        kind,
        name,
        System.currentTimeMillis(),
        null,
        List.of(),
        List.of(),
        null,
        owner,
        List.of(),
        Map.of(),
        Governance.NONE);
  }

  /** The name of a table in DuckDB. */
  public String storedAs() {
    return "t" + id;
  }

  public Optional<Column> findColumn(String exactName) {
    return columns.stream().filter(column -> column.name().equals(exactName)).findFirst();
  }

  public Column column(String exactName) {
    return findColumn(exactName).orElseThrow(() -> SqlError.invalidIdentifier(Name.of(exactName)));
  }

  public Column column(int columnId) {
    return columns.stream().filter(column -> column.id() == columnId).findFirst().orElseThrow();
  }

  /** Empty if it is not set. */
  public String property(String option) {
    return properties.getOrDefault(option, "");
  }

  public String property(String option, String fallback) {
    return properties.getOrDefault(option, fallback);
  }

  public boolean flag(String option) {
    return Boolean.parseBoolean(property(option));
  }

  public Entry withName(Name changed) {
    return new Entry(
        id,
        kind,
        changed,
        createdAtMillis,
        comment,
        columns,
        primaryKey,
        query,
        owner,
        grants,
        properties,
        governance);
  }

  public Entry withComment(@Nullable String changed) {
    return new Entry(
        id,
        kind,
        name,
        createdAtMillis,
        changed,
        columns,
        primaryKey,
        query,
        owner,
        grants,
        properties,
        governance);
  }

  public Entry withColumns(List<Column> changed) {
    return new Entry(
        id,
        kind,
        name,
        createdAtMillis,
        comment,
        changed,
        primaryKey,
        query,
        owner,
        grants,
        properties,
        governance);
  }

  /** Replaces the column that has this one's id. */
  public Entry withColumn(Column changed) {
    return withColumns(
        columns.stream().map(column -> column.id() == changed.id() ? changed : column).toList());
  }

  public Entry withPrimaryKey(List<Integer> changed) {
    return new Entry(
        id,
        kind,
        name,
        createdAtMillis,
        comment,
        columns,
        changed,
        query,
        owner,
        grants,
        properties,
        governance);
  }

  public Entry withQuery(@Nullable String changed) {
    return new Entry(
        id,
        kind,
        name,
        createdAtMillis,
        comment,
        columns,
        primaryKey,
        changed,
        owner,
        grants,
        properties,
        governance);
  }

  public Entry withAccess(String newOwner, List<Grant> changed) {
    return new Entry(
        id,
        kind,
        name,
        createdAtMillis,
        comment,
        columns,
        primaryKey,
        query,
        newOwner,
        changed,
        properties,
        governance);
  }

  public Entry withProperties(Map<String, String> changed) {
    return new Entry(
        id,
        kind,
        name,
        createdAtMillis,
        comment,
        columns,
        primaryKey,
        query,
        owner,
        grants,
        changed,
        governance);
  }

  public Entry withProperty(String option, String value) {
    Map<String, String> changed = new HashMap<>(properties);
    changed.put(option, value);
    return withProperties(changed);
  }

  public Entry withGovernance(Governance changed) {
    return new Entry(
        id,
        kind,
        name,
        createdAtMillis,
        comment,
        columns,
        primaryKey,
        query,
        owner,
        grants,
        properties,
        changed);
  }
}
