package dev.firn.standin.catalog;

import dev.firn.standin.sql.ObjectKind;
import org.jspecify.annotations.Nullable;

/**
 * A privilege on the entry that holds it. To hold a role is to have USAGE on it.
 *
 * @param to ROLE or USER
 * @param future the kind of the objects that get it as they are created in the entry
 */
public record Grant(String privilege, ObjectKind to, String grantee, @Nullable ObjectKind future) {
  public static Grant of(String privilege, String role) {
    return new Grant(privilege, ObjectKind.ROLE, role, null);
  }
}
