package dev.firn.sandbox.catalog;

import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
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
public record Context(
    Name path, @Nullable String warehouse, Parameters parameters, String user, String role) {
  /** Clients take the account from the first label of the host, 127.0.0.1. */
  public static final String ACCOUNT = "127";

  public static final String USER = "FIRN";
  public static final String ROLE = "FIRN";
  public static final String WAREHOUSE = "FIRN_WH";

  /** In place of a warehouse, for a task that names none. */
  public static final String SERVERLESS = "COMPUTE_SERVICE_WH_USER_TASKS_POOL";

  /** For what Snowflake runs by itself: in the object's schema, with the rights of its owner. */
  public static Context ofOwner(Entry entry) {
    return new Context(
        entry.name().parent(),
        Name.resolve(entry.property("WAREHOUSE", SERVERLESS)),
        Parameters.of(entry.properties()),
        "SYSTEM",
        entry.owner());
  }

  public @Nullable String database() {
    return path.parts().isEmpty() ? null : path.parts().get(0);
  }

  public @Nullable String schema() {
    return path.parts().size() < 2 ? null : path.parts().get(1);
  }

  /** Completes a name to so many parts. */
  public Name qualify(Name name, int depth) {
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
    return new Name(List.copyOf(parts));
  }

  public Context use(Statement.Use use, Catalog account) {
    Catalog catalog = new Access(account, role).visible();
    ObjectKind kind = ObjectKind.valueOf(use.kind());
    Name name = qualify(use.name(), kind.depth());
    if ((kind == ObjectKind.ROLE ? account : catalog).find(kind, name).isEmpty()) {
      throw SqlError.compilation(
          2043, "02000", "Object does not exist, or operation cannot be performed.");
    } else if (kind == ObjectKind.ROLE
        && !Access.heldBy(account, ObjectKind.USER, user).contains(name.last())) {
      throw new SqlError(
          3013,
          "42501",
          "SQL access control error:\nRequested role '"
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

  public Context withPath(Name changed) {
    return new Context(changed, warehouse, parameters, user, role);
  }

  public Context withParameters(Parameters changed) {
    return new Context(path, warehouse, changed, user, role);
  }

  public Context withWarehouse(String changed) {
    return new Context(path, changed, parameters, user, role);
  }

  /** Whether it has a warehouse that its role may use. */
  public boolean canCompute(Catalog catalog) {
    return warehouse != null
        && catalog
            .find(ObjectKind.WAREHOUSE, Name.of(warehouse))
            .filter(entry -> new Access(catalog, role).has(entry, Access.USAGE))
            .isPresent();
  }

  /** The lower of the session's and the warehouse's. Zero stands for the most, seven days. */
  public Duration statementTimeout(Catalog catalog) {
    Stream<Parameters> ofWarehouse =
        Stream.ofNullable(warehouse)
            .flatMap(name -> catalog.find(ObjectKind.WAREHOUSE, Name.of(name)).stream())
            .map(entry -> Parameters.of(entry.properties()));
    return Stream.concat(Stream.of(parameters), ofWarehouse)
        .map(each -> Duration.ofSeconds(each.number(Parameters.STATEMENT_TIMEOUT)))
        .filter(timeout -> !timeout.isZero())
        .min(Comparator.naturalOrder())
        .orElse(Duration.ofDays(7));
  }

  public Context withRole(String changed) {
    return new Context(path, warehouse, parameters, user, changed);
  }
}
