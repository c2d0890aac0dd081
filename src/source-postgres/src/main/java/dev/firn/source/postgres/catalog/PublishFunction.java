package dev.firn.source.postgres.catalog;

import dev.firn.config.SourceSettings;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.Optional;

/**
 * The function through which a user that owns nothing keeps the source's publications. It runs with
 * the rights of the administrator who made it, so it trusts none of its arguments.
 */
public final class PublishFunction {

  /**
   * Whether the log can name each row of the pg_class {@code t}, on the server whose
   * server_version_num is {@code version}. If not, publishing its updates makes them fail.
   */
  public static final String HAS_IDENTITY =
      """
      NOT EXISTS (
        SELECT FROM pg_class part
        WHERE part.oid IN (SELECT coalesce(relid, t.oid) FROM (SELECT) AS one LEFT JOIN pg_partition_tree(t.oid) ON isleaf)
          AND NOT (part.relkind <> 'f' AND part.relpersistence = 'p' AND (
            part.relreplident = 'f'
              AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = part.oid AND attgenerated <> '')
            OR EXISTS (
              SELECT FROM pg_index WHERE indrelid = part.oid AND indimmediate AND indisvalid
                AND CASE part.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident
                  WHEN 'f' THEN indisprimary AND version < 180000 END
                AND NOT EXISTS (SELECT FROM pg_attribute
                  WHERE attrelid = part.oid AND attnum = ANY (indkey) AND attgenerated <> '')))))""";

  private static final String HEAD =
      """
      CREATE FUNCTION %s(publication name, relation oid, wanted boolean, wait_millis int)
      RETURNS void LANGUAGE plpgsql STRICT SECURITY DEFINER
      SET search_path = pg_catalog, pg_temp SET lock_timeout = '1s' AS\s""";

  private static final String BODY =
      """
      DECLARE
        firn CONSTANT name := %1$s;
        version CONSTANT int := current_setting('server_version_num');
        altered boolean;
      BEGIN
        IF publication NOT IN (%2$s, %3$s) OR current_setting('transaction_isolation') <> 'read committed' THEN
          RAISE insufficient_privilege USING MESSAGE = 'Only Firn''s publications may be altered, under READ COMMITTED.';
        END IF;
        PERFORM set_config('lock_timeout', greatest(1, least(wait_millis, %4$d))::text, true);
        -- Checks again once it has the table's lock, since a migration may have come first.
        FOREACH altered IN ARRAY ARRAY[false, true] LOOP
          IF NOT EXISTS (
            SELECT FROM pg_publication p, pg_class t WHERE pubname = publication AND t.oid = relation
              AND (wanted = altered) = EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = t.oid)
              AND (NOT wanted OR has_table_privilege(firn, t.oid, 'SELECT') AND NOT t.relispartition
                AND (NOT t.relrowsecurity OR (SELECT rolbypassrls FROM pg_roles WHERE rolname = firn))
                AND (NOT (pubupdate OR pubdelete) OR %5$s)))
          THEN
            RAISE insufficient_privilege USING MESSAGE =
              'The table is as wanted already, or Firn may not read it, or it lacks a replica identity.';
          END IF;
          EXIT WHEN altered;
          EXECUTE format('ALTER PUBLICATION %%I %%s TABLE ONLY %%s',
            publication, CASE WHEN wanted THEN 'ADD' ELSE 'DROP' END, relation::regclass);
        END LOOP;
        -- In these releases, a running stream can miss a table that is added while it is written.
        IF wanted AND (%6$s) THEN
          PERFORM set_config('lock_timeout', greatest(1, least(wait_millis, %7$d))::text, true);
          EXECUTE format('LOCK TABLE %%s IN SHARE MODE', relation::regclass);
        END IF;
      END
      """;

  /** Anyone else's function of that name would be code that Firn has no reason to run. */
  private static final String DEFINER =
      """
      SELECT proowner FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace, pg_publication
      WHERE nspname = ? AND proname = 'publish' AND oidvectortypes(proargtypes) = 'name, oid, boolean, integer'
        AND prosecdef AND has_schema_privilege(n.oid, 'USAGE') AND has_function_privilege(pg_proc.oid, 'EXECUTE')
        AND pubname = ? AND NOT puballtables AND pg_has_role(proowner, pubowner, 'USAGE')""";

  private PublishFunction() {}

  /** As SQL spells it. It has the publication's name. */
  public static String schema(SourceSettings source) {
    return PostgresSql.name(source.publication());
  }

  /** As SQL spells it. */
  public static String name(SourceSettings source) {
    return schema(source) + ".publish";
  }

  public static String creation(SourceSettings source) {
    String body =
        BODY.formatted(
            PostgresSql.literal(source.user()),
            PostgresSql.literal(source.publication()),
            PostgresSql.literal(InsertPublication.nameOf(source)),
            PublicationEditor.MAX_WAIT_MILLIS,
            HAS_IDENTITY.indent(10).strip(),
            StaleDecodingBug.condition(),
            PublicationEditor.MAX_WRITERS_WAIT_MILLIS);
    return HEAD.formatted(name(source)) + PostgresSql.dollarQuoted("function", body) + ";";
  }

  public static String removal(SourceSettings source) {
    return "DROP FUNCTION IF EXISTS %s; DROP SCHEMA IF EXISTS %s;"
        .formatted(name(source), schema(source));
  }

  public static boolean exists(PostgresSession session) {
    return session.isTrue(
        "SELECT EXISTS (SELECT FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace WHERE nspname = ? AND proname = 'publish')",
        session.settings().publication());
  }

  /** The oid of the role as which it runs, if Firn can alter the publication through it. */
  static Optional<Long> definer(PostgresSession session, String publication) {
    return session.queryFirst(
        DEFINER, row -> row.getLong(1), session.settings().publication(), publication);
  }

  static String call(
      SourceSettings source, String publication, long table, boolean wanted, long waitMillis) {
    return "SELECT %s(%s::name, '%s'::oid, %s, %s);"
        .formatted(name(source), PostgresSql.literal(publication), table, wanted, waitMillis);
  }
}
