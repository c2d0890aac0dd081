package dev.firn.source.postgres.admin;

import static java.util.stream.Collectors.joining;

import dev.firn.config.SourceSettings;
import dev.firn.source.DatabaseHosting;
import dev.firn.source.postgres.catalog.IdentityIndex;
import dev.firn.source.postgres.catalog.InsertPublication;
import dev.firn.source.postgres.catalog.PublishFunction;
import dev.firn.source.postgres.catalog.StaleDecodingBug;
import dev.firn.source.postgres.connection.PostgresHosting;
import dev.firn.source.postgres.connection.PostgresSql;
import java.util.List;
import org.apache.commons.lang3.function.Failable;
import org.postgresql.util.PasswordUtil;

/** The statements with which an administrator prepares a database for a user that can only read. */
public final class PostgresSetupScript {
  private static final String HEADING =
      """
      -- Firn's user in PostgreSQL, which can read, and can change nothing but which tables Firn streams.
      -- Read this, and run it as an administrator in the database that is to be copied.
      -- It needs no superuser, warns of what it may not do, and can be run again.
      -- %s

      """;

  private static final String IAM =
      """

      -- Turn on IAM database authentication, set rds.iam_auth_for_replication = 1, and allow Firn's
      -- AWS role rds-db:connect as this user.
      GRANT rds_iam TO %s;
      """;

  private static final String BLOCK =
      """
      DECLARE
        firn text := %1$s;
        publication text := %2$s;
        inserts text := %8$s;
        schemas text[] := ARRAY[%3$s];
        version int := current_setting('server_version_num');
        tables oid[];
        owners oid[];
        undo text[] := '{}';
        statement text;
        memberships bigint;
        existing text[] := ARRAY(SELECT pubname FROM pg_publication);
        each record;
      BEGIN
        -- So that nobody's own function or operator runs with your rights.
        SET LOCAL search_path = pg_catalog, pg_temp;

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
          RAISE WARNING 'Firn cannot work until a higher administrator runs: %%;', statement
            USING HINT = 'Then run `firn doctor`.' || %17$s;
        END;

        -- Supabase's tables have row security as a rule, and Firn copies only whole tables.
        IF to_regrole('supabase_admin') IS NOT NULL THEN
          BEGIN
            EXECUTE format('ALTER ROLE %%I BYPASSRLS', firn);
          EXCEPTION WHEN insufficient_privilege THEN
            RAISE WARNING 'Firn cannot read tables with row security (%%).', SQLERRM;
          END;
        END IF;

        -- The schemas' tables and those that inherit from them, but no extension's own.
        tables := ARRAY(
          WITH RECURSIVE tree AS (
            SELECT t.oid FROM pg_class t JOIN pg_namespace n ON n.oid = t.relnamespace
            WHERE nspname = ANY (schemas) AND t.relkind IN ('r', 'p') AND NOT EXISTS (
              SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = t.oid AND deptype = 'e')
            UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
          SELECT oid FROM tree);

        -- Those who own tables today, and those who own the schemas.
        owners := ARRAY(
          SELECT relowner FROM pg_class WHERE oid = ANY (tables)
          UNION SELECT CASE WHEN nspowner = 'pg_database_owner'::regrole THEN datdba ELSE nspowner END
          FROM pg_namespace, pg_database WHERE nspname = ANY (schemas) AND datname = current_database());

        -- Only an owner can grant and publish, so join the owners' roles. The function below needs
        -- you to stay in them, which you do unless that would make RDS refuse your password.
        FOR each IN
          SELECT unnest(owners) AS role, true AS stay
          UNION SELECT pubowner, true FROM pg_publication WHERE pubname IN (publication, inserts)
          UNION SELECT datdba, false FROM pg_database WHERE datname = current_database() ORDER BY stay DESC
        LOOP
          CONTINUE WHEN pg_has_role(each.role, 'USAGE');
          memberships := count(*) FROM pg_auth_members WHERE roleid = each.role;
          BEGIN
            EXECUTE format('GRANT %%s TO %%I %%s', each.role::regrole, current_user,
              CASE WHEN version >= 160000 THEN 'WITH INHERIT TRUE' END);
            IF each.stay AND pg_has_role(each.role, to_regrole('rds_iam'), 'MEMBER') IS NOT TRUE THEN
              RAISE NOTICE '%% stays a member of %%, so that its new tables can be published.', current_user, each.role::regrole;
            ELSIF memberships < count(*) FROM pg_auth_members WHERE roleid = each.role THEN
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
        -- Also the tables that these owners make later.
        FOR each IN
          SELECT owner::regrole, nspname FROM unnest(owners) owner, pg_namespace
          WHERE nspname = ANY (schemas) AND pg_has_role(owner, 'USAGE') AND has_schema_privilege(oid, 'USAGE')
        LOOP
          EXECUTE format('ALTER DEFAULT PRIVILEGES FOR ROLE %%s IN SCHEMA %%I GRANT SELECT ON TABLES TO %%I',
            each.owner, each.nspname, firn);
        END LOOP;

        IF publication <> ALL (existing) THEN
          EXECUTE format('CREATE PUBLICATION %%I WITH (publish_via_partition_root = true%%s)', publication,
            CASE WHEN version >= 180000 THEN ', publish_generated_columns = stored' END);
        END IF;
        -- Publishing the updates and deletes of a table without a replica identity would make them
        -- fail. So such a table has only its inserts published, and Firn reads it again after others.
        IF inserts <> ALL (existing) AND has_database_privilege(current_database(), 'CREATE') THEN
          EXECUTE format('CREATE PUBLICATION %%I %%s', inserts, %9$s);
        END IF;
        FOR each IN
          SELECT t.oid::regclass AS name, pubname FROM pg_class t, pg_publication p
          WHERE pubname IN (publication, inserts) AND NOT puballtables AND pg_has_role(pubowner, 'USAGE')
            AND t.oid = ANY (tables) AND NOT t.relispartition AND t.relpersistence = 'p' AND t.relkind <> 'f'
            AND pg_has_role(t.relowner, 'USAGE') AND has_schema_privilege(t.relnamespace, 'USAGE')
            AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = t.oid)
            AND (pubname = publication OR NOT (pubupdate OR pubdelete))
            AND (pubname = publication) = (%10$s)
            -- These releases need a lock against writers for it, which Firn takes one table at a time.
            AND NOT (pubname = ANY (existing) AND (%7$s))
        LOOP
          EXECUTE format('ALTER PUBLICATION %%I ADD TABLE ONLY %%s', each.pubname, each.name);
        END LOOP;

        FOR each IN
          SELECT c.oid::regclass AS name, index_name FROM pg_class c, LATERAL (
            %11$s) best
          WHERE c.oid = ANY (tables) AND c.relpersistence = 'p' AND %16$s
        LOOP
          RAISE NOTICE 'To stream updates and deletes too, run: ALTER TABLE %% REPLICA IDENTITY USING INDEX %%;',
            each.name, each.index_name;
        END LOOP;

        -- Through this function, which runs with your rights, Firn publishes the tables that are made
        -- later, and takes out one that loses its replica identity. Nobody else may call it.
        BEGIN
          CREATE SCHEMA IF NOT EXISTS %12$s;
          IF to_regproc(%13$s) IS NOT NULL THEN
            DROP FUNCTION %14$s;
          END IF;
          %15$s
          REVOKE ALL ON FUNCTION %14$s FROM PUBLIC;
          FOR each IN
            SELECT grantee::regrole FROM pg_proc, aclexplode(proacl) WHERE oid = %13$s::regproc AND grantee <> proowner
          LOOP
            EXECUTE format('REVOKE ALL ON FUNCTION %%s FROM %%s', %13$s, each.grantee);
          END LOOP;
          GRANT USAGE ON SCHEMA %12$s TO %5$s;
          GRANT EXECUTE ON FUNCTION %14$s TO %5$s;
        EXCEPTION WHEN insufficient_privilege THEN
          RAISE WARNING 'The function that publishes new tables was not made anew (%%).', SQLERRM;
        END;

        FOREACH statement IN ARRAY undo LOOP
          EXECUTE statement;
        END LOOP;
      END
      """;

  private PostgresSetupScript() {}

  public static String of(SourceSettings source, List<String> schemas, String password) {
    DatabaseHosting hosting = DatabaseHosting.ofHost(source.host());
    String note = "The password's hash. If your host refuses that, put the password itself here.";
    String secret = Failable.get(() -> PasswordUtil.encodeScramSha256(password.toCharArray()));
    String iam = "";
    if (hosting == DatabaseHosting.NEON) {
      note = "Neon refuses a password's hash, so this is the password itself.";
      secret = password;
    } else if (source.login().isRdsIam()) {
      note = "It logs in with IAM tokens, and has no password.";
      secret = null;
      iam = IAM.formatted(PostgresSql.name(source.user()));
    }
    String block =
        BLOCK.formatted(
            PostgresSql.literal(source.user()),
            PostgresSql.literal(source.publication()),
            schemas.stream().map(PostgresSql::literal).collect(joining(", ")),
            note,
            PostgresSql.name(source.user()),
            secret == null ? "NULL" : PostgresSql.literal(secret),
            StaleDecodingBug.condition(),
            PostgresSql.literal(InsertPublication.nameOf(source)),
            PostgresSql.literal(InsertPublication.OPTIONS),
            PublishFunction.HAS_IDENTITY.indent(6).strip(),
            IdentityIndex.query().indent(6).strip(),
            PublishFunction.schema(source),
            PostgresSql.literal(PublishFunction.name(source)),
            PublishFunction.name(source),
            PublishFunction.creation(source).indent(4).strip(),
            IdentityIndex.NEEDED.indent(4).strip(),
            PostgresSql.literal(PostgresHosting.ifReplicationIsRefused(hosting)));
    return HEADING.formatted(walLevel(hosting))
        + "DO "
        + PostgresSql.dollarQuoted("firn", block)
        + ";\n"
        + iam;
  }

  private static String walLevel(DatabaseHosting hosting) {
    String needed = "The server needs wal_level = logical.";
    return switch (hosting) {
      case OWN -> needed + " `firn doctor` says how to set it.";
      case SUPABASE -> needed + " Supabase has that already.";
      default -> PostgresHosting.logicalReplication(hosting, needed).text();
    };
  }
}
