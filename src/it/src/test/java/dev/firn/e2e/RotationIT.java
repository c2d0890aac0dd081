package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.broker.SecuredListener;
import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.MockIdentityProvider;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Accounts;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.TestRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Secrets that change under a running pipeline. */
class RotationIT {
  private static final String SNOWFLAKE_SECRET = "secrets/snowflake.secret";

  @TempDir Path dir;

  private String inFile(String name, String secret) throws IOException {
    return "{{file:" + Files.writeString(dir.resolve(name), secret + "\n") + "}}";
  }

  @Test
  void postgresAndAProgrammaticAccessToken() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      String script = setUp(rig, "--snowflake-login", "token", "--allow-ip", "127.0.0.1");
      int last = script.lastIndexOf("ALTER USER");
      Fixes.runInSnowflake(script.substring(0, last));
      inFile(SNOWFLAKE_SECRET, addToken(script.substring(last)));
      assertOutlivesItsSecrets(
          rig,
          () ->
              Fixes.runInSnowflake(
                  "ALTER USER %s REMOVE PROGRAMMATIC ACCESS TOKEN %<s"
                      .formatted(rig.source.name())),
          doctor -> {
            Rig.eventually(
                () -> assertThat(rig.problem(PipelineStage.LOAD)).contains("refused the login"));
            return addToken(Fixes.statements(Fixes.finding(doctor, "FAULT", "snowflake.token"))[0]);
          });
    }
  }

  @Test
  void mysqlAndAnOAuthClient() throws Exception {
    try (MockIdentityProvider provider = new MockIdentityProvider("0oa-firn", "hunter3");
        Rig rig = new Rig(LocalEngine.MYSQL)) {
      Fixes.runInSnowflake(
          setUp(
              rig,
              "--snowflake-login",
              "oauth",
              "--oauth-token-url",
              provider.tokenUrl(),
              "--oauth-client-id",
              "0oa-firn"));
      inFile(SNOWFLAKE_SECRET, provider.secret);
      Fixes.runInSnowflake(provider.integration());
      assertOutlivesItsSecrets(
          rig,
          () -> provider.secret = "hunter4",
          doctor -> {
            Fixes.finding(doctor, "FAULT", "invalid_client");
            return provider.secret;
          });
    }
  }

  /** Gives the rig the login that setup writes, and returns setup's script for Snowflake. */
  private String setUp(Rig rig, String... options) throws IOException {
    List<String> line =
        new ArrayList<>(
            List.of(
                "setup",
                "--dir",
                dir.toString(),
                "--name",
                rig.source.name(),
                "--source",
                "mysql://localhost/shop",
                "--snowflake",
                rig.settings().get("snowflake.url"),
                "--database",
                rig.schema()));
    line.addAll(List.of(options));
    Rig.Ended setup = Rig.command(line.toArray(String[]::new));
    assertThat(setup.out()).as(setup.err()).contains(SNOWFLAKE_SECRET);
    rig.set("snowflake.private-key", "");
    Files.readAllLines(dir.resolve("firn.properties")).stream()
        .filter(setting -> setting.startsWith("snowflake.") && !setting.contains("suspend"))
        .map(setting -> setting.split(" = ", 2))
        .forEach(setting -> rig.set(setting[0], setting[1]));
    return Files.readString(dir.resolve("snowflake.sql"));
  }

  private static String addToken(String statement) {
    try (Connection admin = Accounts.of(SharedStandIn.get().settings()).connect("test")) {
      return Database.rows(admin, statement.strip()).get(0).split("\\|", -1)[1];
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /**
   * Both servers change their secrets and end their sessions, while the files hold wrong ones.
   *
   * @param renew gives Snowflake's new secret, from what doctor says
   */
  private void assertOutlivesItsSecrets(Rig rig, Runnable revoke, Function<Rig.Ended, String> renew)
      throws IOException {
    Database source = rig.source;
    String user = "rotor_" + source.name();
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)",
        (source.isPostgres()
                ? "CREATE ROLE %s LOGIN SUPERUSER PASSWORD 'hunter1'"
                : "CREATE USER %s IDENTIFIED BY 'hunter1'; GRANT ALL ON *.* TO %<s")
            .formatted(user));
    rig.set("source.src.user", user)
        .set("source.src.password", inFile("password", "hunter1"))
        .load();

    inFile("password", "hunt");
    source.execute(
        (source.isPostgres()
                ? "ALTER ROLE %s PASSWORD 'hunter2'"
                : "ALTER USER %s IDENTIFIED BY 'hunter2'")
            .formatted(user));
    disconnect(source, user);
    revoke.run();
    SharedStandIn.get().faults().expireTokens();
    Rig.eventually(
        () -> assertThat(rig.problem(PipelineStage.CAPTURE)).contains("source.src.password"));
    source.execute("INSERT INTO t VALUES (2)");
    String shown = rig.firn("status").toString();
    inFile("password", "hunter2");

    Rig.Ended doctor = rig.firn("doctor", "--no-trial");
    assertThat(shown + doctor)
        .doesNotContain("hunt", Files.readString(dir.resolve(SNOWFLAKE_SECRET)).strip());
    inFile(SNOWFLAKE_SECRET, renew.apply(doctor));
    source.execute("INSERT INTO t VALUES (3)");
    rig.assertExact();
  }

  private static void disconnect(Database source, String user) {
    if (source.isPostgres()) {
      source.execute(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '" + user + "'");
    } else {
      String sessions = "SELECT id FROM information_schema.processlist WHERE user = '" + user + "'";
      Rig.eventually(() -> source.query(sessions).forEach(id -> source.execute("KILL " + id)));
    }
  }

  @Test
  void oneClientOfKafkaOrARegistryTakesUpANewPassword() throws Exception {
    SecuredListener door = SecuredListener.in(dir.resolve("tls"));
    Map<String, String> given = new HashMap<>(door.settings());
    String jaas = given.get("kafka.sasl.jaas.config");
    given.put(
        "kafka.sasl.jaas.config", inFile("jaas", jaas.replace("password=\"", "password=\"old")));
    try (EmbeddedBroker unused = EmbeddedBroker.start(dir.resolve("kafka"), door.brokerSettings());
        TestRegistry server = new TestRegistry(dir.resolve("registry"), "ada:new")) {
      given.put("kafka.schema-registry", server.url());
      given.put("kafka.schema-registry-user", "ada");
      given.put("kafka.schema-registry-password", inFile("password", "old"));
      Settings settings = Settings.of(given);
      SchemaRegistryClient registry = SchemaRegistryClient.of(settings.kafka().registry());
      try (PipelineCluster cluster = new PipelineCluster(settings, settings.kafka().brokers())) {
        assertThatThrownBy(() -> cluster.admin().listTopics().names().get())
            .hasMessageContaining("Authentication failed");
        assertThatThrownBy(registry::check).hasMessageContaining("refused the login");

        inFile("jaas", jaas);
        inFile("password", "new");

        Rig.eventually(() -> assertThat(cluster.admin().listTopics().names().get()).isEmpty());
        registry.check();
      }
    }
  }
}
