package dev.firn.warehouse.kind;

import dev.firn.change.TableId;
import dev.firn.config.ApplyMethod;
import dev.firn.config.Settings;
import dev.firn.config.TableMode;
import java.util.List;

/** The Snowflake object that a source table is kept as, and who writes its rows. */
public enum TargetKind {
  /** A table that Firn merges into. */
  MERGED_TABLE("CREATE TABLE"),
  /** A table that a Snowflake task merges into, with Firn's statements. */
  TASK_TABLE("CREATE TABLE"),
  /** A table that Snowflake computes from the change log. */
  DYNAMIC_TABLE("CREATE DYNAMIC TABLE"),
  /** A view of the change log. */
  LOG_VIEW("CREATE VIEW");

  private final String createPrivilege;

  TargetKind(String createPrivilege) {
    this.createPrivilege = createPrivilege;
  }

  public static TargetKind of(Settings settings, TableId table) {
    return of(settings.apply().method(), settings.tables().ruleFor(table).mode());
  }

  public static TargetKind of(ApplyMethod method, TableMode mode) {
    return mode == TableMode.LOG ? LOG_VIEW : of(method);
  }

  /** Of the tables that are not in log mode. */
  public static TargetKind of(ApplyMethod method) {
    return switch (method) {
      case MERGE -> MERGED_TABLE;
      case TASK -> TASK_TABLE;
      case DYNAMIC_TABLE -> DYNAMIC_TABLE;
    };
  }

  /** Whether Firn's statements write its rows. Any other is a query of its whole change log. */
  public boolean isMerged() {
    return this == MERGED_TABLE || this == TASK_TABLE;
  }

  /** Whether it stores the source's present rows, for which Firn's role reads the change log. */
  public boolean storesRows() {
    return this != LOG_VIEW;
  }

  /** Whether Snowflake refreshes it, at a lag and with a warehouse that are part of its DDL. */
  public boolean isRefreshed() {
    return this == DYNAMIC_TABLE;
  }

  /** What Firn's role needs in the target's schema. */
  public String createPrivilege() {
    return createPrivilege;
  }

  /** What it needs in Firn's own schema, beyond what every kind does. */
  public List<String> ownSchemaPrivileges() {
    return this == TASK_TABLE ? List.of("CREATE STREAM", "CREATE TASK") : List.of();
  }

  public List<String> accountPrivileges() {
    return this == TASK_TABLE ? List.of("EXECUTE TASK") : List.of();
  }
}
