package dev.firn.standin.catalog;

import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** What one role may see and do. A role that holds ACCOUNTADMIN may do everything. */
public final class Privileges {
  public static final String ADMIN = "ACCOUNTADMIN";
  public static final String PUBLIC = "PUBLIC";
  public static final String OWNERSHIP = "OWNERSHIP";
  public static final String USAGE = "USAGE";

  private final Catalog catalog;
  private final Set<String> roles;

  public Privileges(Catalog catalog, String role) {
    this.catalog = catalog;
    this.roles = heldBy(catalog, ObjectKind.ROLE, role);
  }

  /** The roles of a user or role, with those that they hold in turn. */
  public static Set<String> heldBy(Catalog catalog, ObjectKind kind, String name) {
    Set<String> held = new HashSet<>(Set.of(PUBLIC));
    if (kind == ObjectKind.ROLE) {
      held.add(name);
    }
    List<CatalogObject> all = catalog.all(ObjectKind.ROLE);
    for (int known = 0; known < held.size(); ) {
      known = held.size();
      for (CatalogObject role : all) {
        if (role.grants().stream()
            .anyMatch(
                grant ->
                    grant.to() == ObjectKind.ROLE
                        ? held.contains(grant.grantee())
                        : kind == ObjectKind.USER && grant.grantee().equals(name))) {
          held.add(role.name().last());
        }
      }
    }
    return held;
  }

  public boolean holds(String role) {
    return roles.contains(role) || roles.contains(ADMIN);
  }

  public boolean has(CatalogObject entry, String privilege) {
    return holds(entry.owner()) || granted(entry).anyMatch(privilege::equals);
  }

  public CatalogObject require(CatalogObject entry, String privilege) {
    if (!has(entry, privilege)) {
      throw SqlError.denied(
          3001,
          "Insufficient privileges to operate on %s '%s'"
              .formatted(entry.kind().keywords().toLowerCase(Locale.ROOT), entry.name().last()));
    }
    return entry;
  }

  /** Whether the role may set every policy or tag of this kind, on any object. */
  public boolean appliesEverywhere(ObjectKind kind) {
    return has(account(), "APPLY " + kind.keywords());
  }

  public CatalogObject account() {
    return catalog.all(ObjectKind.ACCOUNT).get(0);
  }

  /** An object on which the role has no privilege does not exist for it. */
  public Catalog visible() {
    if (roles.contains(ADMIN)) {
      return catalog;
    }
    return catalog.only(this::sees);
  }

  /** An object that the role sees, and on which it has this privilege. */
  public CatalogObject get(ObjectKind kind, ObjectName fullName, String privilege) {
    return require(visible().get(kind, fullName), privilege);
  }

  private boolean sees(CatalogObject entry) {
    if (entry.kind() == ObjectKind.ROLE && holds(entry.name().last())) {
      return true;
    }
    ObjectName parent = entry.name().parent();
    for (; !parent.parts().isEmpty(); parent = parent.parent()) {
      ObjectKind kind = ObjectKind.ofDepth(parent.parts().size());
      if (catalog.find(kind, parent).filter(outer -> has(outer, USAGE)).isEmpty()) {
        return false;
      }
    }
    return holds(entry.owner()) || granted(entry).findAny().isPresent();
  }

  private Stream<String> granted(CatalogObject entry) {
    return entry.grants().stream()
        .filter(grant -> grant.to() == ObjectKind.ROLE && grant.future() == null)
        .filter(grant -> roles.contains(grant.grantee()))
        .map(Grant::privilege);
  }
}
