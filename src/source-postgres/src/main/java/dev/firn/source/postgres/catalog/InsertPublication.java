package dev.firn.source.postgres.catalog;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The second publication, for tables without a replica identity. It has only inserts and
 * truncations, so the server does not refuse their updates and deletes.
 */
public record InsertPublication(PostgresSession session) {

  /** What follows its name in CREATE PUBLICATION. */
  public static final String OPTIONS =
      "WITH (publish = 'insert, truncate', publish_via_partition_root = true)";

  /** Whether the row of pg_publication has these options. */
  static final String FITS =
      "pubinsert AND pubtruncate AND pubviaroot AND NOT (pubupdate OR pubdelete OR puballtables)";

  /** No setting can have a hyphen, so no other source's publication has this name. */
  private static final String SUFFIX = "-inserts";

  private static final int LONGEST_NAME = 63;

  /** No snapshot of the catalog under which a slot still decodes is older than its catalog_xmin. */
  private static final String OLDER_THAN_SLOT =
      """
      SELECT EXISTS (SELECT FROM pg_publication p, pg_replication_slots
        WHERE pubname = ? AND concat(p.oid, ':', p.xmin) = ? AND slot_name = ? AND age(p.xmin) > age(catalog_xmin))""";

  private static final String LISTS =
      """
      SELECT EXISTS (SELECT FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid
        JOIN pg_class c ON c.oid = prrelid JOIN pg_namespace n ON n.oid = relnamespace
        WHERE pubname = ? AND nspname = ? AND relname = ?)""";

  public static String nameOf(SourceSettings source) {
    String main = source.publication();
    int room = LONGEST_NAME - SUFFIX.length();
    if (main.length() <= room) {
      return main + SUFFIX;
    }
    String digest = "%08x".formatted(main.hashCode());
    return main.substring(0, room - digest.length()) + digest + SUFFIX;
  }

  public String name() {
    return nameOf(session.settings());
  }

  /** Differs once it has been altered or made again. Empty if there is none that fits. */
  public Optional<String> version() {
    return session.queryFirst(
        "SELECT concat(oid, ':', xmin) FROM pg_publication WHERE pubname = ? AND " + FITS,
        row -> row.getString(1),
        name());
  }

  /**
   * Its version, if a stream can ask for it. The server stops at any change that is older than one
   * of a stream's publications, and a transaction can commit long after its changes.
   *
   * @param readBefore the version that the slot's last stream asked for
   */
  public Optional<String> readableVersion(@Nullable String readBefore) {
    return version()
        .filter(
            version ->
                version.equals(readBefore)
                    || session.isTrue(OLDER_THAN_SLOT, name(), version, session.settings().slot()));
  }

  public boolean lists(TableId table) {
    return session.isTrue(LISTS, name(), table.schema(), table.table());
  }

  String creation() {
    return "CREATE PUBLICATION %s %s;".formatted(PostgresSql.name(name()), OPTIONS);
  }
}
