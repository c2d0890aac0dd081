package dev.firn.standin.sql;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A DDL statement as it was written. */
public sealed interface DdlStatement extends SqlStatement {
  String COLLATION = "DEFAULT_DDL_COLLATION";

  /** Among the properties of a table that is made as a clone. */
  String CLONE = "CLONE";

  String TRANSIENT = "TRANSIENT";
  String RETENTION = "DATA_RETENTION_TIME_IN_DAYS";

  /** A table's clustering key as it was written, in its brackets. */
  String CLUSTER_BY = "CLUSTER BY";

  /** The columns that the clustering key reads, one a line. */
  String CLUSTER_COLUMNS = "CLUSTER COLUMNS";

  String RECLUSTERS = "RECLUSTERS";

  ObjectKind kind();

  ObjectName name();

  /** What CREATE does where the name is taken. */
  enum IfTaken {
    FAIL,
    KEEP,
    REPLACE
  }

  record Create(ObjectKind kind, ObjectName name, IfTaken ifTaken, Body body)
      implements DdlStatement {}

  /**
   * All that may follow the name in a CREATE; each kind of object uses some of it.
   *
   * @param columns of a table or view, or the arguments of a policy
   * @param queryText the query of a view, or the body of a policy
   * @param like the table whose columns are copied, and with {@link #CLONE} all else
   * @param governance the policies and tags that the object starts with
   */
  record Body(
      List<ColumnSpec> columns,
      List<String> primaryKey,
      @Nullable String comment,
      @Nullable ParsedQuery query,
      @Nullable String queryText,
      @Nullable ObjectName like,
      boolean copyGrants,
      Map<String, String> properties,
      List<GovernanceChange> governance) {}

  /** The type is NULL where a query supplies it. The default is the text of an expression. */
  record ColumnSpec(
      String name,
      SqlType type,
      boolean nullable,
      boolean primaryKey,
      @Nullable String defaultValue,
      @Nullable String comment) {}

  record Drop(ObjectKind kind, ObjectName name, boolean ifExists) implements DdlStatement {}

  record Alter(ObjectKind kind, ObjectName name, boolean ifExists, List<Alteration> alterations)
      implements DdlStatement {}

  sealed interface Alteration {}

  record Rename(ObjectName to) implements Alteration {}

  record SetProperties(Map<String, String> set, List<String> unset) implements Alteration {}

  record SetPredecessors(List<ObjectName> tasks, boolean adds) implements Alteration {}

  record Swap(ObjectName with) implements Alteration {}

  record SetComment(@Nullable String comment) implements Alteration {}

  record AddColumn(ColumnSpec column, boolean ifNotExists) implements Alteration {}

  record DropColumn(String column, boolean ifExists) implements Alteration {}

  /** Without columns, it drops the key. */
  record SetPrimaryKey(List<String> columns) implements Alteration {}

  record AlterColumn(String column, ColumnChange change) implements Alteration {}

  sealed interface ColumnChange {}

  record SetName(String name) implements ColumnChange {}

  record SetType(SqlType type) implements ColumnChange {}

  record SetNullable(boolean nullable) implements ColumnChange {}

  record SetColumnComment(@Nullable String comment) implements ColumnChange {}

  record DropDefault() implements ColumnChange {}

  record SetBody(String body) implements Alteration {}

  /** Sets or unsets policies or tags of one kind. */
  sealed interface GovernanceChange extends Alteration {
    default ObjectKind applies() {
      if (this instanceof SetMaskingPolicy || this instanceof SetMaskingPolicyOnTag) {
        return ObjectKind.MASKING_POLICY;
      }
      return this instanceof SetTags ? ObjectKind.TAG : ObjectKind.ROW_ACCESS_POLICY;
    }
  }

  /** Without a policy, it unsets the column's. */
  record SetMaskingPolicy(
      String column, @Nullable ObjectName policy, List<String> using, boolean force)
      implements GovernanceChange {}

  record SetMaskingPolicyOnTag(ObjectName policy, boolean sets, boolean force)
      implements GovernanceChange {}

  record AddRowAccessPolicy(ObjectName policy, List<String> columns) implements GovernanceChange {}

  /** Without a policy, it drops whichever there is. */
  record DropRowAccessPolicy(@Nullable ObjectName policy) implements GovernanceChange {}

  /** Without a column, they are the object's own. */
  record SetTags(@Nullable String column, Map<ObjectName, String> set, List<ObjectName> unset)
      implements GovernanceChange {}
}
