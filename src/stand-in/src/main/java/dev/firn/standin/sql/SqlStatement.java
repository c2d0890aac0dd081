package dev.firn.standin.sql;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A statement as it was written. */
public interface SqlStatement {
  record Select(ParsedQuery query) implements SqlStatement {}

  /** Changes the rows of one table. */
  sealed interface Dml extends SqlStatement {}

  record Insert(ObjectName table, List<String> columns, ParsedQuery rows, boolean overwrite)
      implements Dml {}

  record Update(
      ParsedQuery.Table target,
      List<Assignment> assignments,
      ParsedQuery.@Nullable From from,
      @Nullable SqlExpression where)
      implements Dml {}

  record Delete(
      ParsedQuery.Table target, ParsedQuery.@Nullable From using, @Nullable SqlExpression where)
      implements Dml {}

  record Truncate(ObjectName table, boolean ifExists) implements Dml {}

  record Merge(
      ParsedQuery.Table target, ParsedQuery.From source, SqlExpression on, List<When> clauses)
      implements Dml {}

  record Assignment(ObjectName column, SqlExpression value) {}

  /** A clause of a MERGE. An INSERT that names no columns fills them all. */
  record When(
      Action action,
      @Nullable SqlExpression condition,
      List<ObjectName> columns,
      List<SqlExpression> values) {}

  enum Action {
    INSERT,
    UPDATE,
    DELETE
  }

  enum Control implements SqlStatement {
    BEGIN,
    COMMIT,
    ROLLBACK
  }

  /** The kind is DATABASE, SCHEMA, WAREHOUSE or ROLE. */
  record Use(String kind, ObjectName name) implements SqlStatement {}

  record AlterSession(Map<String, String> set, List<String> unset) implements SqlStatement {}

  /**
   * A SHOW command.
   *
   * @param what such as TABLES or PRIMARY KEYS
   * @param depth how many parts the full name of the scope has, where the statement says so
   */
  record Show(
      String what,
      @Nullable String like,
      @Nullable Integer depth,
      @Nullable ObjectName scope,
      @Nullable Page page)
      implements SqlStatement {}

  /** So many objects, of those whose names sort after this one. */
  record Page(int limit, String after) {}

  record Describe(ObjectKind kind, ObjectName name) implements SqlStatement {}

  /** COPY INTO a table. Without items it has no SELECT. */
  record Copy(
      ObjectName table,
      List<String> columns,
      List<ParsedQuery.Item> items,
      ParsedQuery.@Nullable Alias alias,
      StagePath from,
      Map<String, String> options)
      implements SqlStatement {
    public List<String> files() {
      return options.getOrDefault("FILES", "").lines().toList();
    }

    public boolean matchesByName() {
      return options.getOrDefault("MATCH_BY_COLUMN_NAME", "").startsWith("CASE");
    }

    public boolean flag(String option) {
      return Boolean.parseBoolean(options.get(option));
    }
  }

  record Script(ScriptStatement.Block block) implements SqlStatement {}

  /** EXECUTE IMMEDIATE. */
  record Immediate(String text) implements SqlStatement {}

  record ExecuteTask(ObjectName task) implements SqlStatement {}

  record SuspendWarehouse(ObjectName warehouse) implements SqlStatement {}

  /** Makes a programmatic access token. */
  record AddToken(ObjectName user, String name, Map<String, String> options)
      implements SqlStatement {
    /** With the token's name, the user's property that keeps it. */
    public static final String PROPERTY = "TOKEN ";
  }

  record Refresh(ObjectName dynamicTable) implements SqlStatement {}

  /** An object, or with {@code each} all present or future objects of that kind in it. */
  record Granted(ObjectKind kind, ObjectName name, @Nullable ObjectKind each, boolean future) {}

  /**
   * GRANT or REVOKE.
   *
   * @param currentGrants COPY or REVOKE, where ownership moves
   */
  record Granting(
      boolean revokes,
      List<String> privileges,
      Granted on,
      ObjectKind to,
      String grantee,
      @Nullable String currentGrants)
      implements SqlStatement {}

  record ShowGrants(boolean to, Granted object) implements SqlStatement {}

  /** PUT or GET. */
  record Transfer(boolean uploads, StagePath place, String local, Map<String, String> options)
      implements SqlStatement {}

  /** LIST or REMOVE. */
  record ListFiles(StagePath place, @Nullable String pattern, boolean removes)
      implements SqlStatement {}
}
