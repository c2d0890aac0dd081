package dev.firn.standin.api;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.UserProperties;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The user whose JWT came with a request, in the account as it was then. */
record AuthenticatedUser(Catalog catalog, CatalogObject user) {
  /** Refuses an address that the user's network policy does not allow. */
  void requireAddress(String address) {
    if (UserProperties.policy(catalog, user)
        .filter(policy -> !UserProperties.allows(policy, address))
        .isPresent()) {
      throw new HttpError(
          403,
          "390422",
          "Incoming request with IP/Token "
              + address
              + " is not allowed to access Snowflake. Contact your account administrator.");
    }
  }

  /** The role that was asked for; else the default role if the user holds it; else PUBLIC. */
  String role(@Nullable String asked) {
    Set<String> held = Privileges.heldBy(catalog, ObjectKind.USER, user.name().last());
    String role = ObjectName.resolve(asked == null ? user.property("DEFAULT_ROLE") : asked);
    if (held.contains(role) || asked == null) {
      return held.contains(role) ? role : Privileges.PUBLIC;
    } else if (catalog.find(ObjectKind.ROLE, ObjectName.of(role)).isEmpty()) {
      throw new HttpError(
          403,
          "390189",
          "Role '" + role + "' specified in the connect string does not exist or not authorized.");
    }
    throw new HttpError(
        403,
        "390186",
        "Role '" + role + "' specified in the connect string is not granted to this user.");
  }
}
