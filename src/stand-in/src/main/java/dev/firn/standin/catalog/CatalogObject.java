package dev.firn.standin.catalog;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.firn.standin.sql.DdlStatement;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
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
public record CatalogObject(
    long id,
    ObjectKind kind,
    ObjectName name,
    long createdAtMillis,
    @Nullable String comment,
    List<CatalogColumn> columns,
    List<Integer> primaryKey,
    @Nullable String query,
    String owner,
    List<Grant> grants,
    Map<String, String> properties,
    Governance governance) {

  /** A stored entry may lack the last four. */
  public CatalogObject {
    owner = requireNonNullElse(owner, SessionContext.ROLE);
    grants = requireNonNullElse(grants, List.of());
    properties = requireNonNullElse(properties, Map.of());
    governance = requireNonNullElse(governance, Governance.NONE);
  }

  public static CatalogObject of(long id, ObjectKind kind, ObjectName name, String owner) {
    return new CatalogObject(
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

  /** The names of its columns in DuckDB, between commas. */
  public String storedColumns() {
    return columns.stream().map(CatalogColumn::storedAs).collect(joining(", "));
  }

  public Optional<CatalogColumn> findColumn(String exactName) {
    return columns.stream().filter(column -> column.name().equals(exactName)).findFirst();
  }

  public CatalogColumn column(String exactName) {
    return findColumn(exactName)
        .orElseThrow(() -> SqlError.invalidIdentifier(ObjectName.of(exactName)));
  }

  public CatalogColumn column(int columnId) {
    return columns.stream().filter(column -> column.id() == columnId).findFirst().orElseThrow();
  }

  /** Empty if it is not set. */
  public String property(String option) {
    return properties.getOrDefault(option, "");
  }

  public String property(String option, String fallback) {
    return properties.getOrDefault(option, fallback);
  }

  /** Those that its clustering key reads. */
  public List<CatalogColumn> clusteringColumns() {
    return property(DdlStatement.CLUSTER_COLUMNS).lines().map(this::column).toList();
  }

  public int retentionDays() {
    return Integer.parseInt(property(DdlStatement.RETENTION, "1"));
  }

  public boolean flag(String option) {
    return Boolean.parseBoolean(property(option));
  }

  /** The INFORMATION_SCHEMA of this database, which the catalog does not hold. */
  public CatalogObject informationSchema() {
    return withName(name.child(Catalog.INFORMATION_SCHEMA)).withComment(null);
  }

  public CatalogObject withName(ObjectName changed) {
    return with(copy -> copy.name = changed);
  }

  public CatalogObject withComment(@Nullable String changed) {
    return with(copy -> copy.comment = changed);
  }

  public CatalogObject withColumns(List<CatalogColumn> changed) {
    return with(copy -> copy.columns = changed);
  }

  /** Replaces the column that has this one's id. */
  public CatalogObject withColumn(CatalogColumn changed) {
    return withColumns(
        columns.stream().map(column -> column.id() == changed.id() ? changed : column).toList());
  }

  public CatalogObject withPrimaryKey(List<Integer> changed) {
    return with(copy -> copy.primaryKey = changed);
  }

  public CatalogObject withQuery(@Nullable String changed) {
    return with(copy -> copy.query = changed);
  }

  public CatalogObject withAccess(String newOwner, List<Grant> changed) {
    return with(copy -> copy.owner = newOwner).with(copy -> copy.grants = changed);
  }

  public CatalogObject withProperties(Map<String, String> changed) {
    return with(copy -> copy.properties = changed);
  }

  public CatalogObject withProperty(String option, String value) {
    Map<String, String> changed = new HashMap<>(properties);
    changed.put(option, value);
    return withProperties(changed);
  }

  public CatalogObject withGovernance(Governance changed) {
    return with(copy -> copy.governance = changed);
  }

  private CatalogObject with(Consumer<Copy> change) {
    Copy copy = new Copy();
    change.accept(copy);
    return new CatalogObject(
        id,
        kind,
        copy.name,
        createdAtMillis,
        copy.comment,
        copy.columns,
        copy.primaryKey,
        copy.query,
        copy.owner,
        copy.grants,
        copy.properties,
        copy.governance);
  }

  /** The components that DDL can change. */
  private final class Copy {
    ObjectName name = name();
    @Nullable String comment = comment();
    List<CatalogColumn> columns = columns();
    List<Integer> primaryKey = primaryKey();
    @Nullable String query = query();
    String owner = owner();
    List<Grant> grants = grants();
    Map<String, String> properties = properties();
    Governance governance = governance();
  }
}
