package dev.firn.standin.engine.ddl;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Grant;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Carries out GRANT and REVOKE, and says which grants a new object starts with. */
public final class GrantExecutor {
  private GrantExecutor() {}

  public static CatalogUpdate apply(
      Catalog catalog, SessionContext context, SqlStatement.Granting granting) {
    Privileges access = context.access(catalog);
    boolean manages = access.has(access.account(), "MANAGE GRANTS");
    SqlStatement.Granted on = granting.on();
    catalog.get(granting.to(), ObjectName.of(granting.grantee()));
    CatalogObject named =
        on.kind() == ObjectKind.ACCOUNT
            ? access.account()
            : (manages ? catalog : access.visible())
                .get(on.kind(), context.qualify(on.name(), on.kind().depth()));
    List<CatalogObject> entries =
        on.each() == null || on.future()
            ? List.of(named)
            : catalog.within(named.name()).stream()
                .filter(entry -> entry.kind() == on.each())
                .toList();
    if (!manages) {
      entries.forEach(
          entry -> access.require(on.future() ? access.account() : entry, Privileges.OWNERSHIP));
    }
    if (on.kind() == ObjectKind.ROLE
        && granting.to() == ObjectKind.ROLE
        && !granting.revokes()
        && granting.privileges().contains(Privileges.USAGE)
        && Privileges.heldBy(catalog, ObjectKind.ROLE, named.name().last())
            .contains(granting.grantee())) {
      throw SqlError.compilation(3014, "42000", "Grant would create a cycle of roles.");
    }
    return new CatalogUpdate(
        entries, entries.stream().map(entry -> changed(entry, granting)).toList());
  }

  /** Future grants of a schema hide those of its database. */
  static List<Grant> initial(Catalog catalog, CatalogObject entry) {
    ObjectName outer = entry.name().parent();
    for (; !outer.parts().isEmpty(); outer = outer.parent()) {
      List<Grant> future =
          catalog.get(ObjectKind.ofDepth(outer.parts().size()), outer).grants().stream()
              .filter(grant -> grant.future() == entry.kind())
              .map(grant -> Grant.of(grant.privilege(), grant.grantee()))
              .toList();
      if (!future.isEmpty()) {
        return future;
      }
    }
    return List.of();
  }

  /** A dropped role or user takes its grants along, and leaves what it owned to the heir. */
  static CatalogUpdate dropping(Catalog catalog, CatalogObject grantee, String heir) {
    List<CatalogObject> removed = new ArrayList<>(List.of(grantee));
    List<CatalogObject> added = new ArrayList<>();
    String name = grantee.name().last();
    for (CatalogObject entry : catalog.all()) {
      CatalogObject after =
          entry.withAccess(
              grantee.kind() == ObjectKind.ROLE && entry.owner().equals(name)
                  ? heir
                  : entry.owner(),
              entry.grants().stream()
                  .filter(grant -> grant.to() != grantee.kind() || !grant.grantee().equals(name))
                  .toList());
      if (entry.id() != grantee.id() && !after.equals(entry)) {
        removed.add(entry);
        added.add(after);
      }
    }
    return new CatalogUpdate(removed, added);
  }

  private static CatalogObject changed(CatalogObject entry, SqlStatement.Granting granting) {
    ObjectKind future = granting.on().future() ? granting.on().each() : null;
    if (granting.privileges().equals(List.of(Privileges.OWNERSHIP))
        && future == null
        && !granting.revokes()) {
      if (granting.currentGrants() == null && !entry.grants().isEmpty()) {
        throw new SqlError(
            3036,
            "23001",
            "SQL execution error: Dependent grants exist on securable '"
                + entry.name()
                + "'. Use COPY CURRENT GRANTS or REVOKE CURRENT GRANTS.");
      }
      return entry.withAccess(
          granting.grantee(), "COPY".equals(granting.currentGrants()) ? entry.grants() : List.of());
    }
    ObjectKind kind = requireNonNullElse(future, entry.kind());
    List<String> known = List.of(privileges(kind).split(",", -1));
    Set<Grant> grants = new LinkedHashSet<>(entry.grants());
    for (String privilege :
        granting.privileges().equals(List.of("ALL")) ? known : granting.privileges()) {
      Grant grant = new Grant(privilege, granting.to(), granting.grantee(), future);
      if (!known.contains(privilege)) {
        throw SqlError.compilation(
            3008,
            "42601",
            "Invalid object type '%s' for privilege '%s', or one that the stand-in does not know."
                .formatted(kind, privilege));
      } else if (granting.revokes()) {
        grants.remove(grant);
      } else {
        grants.add(grant);
      }
    }
    Predicate<String> has =
        privilege ->
            grants.contains(new Grant(privilege, granting.to(), granting.grantee(), future));
    if (kind == ObjectKind.STAGE && has.test("WRITE") && !has.test("READ")) {
      throw new SqlError(
          3038,
          "23001",
          "Privilege order violation for stage '"
              + entry.name()
              + "'. READ should be granted before/simultaneously with WRITE.");
    }
    return entry.withAccess(entry.owner(), List.copyOf(grants));
  }

  private static String privileges(ObjectKind kind) {
    return switch (kind) {
      case ACCOUNT ->
          "CREATE DATABASE,CREATE WAREHOUSE,CREATE ROLE,CREATE USER,CREATE NETWORK POLICY,MANAGE GRANTS,EXECUTE TASK,EXECUTE MANAGED TASK,APPLY MASKING POLICY,APPLY ROW ACCESS POLICY,APPLY TAG";
      case ROLE, NETWORK_POLICY, SECURITY_INTEGRATION -> "USAGE";
      case USER -> "MONITOR";
      case WAREHOUSE -> "USAGE,OPERATE,MONITOR,MODIFY";
      case DATABASE -> "USAGE,MONITOR,MODIFY,CREATE SCHEMA";
      case SCHEMA ->
          Stream.of(ObjectKind.values())
              .filter(inner -> inner.depth() == 3)
              .map(inner -> "CREATE " + inner.keywords())
              .collect(joining(",", "USAGE,MONITOR,MODIFY,", ""));
      case TABLE -> "SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES,EVOLVE SCHEMA";
      case VIEW -> "SELECT,REFERENCES";
      case STREAM -> "SELECT";
      case DYNAMIC_TABLE -> "SELECT,OPERATE,MONITOR";
      case STAGE -> "READ,WRITE";
      case PIPE, TASK -> "OPERATE,MONITOR";
      case MASKING_POLICY, ROW_ACCESS_POLICY, TAG -> "APPLY";
    };
  }
}
