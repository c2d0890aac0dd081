package dev.firn.warehouse.kind;

import dev.firn.change.TableId;
import dev.firn.config.ApplyMethod;
import dev.firn.config.Settings;
import dev.firn.config.TableMode;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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

  /** Raised when views or dynamic tables get another query, so that quiet ones are replaced too. */
  private static final String QUERY_REVISION = " query 2";

  private static final String DYNAMIC = " dynamic";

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

  /** Those that one source's tables can have. */
  public static Set<TargetKind> allOf(ApplyMethod method) {
    return EnumSet.of(of(method), LOG_VIEW);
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

  /** What follows SHOW to list such targets. */
  public String listing() {
    return storesRows() ? "TABLES" : "VIEWS";
  }

  /** The end of a target's fingerprint: the settings that matter only to its kind. Stored. */
  public String fingerprint(@Nullable String group, Duration interval, Supplier<String> warehouse) {
    return switch (this) {
      case MERGED_TABLE, TASK_TABLE -> group == null ? "" : " in " + group;
      case DYNAMIC_TABLE -> QUERY_REVISION + " " + interval + " " + warehouse.get() + DYNAMIC;
      case LOG_VIEW -> QUERY_REVISION;
    };
  }

  /** Whether the fingerprint is that of a target which {@link #isRefreshed}. */
  public static boolean wasRefreshed(String fingerprint) {
    return fingerprint.endsWith(DYNAMIC);
  }

  /** What follows ALTER in statements about such a target. */
  public String keywords() {
    return createPrivilege.substring("CREATE ".length());
  }

  /** Whether the fingerprint shows a target that is a query of its change log. */
  public static boolean wasDerived(String fingerprint) {
    return wasRefreshed(fingerprint) || fingerprint.endsWith(QUERY_REVISION);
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
