package dev.firn.standin.catalog;

import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where a session stands.
 *
 * @param path the current database and schema, as far as there are any
 */
public record SessionContext(
    ObjectName path,
    @Nullable String warehouse,
    ParameterValues parameters,
    String user,
    String role) {
  /** Clients take the account from the first label of the host, 127.0.0.1. */
  public static final String ACCOUNT = "127";

  public static final String USER = "FIRN";
  public static final String ROLE = "FIRN";
  public static final String WAREHOUSE = "FIRN_WH";

  /** In place of a warehouse, for a task that names none. */
  public static final String SERVERLESS = "COMPUTE_SERVICE_WH_USER_TASKS_POOL";

  /** For what Snowflake runs by itself: in the object's schema, with the rights of its owner. */
  public static SessionContext ofOwner(CatalogObject entry) {
    return new SessionContext(
        entry.name().parent(),
        ObjectName.resolve(entry.property("WAREHOUSE", SERVERLESS)),
        ParameterValues.of(entry.properties()),
        "SYSTEM",
        entry.owner());
  }

  public @Nullable String database() {
    return path.parts().isEmpty() ? null : path.parts().get(0);
  }

  public @Nullable String schema() {
    return path.parts().size() < 2 ? null : path.parts().get(1);
  }

  public Privileges access(Catalog catalog) {
    return new Privileges(catalog, role);
  }

  /** Completes a name to so many parts. */
  public ObjectName qualify(ObjectName name, int depth) {
    int missing = depth - name.parts().size();
    if (missing < 0) {
      throw SqlError.invalid("Too many qualifiers in '" + name + "'.");
    }
    if (missing > path.parts().size()) {
      boolean noDatabase = path.parts().isEmpty();
      throw new SqlError(
          noDatabase ? 90105 : 90106,
          "22000",
          "This session does not have a current %s. Call USE, or use a qualified name."
              .formatted(noDatabase ? "database" : "schema"));
    }
    List<String> parts = new ArrayList<>(path.parts().subList(0, missing));
    parts.addAll(name.parts());
    return new ObjectName(List.copyOf(parts));
  }

  public SessionContext use(SqlStatement.Use use, Catalog account) {
    Catalog catalog = access(account).visible();
    ObjectKind kind = ObjectKind.valueOf(use.kind());
    ObjectName name = qualify(use.name(), kind.depth());
    if ((kind == ObjectKind.ROLE ? account : catalog).find(kind, name).isEmpty()) {
      throw SqlError.missingScope();
    } else if (kind == ObjectKind.ROLE
        && !Privileges.heldBy(account, ObjectKind.USER, user).contains(name.last())) {
      throw SqlError.denied(
          3013,
          "Requested role '"
              + name
              + "' is not assigned to the executing user.  Specify another role to activate.");
    }
    return switch (kind) {
      case ROLE -> withRole(name.last());
      case WAREHOUSE -> withWarehouse(name.last());
      case DATABASE -> withPath(catalog.existingPartOf(name.child("PUBLIC")));
      default -> withPath(name);
    };
  }

  public SessionContext withPath(ObjectName changed) {
    return new SessionContext(changed, warehouse, parameters, user, role);
  }

  public SessionContext withParameters(ParameterValues changed) {
    return new SessionContext(path, warehouse, changed, user, role);
  }

  public SessionContext withWarehouse(String changed) {
    return new SessionContext(path, changed, parameters, user, role);
  }

  /** Whether it has a warehouse that its role may use. */
  public boolean canCompute(Catalog catalog) {
    return warehouse != null
        && catalog
            .find(ObjectKind.WAREHOUSE, ObjectName.of(warehouse))
            .filter(entry -> access(catalog).has(entry, Privileges.USAGE))
            .isPresent();
  }

  /** The lower of the session's and the warehouse's. Zero stands for the most, seven days. */
  public Duration statementTimeout(Catalog catalog) {
    Stream<ParameterValues> ofWarehouse =
        Stream.ofNullable(warehouse)
            .flatMap(name -> catalog.find(ObjectKind.WAREHOUSE, ObjectName.of(name)).stream())
            .map(entry -> ParameterValues.of(entry.properties()));
    return Stream.concat(Stream.of(parameters), ofWarehouse)
        .map(each -> Duration.ofSeconds(each.number(ParameterValues.STATEMENT_TIMEOUT)))
        .filter(timeout -> !timeout.isZero())
        .min(Comparator.naturalOrder())
        .orElse(Duration.ofDays(7));
  }

  public SessionContext withRole(String changed) {
    return new SessionContext(path, warehouse, parameters, user, changed);
  }
}
