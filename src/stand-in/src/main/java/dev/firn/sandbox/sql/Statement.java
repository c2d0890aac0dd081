package dev.firn.sandbox.sql;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A statement as it was written. */
public sealed interface Statement
    permits Definition,
        Statement.Select,
        Statement.Dml,
        Statement.Control,
        Statement.Use,
        Statement.AlterSession,
        Statement.Show,
        Statement.Describe,
        Statement.Copy,
        Statement.Transfer,
        Statement.ListFiles,
        Statement.Script,
        Statement.Immediate,
        Statement.ExecuteTask,
        Statement.Refresh,
        Statement.Granting,
        Statement.ShowGrants {
  record Select(Query query) implements Statement {}

  /** Changes the rows of one table. */
  sealed interface Dml extends Statement {}

  record Insert(Name table, List<String> columns, Query rows, boolean overwrite) implements Dml {}

  record Update(
      Query.Table target,
      List<Assignment> assignments,
      Query.@Nullable From from,
      @Nullable Expr where)
      implements Dml {}

  record Delete(Query.Table target, Query.@Nullable From using, @Nullable Expr where)
      implements Dml {}

  record Truncate(Name table, boolean ifExists) implements Dml {}

  record Merge(Query.Table target, Query.From source, Expr on, List<When> clauses) implements Dml {}

  record Assignment(Name column, Expr value) {}

  /** A clause of a MERGE. An INSERT that names no columns fills them all. */
  record When(Action action, @Nullable Expr condition, List<Name> columns, List<Expr> values) {}

  enum Action {
    INSERT,
    UPDATE,
    DELETE
  }

  enum Control implements Statement {
    BEGIN,
    COMMIT,
    ROLLBACK
  }

  /** The kind is DATABASE, SCHEMA, WAREHOUSE or ROLE. */
  record Use(String kind, Name name) implements Statement {}

  record AlterSession(Map<String, String> set, List<String> unset) implements Statement {}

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
      @Nullable Name scope,
      @Nullable Page page)
      implements Statement {}

  /** So many objects, of those whose names sort after this one. */
  record Page(int limit, String after) {}

  record Describe(ObjectKind kind, Name name) implements Statement {}

  /** COPY INTO a table. Without items it has no SELECT. */
  record Copy(
      Name table,
      List<String> columns,
      List<Query.Item> items,
      Query.@Nullable Alias alias,
      StagePath from,
      Map<String, String> options)
      implements Statement {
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

  record Script(Step.Block block) implements Statement {}

  /** EXECUTE IMMEDIATE. */
  record Immediate(String text) implements Statement {}

  record ExecuteTask(Name task) implements Statement {}

  record Refresh(Name dynamicTable) implements Statement {}

  /** An object, or with {@code each} all present or future objects of that kind in it. */
  record Granted(ObjectKind kind, Name name, @Nullable ObjectKind each, boolean future) {}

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
      implements Statement {}

  record ShowGrants(boolean to, Granted object) implements Statement {}

  /** PUT or GET. */
  record Transfer(boolean uploads, StagePath place, String local, Map<String, String> options)
      implements Statement {}

  /** LIST or REMOVE. */
  record ListFiles(StagePath place, @Nullable String pattern, boolean removes)
      implements Statement {}
}
