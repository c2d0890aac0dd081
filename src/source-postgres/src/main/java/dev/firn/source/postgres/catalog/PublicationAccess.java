package dev.firn.source.postgres.catalog;

import dev.firn.source.postgres.catalog.PostgresCatalog.Candidate;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The way in which Firn may alter a publication.
 *
 * @param definer the oid of the {@link PublishFunction}'s owner; null where Firn needs no function
 */
record PublicationAccess(PostgresSession session, String publication, @Nullable Long definer) {

  private static final String OWNED =
      "SELECT EXISTS (SELECT FROM pg_publication WHERE pubname = ? AND pg_has_role(pubowner, 'USAGE') AND NOT puballtables)";

  private static final String WITHIN_REACH =
      """
      SELECT oid FROM pg_class, (SELECT ?::oid AS definer) given
      WHERE oid IN (SELECT unnest(?::oid[])) AND pg_has_role(definer, relowner, 'USAGE')
        AND has_schema_privilege(definer, relnamespace, 'USAGE')
        AND has_table_privilege(oid, 'SELECT') AND NOT row_security_active(oid)""";

  /** Empty if only an administrator can. */
  static Optional<PublicationAccess> find(PostgresSession session, String publication) {
    if (session.isTrue(OWNED, publication)) {
      return Optional.of(new PublicationAccess(session, publication, null));
    }
    return PublishFunction.definer(session, publication)
        .map(definer -> new PublicationAccess(session, publication, definer));
  }

  /** Those of the tables that it can add. */
  List<Candidate> addable(List<Candidate> tables) {
    if (definer == null || tables.isEmpty()) {
      return tables.stream().filter(Candidate::owned).toList();
    }
    String oids = PostgresSql.oids(tables.stream().map(Candidate::oid));
    Set<Long> reached =
        Set.copyOf(session.query(WITHIN_REACH, row -> row.getLong(1), definer, oids));
    return tables.stream().filter(table -> reached.contains(table.oid())).toList();
  }
}
