package dev.firn.ops.doctor;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.firn.warehouse.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What a role may do, by its own grants and those of the roles that it holds. */
final class SnowflakeGrants {
  private record Grant(String privilege, String kind, String name) {}

  private final String role;
  private final Set<Grant> grants = new HashSet<>();

  SnowflakeGrants(Connection session, String role) throws SQLException {
    this.role = role;
    Set<String> seen = new HashSet<>();
    Deque<String> roles = new ArrayDeque<>(List.of(role, "PUBLIC"));
    while (!roles.isEmpty()) {
      String next = roles.remove();
      if (seen.add(next)) {
        try (Statement statement = session.createStatement();
            ResultSet rows = statement.executeQuery("SHOW GRANTS TO ROLE " + Sql.name(next))) {
          while (rows.next()) {
            Grant grant =
                new Grant(
                    rows.getString("privilege"),
                    rows.getString("granted_on"),
                    unquoted(rows.getString("name")));
            grants.add(grant);
            if (grant.kind().equals("ROLE") && grant.privilege().equals("USAGE")) {
              roles.add(grant.name());
            }
          }
        }
      }
    }
  }

  /**
   * False if the role holds database roles, whose grants are not followed. Snowflake's own, which
   * PUBLIC holds in every account, give nothing that Firn needs.
   */
  boolean areComplete() {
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
  Optional<String> missing(List<String> privileges, String kind, String... name) {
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
