package dev.firn.standin.catalog;

import dev.firn.standin.sql.DdlStatement;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement.AddToken;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * A programmatic access token. Its user keeps it as a property, with only a hash of the secret.
 *
 * @param role the only one that it may use; empty for any of the user's
 */
public record UserToken(CatalogObject user, Instant expiry, String role) {
  public static DdlStatement adding(AddToken add, String secret, Catalog catalog) {
    CatalogObject user = catalog.get(ObjectKind.USER, add.user());
    String role = add.options().getOrDefault("ROLE_RESTRICTION", "");
    if (!user.property(AddToken.PROPERTY + add.name()).isEmpty()) {
      throw SqlError.exists(ObjectName.of(add.name()));
    } else if (user.property("TYPE").equals("SERVICE")
        && (role.isEmpty() || UserProperties.policy(catalog, user).isEmpty())) {
      throw SqlError.invalid(
          "A service user's token needs a ROLE_RESTRICTION and a network policy.");
    } else if (!role.isEmpty()
        && !Privileges.heldBy(catalog, ObjectKind.USER, user.name().last()).contains(role)) {
      throw SqlError.invalid("The role in ROLE_RESTRICTION is not granted to the user.");
    }
    Duration life =
        Duration.ofDays(Long.parseLong(add.options().getOrDefault("DAYS_TO_EXPIRY", "15")));
    String stored = DigestUtils.sha256Hex(secret) + " " + Instant.now().plus(life) + " " + role;
    return new DdlStatement.Alter(
        ObjectKind.USER,
        add.user(),
        false,
        List.of(
            new DdlStatement.SetProperties(
                Map.of(AddToken.PROPERTY + add.name(), stored), List.of())));
  }

  public static Optional<UserToken> find(Catalog catalog, String secret) {
    String hash = DigestUtils.sha256Hex(secret) + " ";
    return catalog.all(ObjectKind.USER).stream()
        .flatMap(
            user ->
                user.properties().values().stream()
                    .filter(stored -> stored.startsWith(hash))
                    .map(stored -> stored.split(" ", 3))
                    .map(parts -> new UserToken(user, Instant.parse(parts[1]), parts[2])))
        .findFirst();
  }
}
