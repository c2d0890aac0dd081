package dev.firn.standin.api;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.UserProperties;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The user whose token came with a request, in the account as it was then.
 *
 * @param roles those to which the token is limited; null for all of the user's
 * @param byOAuth whether they are scopes, which do not replace the user's default role
 */
record AuthenticatedUser(
    Catalog catalog, CatalogObject user, @Nullable List<String> roles, boolean byOAuth) {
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

  String role(@Nullable String asked) {
    if (roles == null) {
      return heldRole(asked);
    }
    String role = asked == null && !byOAuth ? roles.get(0) : heldRole(asked);
    if (!roles.contains(role)) {
      throw new HttpError(
          403,
          byOAuth ? "390317" : "390186",
          "The role requested in the connection ('"
              + role
              + "') is not listed in the access token.");
    }
    return role;
  }

  /** The role that was asked for; else the default role if the user holds it; else PUBLIC. */
  private String heldRole(@Nullable String asked) {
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
