package dev.firn.warehouse;

import dev.firn.change.TableId;
import dev.firn.config.Mode;
import dev.firn.config.Settings;
import dev.firn.config.Way;
import java.util.List;

/** The Snowflake object that a source table is kept as, and who writes its rows. */
@SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
public enum TargetKind {
  /** A table that Firn merges into. */
  MERGED_TABLE("TABLE", List.of(), List.of()),
  /** A table that a Snowflake task merges into, with Firn's statements. */
  TASK_TABLE("TABLE", List.of("CREATE STREAM", "CREATE TASK"), List.of("EXECUTE TASK")),
  /** A table that Snowflake computes from the change log. */
  DYNAMIC_TABLE("DYNAMIC TABLE", List.of(), List.of()),
  /** A view of the change log. */
  LOG_VIEW("VIEW", List.of(), List.of());

  private final String objectType;
  private final List<String> ownSchemaPrivileges;
  private final List<String> accountPrivileges;

  TargetKind(String objectType, List<String> ownSchemaPrivileges, List<String> accountPrivileges) {
    this.objectType = objectType;
    this.ownSchemaPrivileges = ownSchemaPrivileges;
    this.accountPrivileges = accountPrivileges;
  }

  public static TargetKind of(Settings settings, TableId table) {
    return of(settings.apply().way(), settings.tables().ruleFor(table).mode());
  }

  public static TargetKind of(Way method, Mode mode) {
    return mode == Mode.LOG ? LOG_VIEW : of(method);
  }

  /** Of the tables that are not in log mode. */
  public static TargetKind of(Way method) {
    return switch (method) {
      case MERGE -> MERGED_TABLE;
      case TASK -> TASK_TABLE;
      case DYNAMIC_TABLE -> DYNAMIC_TABLE;
    };
  }

  /** Whether Firn's statements write its rows. Any other is a query of its whole change log. */
  public boolean isMerged() {
    return objectType.equals("TABLE");
  }

  /** Whether it stores the source's present rows, for which Firn's role reads the change log. */
  public boolean storesRows() {
    return !objectType.equals("VIEW");
  }

  /** Whether Snowflake refreshes it, at a lag and with a warehouse that are part of its DDL. */
  public boolean isRefreshed() {
    return storesRows() && !isMerged();
  }

  /** What Firn's role needs in the target's schema. */
  public String createPrivilege() {
    return "CREATE " + objectType;
  }

  /** What it needs in Firn's own schema, beyond what every kind does. */
  public List<String> ownSchemaPrivileges() {
    return ownSchemaPrivileges;
  }

  public List<String> accountPrivileges() {
    return accountPrivileges;
  }
}
