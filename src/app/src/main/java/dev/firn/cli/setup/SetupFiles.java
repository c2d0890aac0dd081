package dev.firn.cli.setup;

import static dev.firn.config.syntax.UserText.settingLine;

import dev.firn.config.LoaderSettings;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.UserText;
import dev.firn.kafka.KafkaAcls;
import dev.firn.snowflake.auth.UserPublicKey;
import dev.firn.snowflake.sql.Sql;
import dev.firn.source.SourceEngine;
import dev.firn.warehouse.kind.TargetKind;
import dev.firn.warehouse.layout.TargetNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The files that set up one pipeline. */
final class SetupFiles {
  static final String SETTINGS = "firn.properties";

  /** Where the user is to put a secret that setup cannot make. */
  static final String SNOWFLAKE_SECRET = "secrets/snowflake.secret";

  private static final String KEY = "secrets/snowflake.p8";
  private static final String PASSPHRASE = "secrets/snowflake.passphrase";
  private static final String PASSPHRASE_VARIABLE = "FIRN_SNOWFLAKE_PRIVATE_KEY_PASSPHRASE";

  private final SetupOptions options;
  private final Path dir;
  private final Map<String, String> files = new LinkedHashMap<>();
  private final List<String> scripts = new ArrayList<>();

  /** A passphrase that the environment gives is used, and not stored. */
  SetupFiles(SetupOptions options, Path dir, Map<String, String> environment) throws IOException {
    this.options = options;
    this.dir = dir.toAbsolutePath().normalize();
    String password = newSecret();
    List<String> login = new ArrayList<>();
    script("snowflake.sql", snowflakeScript(addLogin(login, environment)));
    files.put(SETTINGS, settings(login));
    if (!options.source().login().isRdsIam()) {
      files.put(passwordFile(), password + "\n");
    }
    files.put("secrets/.gitignore", "*\n");
    SourceEngine engine = SourceEngine.of(options.source()).orElseThrow();
    script(
        "secrets/" + engine.schemes().get(0) + ".sql",
        engine.setupScript(options.source(), options.schemas(), password));
    String brokers = options.general().kafka().brokers();
    String user = options.kafkaUser();
    if (user != null) {
      List<String> acls = new ArrayList<>(KafkaAcls.own(brokers, user, options.general().name()));
      options.ingested().forEach(in -> acls.add(KafkaAcls.ingesting(brokers, user, in)));
      script(
          "kafka-acls.sh",
          "#!/bin/sh\n# Firn's rights in Kafka. admin.properties holds an administrator's login.\nset -e\n"
              + String.join("\n", acls)
              + "\n");
    }
  }

  /**
   * Adds the settings and files of Snowflake's login, and returns the statement that makes its
   * user.
   */
  private String addLogin(List<String> lines, Map<String, String> environment) throws IOException {
    String user =
        "CREATE USER %1$s TYPE = SERVICE DEFAULT_ROLE = %1$s DEFAULT_WAREHOUSE = %2$s"
            .formatted(
                Sql.name(options.login()), Sql.name(TargetNames.nameOf(options.warehouse())));
    SetupOptions.Client client = options.oauthClient();
    lines.add(settingLine("snowflake.user", client == null ? options.login() : client.id()));
    if (client != null) {
      lines.add(settingLine("snowflake.oauth-token-url", client.tokenUrl()));
      lines.add(settingLine("snowflake.oauth-client-id", client.id()));
      lines.add(settingLine("snowflake.oauth-client-secret", fromFile(SNOWFLAKE_SECRET)));
      lines.add("# With Microsoft Entra ID, this is the application's ID URI and /.default.");
      lines.add(settingLine("snowflake.oauth-scope", "session:role:" + options.login()));
      return """
          -- Unless the account trusts your identity provider already, complete and run this:
          --   CREATE SECURITY INTEGRATION IDENTITY_PROVIDER TYPE = EXTERNAL_OAUTH ENABLED = TRUE
          --     EXTERNAL_OAUTH_TYPE = <OKTA, AZURE, PING_FEDERATE or CUSTOM>
          --     EXTERNAL_OAUTH_ISSUER = '<iss of the token>' EXTERNAL_OAUTH_AUDIENCE_LIST = ('<aud of the token>')
          --     EXTERNAL_OAUTH_JWS_KEYS_URL = '<jwks_uri of the provider>'
          --     EXTERNAL_OAUTH_TOKEN_USER_MAPPING_CLAIM = 'sub'
          --     EXTERNAL_OAUTH_SNOWFLAKE_USER_MAPPING_ATTRIBUTE = 'LOGIN_NAME';
          -- LOGIN_NAME, and Firn's snowflake.user, must be what the token's mapped claim holds.
          %s LOGIN_NAME = %s;"""
          .formatted(user, Sql.text(client.id()));
    }
    if (options.way() == SetupOptions.Login.TOKEN) {
      lines.add(settingLine("snowflake.token", fromFile(SNOWFLAKE_SECRET)));
      return user + ";";
    }
    String given = UserText.withoutLineEnd(environment.getOrDefault(PASSPHRASE_VARIABLE, ""));
    String passphrase = given.isEmpty() ? newSecret() : given;
    PemKeyPair pair = PemKeyPair.generate(passphrase);
    files.put(KEY, pair.privatePem());
    files.put("secrets/snowflake.pub", pair.publicPem());
    lines.add(settingLine("snowflake.private-key", dir.resolve(KEY).toString()));
    if (given.isEmpty()) {
      files.put(PASSPHRASE, passphrase + "\n");
      lines.add(settingLine("snowflake.private-key-passphrase", fromFile(PASSPHRASE)));
    } else {
      lines.add("# The key's passphrase comes from " + PASSPHRASE_VARIABLE + ".");
    }
    UserPublicKey key = UserPublicKey.of(pair.privatePem(), passphrase);
    return "-- The key's fingerprint is %s\n%s RSA_PUBLIC_KEY = '%s';"
        .formatted(key.fingerprint(), user, key.base64());
  }

  /** The files that an administrator has to run, relative to the directory. */
  List<String> scripts() {
    return scripts;
  }

  /** Writes all the files, each for its owner alone; or none, if any of them exists. */
  void write() throws IOException {
    for (String name : files.keySet()) {
      if (Files.exists(dir.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
        throw new SettingsException(
            "%s exists, and setup overwrites nothing. Name another directory with --dir."
                .formatted(dir.resolve(name)));
      }
    }
    Files.createDirectories(dir);
    Files.createDirectories(dir.resolve("secrets"), only("rwx------"));
    for (var file : files.entrySet()) {
      Files.writeString(
          Files.createFile(dir.resolve(file.getKey()), only("rw-------")), file.getValue());
    }
  }

  private FileAttribute<?>[] only(String permissions) {
    return dir.getFileSystem().supportedFileAttributeViews().contains("posix")
        ? new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
        }
        : new FileAttribute<?>[0];
  }

  private void script(String name, String text) {
    files.put(name, text);
    scripts.add(name);
  }

  private String passwordFile() {
    return "secrets/" + options.source().name() + ".password";
  }

  private String settings(List<String> login) {
    String source = "source." + options.source().name();
    Settings general = options.general();
    List<String> lines = new ArrayList<>();
    lines.add("# Written by `firn setup`. docs/settings.md describes every setting.");
    lines.add(settingLine("name", general.name()));
    lines.add("");
    lines.add(settingLine(source + ".url", options.sourceUrl()));
    lines.add(
        options.source().login().isRdsIam()
            ? settingLine(source + ".login", "rds-iam")
            : settingLine(source + ".password", fromFile(passwordFile())));
    if (options.replicaUrl() != null) {
      lines.add(settingLine(source + ".replica-url", options.replicaUrl()));
    }
    if (!options.schemas().isEmpty()) {
      lines.add(settingLine(source + ".tables", String.join(".*, ", options.schemas()) + ".*"));
    }
    lines.add("# Set this to rows if another program, such as Flink, reads the tables' topics.");
    lines.add(settingLine(source + ".snapshot-records", "chunks"));
    lines.add("");
    lines.add(settingLine("snowflake.url", options.account()));
    lines.addAll(login);
    lines.add(settingLine("snowflake.role", options.login()));
    lines.add(settingLine("snowflake.warehouse", options.warehouse()));
    lines.add("# Only for a warehouse that nothing else uses. It needs OPERATE on the warehouse.");
    lines.add(settingLine("snowflake.suspend", String.valueOf(options.hasOwnWarehouse())));
    lines.add(settingLine("snowflake.database", options.database()));
    lines.add(settingLine("snowflake.loader", general.loader().name()));
    lines.add(settingLine("apply.with", options.applyWith()));
    lines.add(
        "# Each resume of the warehouse bills a minute or more. A first load is applied at once.");
    lines.add(settingLine("apply.interval", "5m"));
    lines.add("");
    options
        .ingested()
        .forEach(topic -> lines.add(settingLine("ingest." + topic + ".topic", topic)));
    lines.add(settingLine("kafka.brokers", general.kafka().brokers()));
    if (general.kafka().embedded()) {
      lines.add(settingLine("data.dir", dir.resolve("data").toString()));
    } else if (options.kafkaUser() != null) {
      lines.add("# Complete Firn's login as your cluster wants it.");
      lines.add("#kafka.security.protocol = SASL_SSL");
      lines.add("#kafka.sasl.mechanism = PLAIN");
      lines.add(
          "#kafka.sasl.jaas.config = org.apache.kafka.common.security.plain.PlainLoginModule required username=\"%s\" password=\"{{env:KAFKA_PASSWORD}}\";"
              .formatted(options.kafkaUser()));
    }
    return String.join("\n", lines) + "\n";
  }

  private String fromFile(String name) {
    return "{{file:" + dir.resolve(name) + "}}";
  }

  /**
   * With each kind of character that a password policy may ask for, and none that needs quoting.
   */
  private static String newSecret() {
    byte[] random = new byte[18];
    new SecureRandom().nextBytes(random);
    return "Fn1-" + Base64.getUrlEncoder().encodeToString(random);
  }

  /** The statements that make Firn's user, role and warehouse in Snowflake. */
  private String snowflakeScript(String createUser) {
    TargetKind kind = TargetKind.of(options.general().apply().method());
    LoaderSettings loader = options.general().loader();
    String script =
        """
        -- Firn's user in Snowflake. Read it, and run it as ACCOUNTADMIN.
        CREATE ROLE IF NOT EXISTS %1$s;
        GRANT ROLE %1$s TO ROLE SYSADMIN;

        -- Each wake bills a minute, so a longer AUTO_SUSPEND only costs. So do the defaults of
        -- generation 2 and query acceleration, where statements take seconds.
        CREATE WAREHOUSE IF NOT EXISTS %2$s WAREHOUSE_SIZE = XSMALL GENERATION = '1' ENABLE_QUERY_ACCELERATION = FALSE
          AUTO_SUSPEND = 60 AUTO_RESUME = TRUE INITIALLY_SUSPENDED = TRUE;
        GRANT %6$s ON WAREHOUSE %2$s TO ROLE %1$s;

        -- The role owns the schemas that it makes. Any other that gets tables needs the same grant as PUBLIC.
        CREATE DATABASE IF NOT EXISTS %3$s;
        GRANT USAGE, CREATE SCHEMA ON DATABASE %3$s TO ROLE %1$s;
        GRANT USAGE, %4$s, CREATE VIEW ON SCHEMA %3$s.PUBLIC TO ROLE %1$s;

        %5$s
        GRANT ROLE %1$s TO USER %1$s;
        """
            .formatted(
                Sql.name(options.login()),
                Sql.name(TargetNames.nameOf(options.warehouse())),
                Sql.name(TargetNames.nameOf(options.database())),
                Stream.of("CREATE TABLE", kind.createPrivilege())
                        .distinct()
                        .collect(Collectors.joining(", "))
                    + (loader.streams() ? "" : ", CREATE STAGE")
                    + (loader.name().equals("snowpipe") ? ", CREATE PIPE" : ""),
                createUser,
                options.hasOwnWarehouse() ? "USAGE, OPERATE" : "USAGE");
    for (String privilege : kind.accountPrivileges()) {
      script +=
          "\n-- For apply.with = %s.\nGRANT %s ON ACCOUNT TO ROLE %s;\n"
              .formatted(options.applyWith(), privilege, Sql.name(options.login()));
    }
    if (!options.addresses().isEmpty()) {
      script +=
          """

          -- The user can log in only from these addresses.
          CREATE NETWORK POLICY %1$s ALLOWED_IP_LIST = (%2$s);
          ALTER USER %3$s SET NETWORK_POLICY = %1$s;
          """
              .formatted(
                  Sql.name(options.login() + "_POLICY"),
                  Sql.list(options.addresses(), Sql::text),
                  Sql.name(options.login()));
    }
    if (options.way() == SetupOptions.Login.TOKEN) {
      script +=
          """

          -- This shows the token, once. It needs a network policy on the user or the account.
          ALTER USER %1$s ADD PROGRAMMATIC ACCESS TOKEN %1$s ROLE_RESTRICTION = %2$s DAYS_TO_EXPIRY = 90;
          """
              .formatted(Sql.name(options.login()), Sql.text(options.login()));
    }
    return script;
  }
}
