package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.broker.SecuredListener;
import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalPostgres;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.testing.Web;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs what setup writes, and then replicates as exactly those users, over TLS. */
class SetupIT {
  private static final String ROW_VALUE = "canary-4711";

  @TempDir Path dir;

  private Path kit() {
    return dir.resolve("my setup");
  }

  private Rig.Ended setup(String... options) {
    return Rig.command(
        Stream.concat(Stream.of("setup", "--dir", kit().toString()), Stream.of(options))
            .toArray(String[]::new));
  }

  private String[] withSettings(String command, String... arguments) {
    return Stream.concat(
            Stream.of(
                command,
                "--config",
                kit().resolve("firn.properties").toString(),
                "--config",
                dir.resolve("more.properties").toString()),
            Stream.of(arguments))
        .toArray(String[]::new);
  }

  private Rig.Ended firn(String command, String... arguments) {
    return Rig.command(withSettings(command, arguments));
  }

  private String read(String file) throws IOException {
    return Files.readString(kit().resolve(file));
  }

  private static String standIn() {
    return SharedStandIn.get().settings().get("snowflake.url");
  }

  @Test
  void postgresAndKafkaWithAclsReplicateAndNoSecretOrRowIsShown() throws Exception {
    SecuredListener door = SecuredListener.in(dir.resolve("tls"));
    Map<String, String> secured = new HashMap<>(door.brokerSettings());
    secured.put("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
    secured.put("super.users", "User:ANONYMOUS");
    secured.put("log.flush.interval.messages", "" + Long.MAX_VALUE);
    Path pem = dir.resolve("tls/broker.pem");
    try (EmbeddedBroker broker = EmbeddedBroker.start(dir.resolve("kafka"), secured);
        Admin admin = Admin.create(Map.of("bootstrap.servers", broker.address()));
        LocalPostgres server =
            LocalPostgres.start(
                dir.resolve("pg"),
                "fsync=off",
                "max_slot_wal_keep_size=1GB",
                "ssl=on",
                "ssl_cert_file=" + pem,
                "ssl_key_file=" + pem);
        Database db = new Database(server)) {
      db.execute(
          """
          CREATE TABLE people (id int PRIMARY KEY, name text, born date);
          CREATE TABLE notes (body text);
          CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY HASH (id);
          CREATE TABLE part PARTITION OF parts FOR VALUES WITH (MODULUS 1, REMAINDER 0);
          CREATE SCHEMA private; CREATE TABLE private.salaries (id int PRIMARY KEY);
          INSERT INTO people VALUES (1, '%1$s', '47110-01-01'); INSERT INTO notes VALUES ('%1$s')"""
              .formatted(ROW_VALUE));
      Files.writeString(
          dir.resolve("pg/data/pg_hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n");
      db.execute("SELECT pg_reload_conf()");
      String url =
          "postgresql://127.0.0.1:%d/%s?sslmode=verify-full&sslrootcert=%s"
              .formatted(server.port(), db.name(), dir.resolve("tls/certificate.pem"));
      Rig.Ended setup =
          setup(
              "--name",
              "least-pg",
              "--source",
              url,
              "--source-name",
              "shop",
              "--snowflake",
              standIn(),
              "--database",
              "least_pg",
              "--allow-ip",
              "127.0.0.1,10.0.0.0/8",
              "--kafka",
              door.settings().get("kafka.brokers"),
              "--kafka-user",
              "firn",
              "--ingest",
              "visits");
      assertThat(setup.code()).as(setup.err()).isZero();
      Map<String, String> more = new HashMap<>(door.settings());
      more.putAll(Map.of("apply.interval", "300ms", "http.port", "0"));
      Sandbox.writeSettings(dir.resolve("more.properties"), more);

      db.execute(read("secrets/postgresql.sql"));
      Fixes.runInSnowflake(read("snowflake.sql"));
      assertThat(firn("doctor", "--no-trial").out())
          .contains("making topics", "the group", "the transactional id")
          .contains("making the topic visits of ingest.visits")
          .contains(
              read("kafka-acls.sh").lines().filter(line -> line.startsWith("kafka-")).toList());
      Fixes.runKafkaTools(admin, read("kafka-acls.sh"));
      Rig.eventually(
          () ->
              assertThat(firn("doctor", "--no-trial").out())
                  .contains("0 faults, 1 warning.", "shop.public.notes: Its inserts are streamed"));

      StringBuilder shown = new StringBuilder(setup.toString());
      try (FirnProcess run =
          new FirnProcess(dir.resolve("run.log"), withSettings("run", "--verbose"))) {
        assertReplicates(
            db,
            "UPDATE people SET name = name || '!'; UPDATE notes SET body = body || '!'; INSERT INTO parts VALUES (1); CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1)");
        db.execute(
            "ALTER TABLE people ALTER name TYPE varchar(99); UPDATE people SET born = '47111-01-01'");
        assertThat(firn("verify", "--wait", "2m").code()).isZero();
        Web web = new Web(URI.create(listening(run)));
        assertThat(web.post("/ingest/visits", "[{}, {}]").statusCode()).isBetween(200, 204);
        Rig.eventually(() -> assertThat(web.get("/status.json").body()).contains("public.people"));
        for (String path : List.of("/", "/status.json", "/metrics", "/health/ready")) {
          shown.append(web.get(path).body());
        }
        Rig.Ended status = firn("status", "--json");
        assertThat(status.out()).containsPattern("\"topicBytes\":[1-9]");
        shown.append(status).append(firn("status")).append(firn("doctor", "--no-trial"));
        assertThat(run.terminate()).isZero();
        shown.append(run.output());
      }
      assertThat(
              db.query(
                  "SELECT has_table_privilege('least_pg', 'people', 'INSERT, UPDATE, DELETE') OR has_table_privilege('least_pg', 'private.salaries', 'SELECT')"))
          .containsExactly("f");

      Fixes.runKafkaTools(
          admin,
          "kafka-configs.sh --topic least-pg.shop.public.people --add-config retention.ms=600000\nkafka-configs.sh --topic least-pg.shop-state --add-config cleanup.policy=delete");
      Rig.eventually(
          () -> Fixes.finding(firn("doctor", "--no-trial"), "FAULT", "would delete Firn's state"));
      Rig.Ended doctor = firn("doctor", "--no-trial");
      Fixes.finding(doctor, "WARNING", "sooner than kafka.topic.retention");
      Fixes.runKafkaTools(admin, doctor.out());
      Rig.eventually(
          () ->
              assertThat(firn("doctor", "--no-trial").out()).containsPattern("Kafka at \\S+: ok"));

      admin.createTopics(List.of(new NewTopic("clicks", 1, (short) 1))).all().get();
      Fixes.runKafkaTools(
          admin, "kafka-acls.sh --allow-principal User:firn --topic clicks --operation Describe");
      Files.writeString(
          dir.resolve("more.properties"),
          "topic.clicks.match = clicks\ningest.clicks.topic = clicks\n",
          StandardOpenOption.APPEND);
      Rig.eventually(
          () -> {
            Rig.Ended both = firn("doctor", "--no-trial");
            Fixes.finding(both, "FAULT", "reading topics of topic.clicks.match");
            Fixes.finding(both, "FAULT", "writing the topic clicks of ingest.clicks");
            Fixes.runKafkaTools(admin, both.out());
          });
      Rig.eventually(
          () ->
              assertThat(firn("doctor", "--no-trial").out()).containsPattern("Kafka at \\S+: ok"));

      db.execute("ALTER ROLE least_pg PASSWORD 'another'");
      shown.append(firn("verify", "--verbose")).append(firn("doctor", "--no-trial"));
      assertThat(shown)
          .contains("Capturing shop", "password authentication failed", "<html", "# TYPE firn_")
          .doesNotContain(
              ROW_VALUE,
              "47110-01",
              "47111-01",
              read("secrets/shop.password").strip(),
              read("secrets/snowflake.passphrase").strip(),
              Files.readString(dir.resolve("tls/password")),
              read("secrets/snowflake.p8").lines().toList().get(5));

      db.execute("ALTER ROLE least_pg PASSWORD '" + read("secrets/shop.password").strip() + "'");
      Rig.eventually(() -> assertThat(firn("teardown", "shop", "--yes").code()).isZero());
      assertThat(db.query("SELECT slot_name FROM pg_replication_slots")).isEmpty();
    }
  }

  private static String listening(FirnProcess run) throws IOException {
    return Pattern.compile("status page[^\n]*(http://[\\w.]+:\\d+)")
        .matcher(run.output())
        .results()
        .findFirst()
        .orElseThrow()
        .group(1);
  }

  private void assertReplicates(Database db, String changes) {
    for (String step : List.of("SELECT 1", changes)) {
      db.execute(step);
      Rig.Ended verify = firn("verify", "--wait", Rig.PATIENCE.toSeconds() + "s");
      assertThat(verify.code()).as(verify.toString()).isZero();
    }
  }

  @Test
  void mysqlIsSetUpByAnswersAndReplicatesOverTls() throws Exception {
    try (Database db = Database.of(LocalEngine.MYSQL)) {
      db.execute(
          "CREATE TABLE people (id int PRIMARY KEY); CREATE TABLE notes (body text); INSERT INTO people VALUES (1); INSERT INTO notes VALUES ('a')");
      String url =
          "mysql://127.0.0.1:%d/%s?sslMode=VERIFY_CA&trustCertificateKeyStoreUrl=file:%s&trustCertificateKeyStorePassword=secret"
              .formatted(
                  db.server().port(),
                  db.name(),
                  trustStore(Path.of(db.query("SELECT @@datadir").get(0), "ca.pem")));
      Rig.Ended setup =
          TeardownIT.typing(
              "oracle://db/x\r\n " + url + " \r\n" + standIn() + "\r\nleast_my\r\n",
              () -> setup("--name", "least_my", "--kafka", Servers.kafka().address()));
      assertThat(setup.err()).contains("is not a URL of the form");
      assertThat(setup.code()).isZero();
      Files.writeString(dir.resolve("more.properties"), "apply.interval = 300ms");
      db.execute(read("secrets/mysql.sql") + "ALTER USER least_my REQUIRE SSL");
      Fixes.runInSnowflake(read("snowflake.sql"));

      assertThat(firn("doctor", "--no-trial").out()).contains("0 faults, 0 warnings.");
      try (Pipeline pipeline =
          new Pipeline(
              Settings.load(
                  List.of(kit().resolve("firn.properties"), dir.resolve("more.properties")),
                  Map.of()))) {
        PipelineRunner runner = PipelineRunner.start(pipeline, EnumSet.allOf(PipelineStage.class));
        try (runner) {
          assertReplicates(db, "INSERT INTO people VALUES (2); UPDATE notes SET body = 'b'");
        }
      }
    }
  }

  private Path trustStore(Path authority) throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    Path file = dir.resolve("trust.jks");
    try (InputStream in = Files.newInputStream(authority);
        OutputStream out = Files.newOutputStream(file)) {
      store.setCertificateEntry(
          "server",
          java.security.cert.CertificateFactory.getInstance("X.509").generateCertificate(in));
      store.store(out, "secret".toCharArray());
    }
    return file;
  }

  @Test
  void aReplicaGetsItsSettingAndGrants() {
    Rig.Ended setup =
        setup(
            "--source",
            "mysql://127.0.0.1/shop",
            "--replica",
            "mysql://127.0.0.1:3307",
            "--snowflake",
            "org-account",
            "--database",
            "D");
    assertThat(setup.code()).as(setup.toString()).isZero();
    assertThat(kit().resolve("firn.properties"))
        .content()
        .contains("source.shop.replica-url = mysql://127.0.0.1:3307");
    assertThat(kit().resolve("secrets/mysql.sql")).content().contains("mysql.slave_worker_info");
  }

  @Test
  void theKeyIsEncryptedAndPrivateAndNothingIsOverwritten() throws IOException {
    String[] options = {
      "--source",
      "postgres://db.example.com/Shop",
      "--snowflake",
      "myorg.myaccount",
      "--database",
      "\"my.db\""
    };
    assertThat(setup(options).code()).isZero();
    String key = read("secrets/snowflake.p8");
    assertThat(key).startsWith("-----BEGIN ENCRYPTED PRIVATE KEY-----");
    assertThat(
            PosixFilePermissions.toString(
                Files.getPosixFilePermissions(kit().resolve("secrets/snowflake.p8"))))
        .isEqualTo("rw-------");
    assertThat(read("snowflake.sql"))
        .contains("ON DATABASE \"my.db\" TO")
        .doesNotContain("NETWORK POLICY");
    Settings written = Settings.load(List.of(kit().resolve("firn.properties")), Map.of());
    assertThat(List.of(written.source("shop").user(), written.snowflake().database()))
        .containsExactly("firn", "\"my.db\"");

    Files.delete(kit().resolve("firn.properties"));
    Rig.Ended again = setup(options);
    assertThat(again.code()).isEqualTo(2);
    assertThat(again.err()).contains("overwrites nothing");
    assertThat(read("secrets/snowflake.p8")).isEqualTo(key);
    assertThat(kit().resolve("firn.properties")).doesNotExist();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --source postgresql://admin:hunter2@db/shop --snowflake a-b --database D   | holds a password
          --source postgresql://db/shop --snowflake example.com/a/b?c --database A.B | --
          --source postgresql://db/shop --snowflake a-b --database D --allow-ip 1.2  | IPv4
          --source postgresql://db/shop --snowflake a-b --database D --name No!      | lower-case
          --source postgresql://db/shop --snowflake a-b                              | needs --database
          --source postgresql://db/shop --snowflake a-b --database D --snowflake-login token --loader snowpipe | Snowpipe
          --source postgresql://db/shop --snowflake a-b --database D --snowflake-login oauth | needs --oauth-token-url
          """)
  void wrongOptionsAreNamedAndNothingIsWritten(String options, String cause) {
    Rig.Ended setup = TeardownIT.typing("", () -> setup(options.split(" ", -1)));
    assertThat(setup.code()).isEqualTo(2);
    assertThat(setup.err()).contains(cause).doesNotContain("hunter2");
    assertThat(kit()).doesNotExist();
  }
}
