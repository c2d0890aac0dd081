package dev.firn.standin.engine.ddl;

import static java.util.Map.entry;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Grant;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.engine.AccountStore;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.translate.StatementTranslator;
import java.security.PublicKey;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** The roles, the user and the warehouse that every account starts with. */
public final class InitialObjects {
  private InitialObjects() {}

  public static CatalogUpdate create(AccountStore store, PublicKey key) {
    String admin = Privileges.ADMIN;
    List<CatalogObject> added = new ArrayList<>();
    added.add(
        CatalogObject.of(
                store.newId(), ObjectKind.ACCOUNT, ObjectName.of(SessionContext.ACCOUNT), admin)
            .withAccess(
                admin,
                List.of(
                    Grant.of("CREATE DATABASE", "SYSADMIN"),
                        Grant.of("CREATE WAREHOUSE", "SYSADMIN"),
                    Grant.of("CREATE ROLE", "USERADMIN"), Grant.of("CREATE USER", "USERADMIN"),
                    Grant.of("MANAGE GRANTS", "SECURITYADMIN"),
                        Grant.of("CREATE NETWORK POLICY", "SECURITYADMIN"))));
    Map.ofEntries(
            entry(admin, SessionContext.ROLE),
            entry("SYSADMIN", admin),
            entry("SECURITYADMIN", admin),
            entry("USERADMIN", "SECURITYADMIN"),
            entry(Privileges.PUBLIC, admin))
        .forEach(
            (role, holder) -> added.add(role(store, role, Grant.of(Privileges.USAGE, holder))));
    added.add(
        role(
            store,
            SessionContext.ROLE,
            new Grant(Privileges.USAGE, ObjectKind.USER, SessionContext.USER, null)));
    added.add(
        CatalogObject.of(
                store.newId(), ObjectKind.WAREHOUSE, ObjectName.of(SessionContext.WAREHOUSE), admin)
            .withProperty(
                "AUTO_SUSPEND", String.valueOf(StatementTranslator.AUTO_SUSPEND.toSeconds())));
    added.add(
        CatalogObject.of(store.newId(), ObjectKind.USER, ObjectName.of(SessionContext.USER), admin)
            .withProperties(
                Map.of(
                    "TYPE",
                    "SERVICE",
                    "RSA_PUBLIC_KEY",
                    Base64.getEncoder().encodeToString(key.getEncoded()),
                    "DEFAULT_ROLE",
                    SessionContext.ROLE,
                    "DEFAULT_WAREHOUSE",
                    SessionContext.WAREHOUSE)));
    return new CatalogUpdate(List.of(), added);
  }

  /** Whether the account could not be administered without it. */
  static boolean needs(CatalogObject entry) {
    return (entry.kind() == ObjectKind.USER && entry.name().last().equals(SessionContext.USER))
        || (entry.kind() == ObjectKind.ROLE
            && entry.name().last().matches("FIRN|PUBLIC|(ACCOUNT|SYS|SECURITY|USER)ADMIN"));
  }

  private static CatalogObject role(AccountStore store, String name, Grant grant) {
    return CatalogObject.of(store.newId(), ObjectKind.ROLE, ObjectName.of(name), Privileges.ADMIN)
        .withAccess(Privileges.ADMIN, List.of(grant));
  }
}
