package dev.firn.sandbox;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Users;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The user whose JWT came with a request, in the account as it was then. */
record Caller(Catalog catalog, Entry user) {
  /** Refuses an address that the user's network policy does not allow. */
  void requireAddress(String address) {
    if (Users.policy(catalog, user).filter(policy -> !Users.allows(policy, address)).isPresent()) {
      throw new Refusal(
          403,
          "390422",
          "Incoming request with IP/Token "
              + address
              + " is not allowed to access Snowflake. Contact your account administrator.");
    }
  }

  /** The role that was asked for; else the default role if the user holds it; else PUBLIC. */
  String role(@Nullable String asked) {
    Set<String> held = Access.heldBy(catalog, ObjectKind.USER, user.name().last());
    String role = Name.resolve(asked == null ? user.property("DEFAULT_ROLE") : asked);
    if (held.contains(role) || asked == null) {
      return held.contains(role) ? role : Access.PUBLIC;
    } else if (catalog.find(ObjectKind.ROLE, Name.of(role)).isEmpty()) {
      throw new Refusal(
          403,
          "390189",
          "Role '" + role + "' specified in the connect string does not exist or not authorized.");
    }
    throw new Refusal(
        403,
        "390186",
        "Role '" + role + "' specified in the connect string is not granted to this user.");
  }
}
