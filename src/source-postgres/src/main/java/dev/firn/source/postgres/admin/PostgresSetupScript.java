package dev.firn.source.postgres.admin;

import static java.util.stream.Collectors.joining;

import dev.firn.config.SourceSettings;
import dev.firn.source.postgres.catalog.StaleDecodingBug;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.function.Failable;
import org.postgresql.util.PasswordUtil;

/** The statements with which an administrator prepares a database for a user that can only read. */
public final class PostgresSetupScript {
  private static final String HEADING =
      """
      -- Firn's user in PostgreSQL, which can read and can change nothing.
      -- Read this, and run it as an administrator in the database that is to be copied.
      -- It needs no superuser, warns of what it may not do, and can be run again.
      -- The server needs wal_level = logical; `firn doctor` says how to set it.

      """;

  private static final String BLOCK =
      """
      DECLARE
        firn text := %1$s;
        publication text := %2$s;
        schemas text[] := ARRAY[%3$s];
        version int := current_setting('server_version_num');
        tables oid[];
        undo text[] := '{}';
        statement text;
        memberships bigint;
        published boolean := EXISTS (SELECT FROM pg_publication WHERE pubname = publication);
        each record;
      BEGIN
        IF EXISTS (SELECT FROM pg_roles WHERE rolname = firn) THEN
          RAISE NOTICE 'The role %% exists, and keeps its password.', firn;
        ELSE
          -- %4$s
          CREATE ROLE %5$s LOGIN PASSWORD %6$s;
        END IF;

        -- RDS and Aurora have a role in place of the attribute.
        statement := format(CASE WHEN to_regrole('rds_replication') IS NULL
          THEN 'ALTER ROLE %%I REPLICATION' ELSE 'GRANT rds_replication TO %%I' END, firn);
        BEGIN
          IF NOT (SELECT rolreplication FROM pg_roles WHERE rolname = firn) THEN
            EXECUTE statement;
          END IF;
        EXCEPTION WHEN insufficient_privilege THEN
          RAISE WARNING 'Firn cannot work until a higher administrator runs: %%;', statement;
        END;

        -- The schemas' tables and those that inherit from them, but no extension's own.
        tables := ARRAY(
          WITH RECURSIVE tree AS (
            SELECT t.oid FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
            WHERE nspname = ANY (schemas) AND t.relkind IN ('r', 'p') AND NOT EXISTS (
              SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = t.oid AND deptype = 'e')
            UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
          SELECT oid FROM tree);

        -- Only an owner can grant and publish, so join the owners' roles until the end of this block.
        FOR each IN
          SELECT datdba AS role, 1 AS turn FROM pg_database WHERE datname = current_database()
          UNION SELECT nspowner, 2 FROM pg_namespace WHERE nspname = ANY (schemas)
          UNION SELECT relowner, 2 FROM pg_class WHERE oid = ANY (tables) ORDER BY turn
        LOOP
          CONTINUE WHEN pg_has_role(each.role, 'USAGE');
          memberships := count(*) FROM pg_auth_members WHERE roleid = each.role;
          BEGIN
            EXECUTE format('GRANT %%s TO %%I %%s', each.role::regrole, current_user,
              CASE WHEN version >= 160000 THEN 'WITH INHERIT TRUE' END);
            IF memberships < count(*) FROM pg_auth_members WHERE roleid = each.role THEN
              undo := format('REVOKE %%s FROM %%I', each.role::regrole, current_user) || undo;
            ELSIF version >= 160000 THEN
              undo := format('REVOKE INHERIT OPTION FOR %%s FROM %%I', each.role::regrole, current_user) || undo;
            END IF;
          EXCEPTION WHEN OTHERS THEN
            RAISE WARNING 'What %% owns is left out (%%). `firn doctor` prints the statements for it.',
              each.role::regrole, SQLERRM;
          END;
        END LOOP;

        IF NOT has_database_privilege(firn, current_database(), 'CONNECT') THEN
          EXECUTE format('GRANT CONNECT ON DATABASE %%I TO %%I', current_database(), firn);
        END IF;
        FOR each IN SELECT unnest(schemas) AS schema LOOP
          IF has_schema_privilege(each.schema, 'USAGE WITH GRANT OPTION') THEN
            EXECUTE format('GRANT USAGE ON SCHEMA %%I TO %%I', each.schema, firn);
          END IF;
        END LOOP;
        FOR each IN
          SELECT t.oid::regclass AS name FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
          WHERE t.oid = ANY (tables) AND has_schema_privilege(n.oid, 'USAGE')
            AND has_table_privilege(t.oid, 'SELECT WITH GRANT OPTION')
        LOOP
          EXECUTE format('GRANT SELECT ON %%s TO %%I', each.name, firn);
        END LOOP;
        -- Also the tables that today's owners make later.
        FOR each IN
          SELECT DISTINCT relowner::regrole AS owner, nspname FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
          WHERE t.oid = ANY (tables) AND nspname = ANY (schemas) AND pg_has_role(relowner, 'USAGE')
        LOOP
          EXECUTE format('ALTER DEFAULT PRIVILEGES FOR ROLE %%s IN SCHEMA %%I GRANT SELECT ON TABLES TO %%I',
            each.owner, each.nspname, firn);
        END LOOP;

        IF NOT published THEN
          EXECUTE format('CREATE PUBLICATION %%I WITH (publish_via_partition_root = true%%s)', publication,
            CASE WHEN version >= 180000 THEN ', publish_generated_columns = stored' END);
        END IF;
        -- Publishing a table without a replica identity would make its updates and deletes fail, so
        -- such tables are left out. Firn keeps them, and tables made later, by snapshots until they
        -- are added; `firn doctor` prints the statements.
        FOR each IN
          SELECT t.oid::regclass AS name FROM pg_class t, pg_publication p
          WHERE pubname = publication AND NOT puballtables AND pg_has_role(pubowner, 'USAGE')
            AND t.oid = ANY (tables) AND NOT t.relispartition
            AND pg_has_role(t.relowner, 'USAGE') AND has_schema_privilege(t.relnamespace, 'USAGE')
            AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = t.oid)
            AND NOT EXISTS (
              SELECT FROM pg_class part
              WHERE (part.oid = t.oid OR part.oid IN (SELECT relid FROM pg_partition_tree(t.oid) WHERE isleaf))
                AND NOT (part.relkind <> 'f' AND part.relpersistence = 'p' AND (
                  part.relreplident = 'f'
                    AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = part.oid AND attgenerated <> '')
                  OR EXISTS (
                    SELECT FROM pg_index WHERE indrelid = part.oid AND indimmediate AND indisvalid
                      AND (part.relreplident = 'd' AND indisprimary OR part.relreplident = 'i' AND indisreplident)
                      AND NOT EXISTS (SELECT FROM pg_attribute
                        WHERE attrelid = part.oid AND attnum = ANY (indkey) AND attgenerated <> '')))))
        LOOP
          EXECUTE format('ALTER PUBLICATION %%I ADD TABLE ONLY %%s', publication, each.name);
          -- In these releases, a running stream can miss a table that is added while it is written.
          IF published AND (%7$s) THEN
            EXECUTE format('LOCK TABLE %%s IN SHARE MODE', each.name);
          END IF;
        END LOOP;

        FOREACH statement IN ARRAY undo LOOP
          EXECUTE statement;
        END LOOP;
      END
      """;

  private PostgresSetupScript() {}

  public static String of(SourceSettings source, List<String> schemas, String password) {
    boolean neon =
        source.host().toLowerCase(Locale.ROOT).matches(".*\\.neon\\.(tech|build|com)\\.?");
    String block =
        BLOCK.formatted(
            PostgresSql.literal(source.user()),
            PostgresSql.literal(source.publication()),
            schemas.stream().map(PostgresSql::literal).collect(joining(", ")),
            neon
                ? "Neon refuses a password's hash, so this is the password itself."
                : "The password's hash. If your host refuses that, put the password itself here.",
            PostgresSql.name(source.user()),
            PostgresSql.literal(
                neon
                    ? password
                    : Failable.get(() -> PasswordUtil.encodeScramSha256(password.toCharArray()))),
            StaleDecodingBug.condition());
    String tag = "$firn$";
    while (block.contains(tag)) {
      tag = tag.replace("n$", "nn$");
    }
    return HEADING + "DO " + tag + "\n" + block + tag + ";\n";
  }
}
