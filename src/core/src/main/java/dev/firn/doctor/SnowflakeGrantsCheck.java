package dev.firn.doctor;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.source.CheckupFinding;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.TargetNames;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Compares what Firn needs with a role's own grants and those of the roles that it holds. */
final class SnowflakeGrantsCheck {
  private record Grant(String privilege, String kind, String name) {
    static Grant of(ResultSet row) throws SQLException {
      return new Grant(
          row.getString("privilege"), row.getString("granted_on"), unquoted(row.getString("name")));
    }
  }

  private final SnowflakeSession session;
  private final String role;
  private final Set<Grant> grants = new HashSet<>();

  SnowflakeGrantsCheck(SnowflakeSession session, String role) throws SQLException {
    this.session = session;
    this.role = role;
    Set<String> seen = new HashSet<>();
    addGrantsOf(role, seen);
    addGrantsOf("PUBLIC", seen);
  }

  private void addGrantsOf(String holder, Set<String> seen) throws SQLException {
    if (seen.add(holder)) {
      for (Grant grant : session.query("SHOW GRANTS TO ROLE " + Sql.name(holder), Grant::of)) {
        grants.add(grant);
        if (grant.kind().equals("ROLE") && grant.privilege().equals("USAGE")) {
          addGrantsOf(grant.name(), seen);
        }
      }
    }
  }

  /** The privileges that the role lacks, with the statements that grant them. */
  Optional<CheckupFinding> check(Settings settings, String database, List<PlannedTable> tables) {
    TargetKind kind = TargetKind.of(settings.apply().method());
    List<String> loader = loaderPrivileges(settings);
    Map<List<String>, Set<String>> schemas = new LinkedHashMap<>();
    Set<String> own = neededIn(schemas, List.of(database, ChangeLog.schemaOf(settings.name())));
    Stream.of(List.of("CREATE TABLE", "CREATE VIEW"), loader, kind.ownSchemaPrivileges())
        .forEach(own::addAll);
    for (PlannedTable table : tables) {
      neededIn(schemas, table.target().parts())
          .add(TargetKind.of(settings, table.id()).createPrivilege());
      if (settings.tables().ruleFor(table.id()).live()) {
        String template = settings.apply().liveName();
        neededIn(
                schemas,
                TargetNames.ofLiveView(table.target(), table.id().source(), template).parts())
            .add("CREATE VIEW");
      }
    }
    for (TopicSettings block : settings.topics(TopicSettings.RecordKind.RAW)) {
      Set<String> needed =
          neededIn(schemas, TargetNames.inDatabase(database, block.table()).parts());
      needed.add("CREATE TABLE");
      needed.addAll(loader);
    }
    List<String> steps = new ArrayList<>();
    for (String each : new TreeSet<>(schemas.keySet().stream().map(name -> name.get(0)).toList())) {
      missing(List.of("USAGE", "CREATE SCHEMA"), "DATABASE", each).ifPresent(steps::add);
    }
    schemas.forEach(
        (schema, privileges) -> {
          if (exists(schema.get(0), schema.get(1))) {
            missing(privileges, "SCHEMA", schema.get(0), schema.get(1)).ifPresent(steps::add);
          }
        });
    missing(kind.accountPrivileges(), "ACCOUNT").ifPresent(steps::add);
    String text = "The role %s lacks privileges. Have an administrator run:".formatted(role);
    return steps.isEmpty()
        ? Optional.empty()
        : Optional.of(new CheckupFinding(areComplete(), text, steps));
  }

  /** Chunks fall back to rows without a stage, so its lack is only a warning. */
  Optional<CheckupFinding> checkChunkStage(
      Settings settings, String database, List<PlannedTable> tables) {
    String schema = ChangeLog.schemaOf(settings.name());
    boolean needed =
        settings.loader().streams()
            && settings.loader().stage() == null
            && tables.stream().anyMatch(table -> table.allowsChunks(settings))
            && exists(database, schema);
    return needed
        ? missing(List.of("CREATE STAGE"), "SCHEMA", database, schema)
            .map(
                grant ->
                    CheckupFinding.warning(
                        "Without a stage, large tables load row by row, which is slower. Have an administrator run:",
                        grant))
        : Optional.empty();
  }

  /** AUTO_SUSPEND still ends each wake, so its lack is only a warning. */
  Optional<CheckupFinding> checkSuspending(String warehouse) {
    return missing(List.of("OPERATE"), "WAREHOUSE", warehouse)
        .map(
            grant ->
                CheckupFinding.warning(
                    "snowflake.suspend is true, but the role may not suspend the warehouse. Have an administrator run:",
                    grant));
  }

  /** The privileges that are needed so far in the schema that a name starts with. */
  private static Set<String> neededIn(Map<List<String>, Set<String>> schemas, List<String> name) {
    return schemas.computeIfAbsent(
        name.subList(0, 2), first -> new LinkedHashSet<>(List.of("USAGE")));
  }

  private static List<String> loaderPrivileges(Settings settings) {
    String loader = settings.properties().getOrDefault("snowflake.loader", "streaming");
    List<String> privileges = new ArrayList<>();
    if (!loader.equals("streaming")
        && settings.properties().getOrDefault("snowflake.stage", "").isEmpty()) {
      privileges.add("CREATE STAGE");
    }
    if (loader.equals("snowpipe")) {
      privileges.add("CREATE PIPE");
    }
    return privileges;
  }

  /**
   * A role sees only schemas on which it has some privilege, but every database starts with PUBLIC.
   */
  private boolean exists(String database, String schema) {
    String show =
        "SHOW SCHEMAS LIKE %s IN DATABASE %s".formatted(Sql.text(schema), Sql.name(database));
    try {
      return schema.equals("PUBLIC")
          || session.query(show, row -> row.getString("name")).contains(schema);
    } catch (SQLException hiddenDatabase) {
      // Its grant is among the missing ones.
      return false;
    }
  }

  /**
   * False if the role holds database roles, whose grants are not followed. Snowflake's own, which
   * PUBLIC holds in every account, give nothing that Firn needs.
   */
  private boolean areComplete() {
    return grants.stream()
        .noneMatch(
            grant ->
                grant.kind().equals("DATABASE_ROLE") && !grant.name().startsWith("SNOWFLAKE."));
  }

  /**
   * The statement that grants what is missing.
   *
   * @param name the object's parts; none for the account
   */
  private Optional<String> missing(Collection<String> privileges, String kind, String... name) {
    String dotted = unquoted(String.join(".", name));
    Set<String> held =
        grants.stream()
            .filter(
                grant ->
                    grant.kind().equals(kind) && (name.length == 0 || grant.name().equals(dotted)))
            .map(Grant::privilege)
            .collect(toSet());
    List<String> lacking =
        privileges.stream().filter(privilege -> !held.contains(privilege)).toList();
    return lacking.isEmpty() || held.contains("OWNERSHIP")
        ? Optional.empty()
        : Optional.of(grant(lacking, kind, role, name));
  }

  static String grant(List<String> privileges, String kind, String role, String... name) {
    String object = (kind + " " + Stream.of(name).map(Sql::name).collect(joining("."))).strip();
    return "GRANT %s ON %s TO ROLE %s;"
        .formatted(String.join(", ", privileges), object, Sql.name(role));
  }

  private static String unquoted(String name) {
    return name.replace("\"", "");
  }
}
