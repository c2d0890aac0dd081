package dev.firn.sandbox.engine;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Grant;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.translate.Translator;
import java.security.PublicKey;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** The roles, the user and the warehouse that every account starts with. */
final class Founding {
  private Founding() {}

  static Edit edit(Store store, PublicKey key) {
    String admin = Access.ADMIN;
    List<Entry> added = new ArrayList<>();
    added.add(
        Entry.of(store.newId(), ObjectKind.ACCOUNT, Name.of(Context.ACCOUNT), admin)
            .withAccess(
                admin,
                List.of(
                    Grant.of("CREATE DATABASE", "SYSADMIN"),
                        Grant.of("CREATE WAREHOUSE", "SYSADMIN"),
                    Grant.of("CREATE ROLE", "USERADMIN"), Grant.of("CREATE USER", "USERADMIN"),
                    Grant.of("MANAGE GRANTS", "SECURITYADMIN"),
                        Grant.of("CREATE NETWORK POLICY", "SECURITYADMIN"))));
    Map.of(
            admin,
            Context.ROLE,
            "SYSADMIN",
            admin,
            "SECURITYADMIN",
            admin,
            "USERADMIN",
            "SECURITYADMIN",
            Access.PUBLIC,
            admin)
        .forEach((role, holder) -> added.add(role(store, role, Grant.of(Access.USAGE, holder))));
    added.add(
        role(store, Context.ROLE, new Grant(Access.USAGE, ObjectKind.USER, Context.USER, null)));
    added.add(
        Entry.of(store.newId(), ObjectKind.WAREHOUSE, Name.of(Context.WAREHOUSE), admin)
            .withProperty("AUTO_SUSPEND", String.valueOf(Translator.AUTO_SUSPEND.toSeconds())));
    added.add(
        Entry.of(store.newId(), ObjectKind.USER, Name.of(Context.USER), admin)
            .withProperties(
                Map.of(
                    "TYPE",
                    "SERVICE",
                    "RSA_PUBLIC_KEY",
                    Base64.getEncoder().encodeToString(key.getEncoded()),
                    "DEFAULT_ROLE",
                    Context.ROLE,
                    "DEFAULT_WAREHOUSE",
                    Context.WAREHOUSE)));
    return new Edit(List.of(), added, List.of());
  }

  /** Whether the account could not be administered without it. */
  static boolean needs(Entry entry) {
    return (entry.kind() == ObjectKind.USER && entry.name().last().equals(Context.USER))
        || (entry.kind() == ObjectKind.ROLE
            && entry.name().last().matches("FIRN|PUBLIC|(ACCOUNT|SYS|SECURITY|USER)ADMIN"));
  }

  private static Entry role(Store store, String name, Grant grant) {
    return Entry.of(store.newId(), ObjectKind.ROLE, Name.of(name), Access.ADMIN)
        .withAccess(Access.ADMIN, List.of(grant));
  }
}
