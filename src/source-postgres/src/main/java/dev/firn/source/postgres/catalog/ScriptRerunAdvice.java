package dev.firn.source.postgres.catalog;

import dev.firn.source.CheckupFinding;
import dev.firn.source.postgres.connection.PostgresSession;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says when the script of {@code firn setup} would let Firn publish more tables by itself. */
final class ScriptRerunAdvice {

  /** Such default privileges are what the script of 0.1.0 leaves. */
  private static final String READS_NEW_TABLES =
      """
      SELECT EXISTS (SELECT FROM pg_default_acl, aclexplode(defaclacl)
          WHERE defaclobjtype = 'r' AND grantee = (SELECT oid FROM pg_roles WHERE rolname = current_user))
        AND NOT puballtables FROM pg_publication WHERE pubname = ?""";

  private ScriptRerunAdvice() {}

  /**
   * @param access null if Firn may not alter the publication
   * @param leavesTablesOut whether a table that could be streamed is beyond that access
   */
  static Optional<CheckupFinding> of(
      PostgresSession session, @Nullable PublicationAccess access, boolean leavesTablesOut) {
    if (access == null && session.isTrue(READS_NEW_TABLES, session.settings().publication())) {
      return Optional.of(
          CheckupFinding.warning(
              "A new table is synced by periodic snapshots until an administrator publishes it. For Firn to do that, run `firn setup` again with the same options and another --dir, and have an administrator run only its secrets/postgresql.sql. The user keeps its password."));
    }
    if (access != null && access.definer() != null && leavesTablesOut) {
      return Optional.of(
          CheckupFinding.warning(
              "The function %s publishes only tables that Firn may read and whose owner's role %s belongs to. Have the script of `firn setup` run again, by an administrator who may join the other owners' roles."
                  .formatted(
                      PublishFunction.name(session.settings()),
                      session.text("SELECT pg_get_userbyid(?::oid)", access.definer()))));
    }
    return Optional.empty();
  }
}
