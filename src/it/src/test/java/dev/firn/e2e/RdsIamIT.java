package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.net.httpserver.HttpServer;
import dev.firn.config.ServerAddress;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.ReadReplica;
import dev.firn.source.SourceEngine;
import dev.firn.standin.api.LoopbackServers;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** System properties come first in AWS's chain, so it asks nobody else. */
class RdsIamIT {
  private final Properties before = (Properties) System.getProperties().clone();
  @TempDir Path dir;

  @BeforeEach
  void giveCredentials() {
    System.setProperty("aws.disableEc2Metadata", "true");
    System.setProperty("aws.configFile", dir.resolve("none").toString());
    System.setProperty("aws.sharedCredentialsFile", dir.resolve("none").toString());
    System.setProperty("aws.accessKeyId", MockRds.KEY_ID);
    System.setProperty("aws.secretAccessKey", MockRds.SECRET);
  }

  @AfterEach
  void takeThemBack() {
    System.getProperties()
        .keySet()
        .removeIf(key -> key.toString().startsWith("aws.") && !before.containsKey(key));
  }

  @ParameterizedTest
  @EnumSource
  void everyConnectionLogsInWithAFreshTokenForItsOwnHost(LocalEngine engine) throws Exception {
    try (Rig rig = new Rig(engine);
        MockRds first = new MockRds(rig.source, dir);
        MockRds second = new MockRds(rig.source, dir)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      String scheme = rig.source.server().url("").split(":", 2)[0];
      String url =
          "%s://%s@%s,%s/%s"
              .formatted(
                  scheme, first.newUser(), first.address(), second.address(), rig.source.name());
      rig.set("source.src.url", url)
          .set("source.src.password", "")
          .set("source.src.login", "rds-iam")
          .set("source.src.aws-region", MockRds.REGION)
          .start(PipelineStage.CAPTURE);
      Rig.eventually(() -> assertThat(rig.captured("t").records()).isEqualTo(1));
      assertThat(second.acceptedTokens()).isNotEmpty();

      second.expireTokensAndDisconnect();
      first.expireTokensAndDisconnect();
      rig.source.execute("INSERT INTO t VALUES (2)");
      Rig.eventually(() -> assertThat(rig.captured("t").records()).isEqualTo(2));
      assertThat(rig.firn("status").toString()).doesNotContain("X-Amz");
      rig.stop();

      // Only a server that has let Firn in can say that it is no replica.
      rig.set("source.src.url", url.replace("," + second.address(), ""))
          .set("source.src.replica-url", scheme + "://" + second.address());
      assertThat(checkup(rig, true)).contains("it is the primary");

      System.setProperty("aws.secretAccessKey", "another");
      assertThat(checkup(rig, false)).contains("rds-db:connect").doesNotContain("X-Amz");
      rig.set("source.src.url", url + "?sslmode=disable");
      assertThat(checkup(rig, false)).contains("turns TLS off");
    }
  }

  private static String checkup(Rig rig, boolean ofReplica) {
    SourceSettings source = Settings.of(rig.settings()).source("src");
    SourceEngine engine = SourceEngine.of(source).orElseThrow();
    if (!ofReplica) {
      return engine.checkup(source, List.of()).findings().toString();
    }
    try (ReadReplica replica = engine.source(source).replica().orElseThrow()) {
      return replica.checkup(List.of()).toString();
    }
  }

  /** Setup connects to nothing. */
  @Test
  void setupWritesAUserWithoutAPassword() throws IOException {
    String host = "shop.c1.eu-west-1.rds.amazonaws.com";
    for (String scheme : List.of("postgresql", "mysql", "mariadb")) {
      Path files = dir.resolve(scheme);
      assertThat(setup(files, scheme, host).err()).isEmpty();
      assertThat(files.resolve("secrets/shop.password")).doesNotExist();
      Settings written = Settings.load(List.of(files.resolve("firn.properties")), Map.of());
      assertThat(written.source("shop").password()).startsWith(host);
      String script = Files.readString(files.resolve("secrets/" + scheme + ".sql"));
      assertThat(script)
          .contains("rds-db:connect")
          .contains(
              scheme.startsWith("p")
                  ? "GRANT rds_iam TO \"firn\";"
                  : "`firn`@`%` IDENTIFIED WITH AWSAuthenticationPlugin AS 'RDS' REQUIRE SSL;")
          .doesNotContain("SCRAM-SHA", "Fn1-");
    }
    assertThat(setup(dir, "mysql", "localhost").err()).contains("endpoint of RDS");
  }

  private static Rig.Ended setup(Path files, String scheme, String host) {
    return Rig.command(
        "setup",
        "--dir=" + files,
        "--source=%s://%s/shop".formatted(scheme, host),
        "--replica=%s://replica-%s".formatted(scheme, host),
        "--source-login=rds-iam",
        "--snowflake=http://127.0.0.1:1",
        "--database=ANALYTICS");
  }

  /** Signing connects to nothing. */
  @Test
  void theRegionIsThatOfEachEndpoint() {
    SourceSettings source = source("shop.c1.eu-central-1.rds.amazonaws.com");
    assertThat(source.password())
        .startsWith("shop.c1.eu-central-1.rds.amazonaws.com:5432/?")
        .contains("%2Feu-central-1%2Frds-db");
    assertThat(
            source.at(new ServerAddress("r.c1.rds.cn-north-1.amazonaws.com.cn", 5433)).password())
        .contains(":5433/?", "%2Fcn-north-1%2F");
    assertThatThrownBy(source("db.example.com")::password)
        .hasMessageContaining("source.s.aws-region");
    assertThatThrownBy(
            () ->
                Settings.of(Map.of("source.s.url", "mysql://u:pw@h", "source.s.login", "rds-iam")))
        .hasMessageContaining("takes no password");
  }

  @Test
  void aWebIdentityOutlivesAnOutageOfStsAndAProfileIsReadAgain() throws IOException {
    assumeTrue(
        System.getenv().keySet().stream()
            .noneMatch(name -> name.matches("AWS_(ACCESS_KEY_ID|CONTAINER_.*)")),
        "the environment has credentials of its own");
    AtomicInteger status = new AtomicInteger(503);
    HttpServer sts = LoopbackServers.bind(0, "STS");
    sts.createContext(
        "/",
        call -> {
          boolean known =
              new String(call.getRequestBody().readAllBytes(), UTF_8)
                  .contains("WebIdentityToken=pod-token");
          byte[] answer =
              """
              <AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials>
              <AccessKeyId>ASIAPOD</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
              <SessionToken>session</SessionToken><Expiration>%s</Expiration>
              </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>"""
                  .formatted(Instant.now().plusSeconds(3600))
                  .getBytes(UTF_8);
          try (call) {
            call.sendResponseHeaders(known ? status.get() : 403, answer.length);
            call.getResponseBody().write(answer);
          }
        });
    sts.start();
    try {
      System.clearProperty("aws.accessKeyId");
      System.setProperty("aws.region", MockRds.REGION);
      System.setProperty("aws.endpointUrlSts", LoopbackServers.url(sts));
      System.setProperty("aws.roleArn", "arn:aws:iam::123456789012:role/firn");
      System.setProperty(
          "aws.webIdentityTokenFile",
          Files.writeString(dir.resolve("token"), "pod-token").toString());

      System.setProperty("aws.maxAttempts", "1");
      SourceSettings source = source("shop.c1.eu-west-1.rds.amazonaws.com");
      assertThatThrownBy(source::password)
          .hasMessageContaining("503")
          .isNotInstanceOf(SettingsException.class);
      status.set(403);
      assertThatThrownBy(source::password).isInstanceOf(SettingsException.class);

      // The chain's next provider serves meanwhile, as a node's role would.
      String profile = "[default]\naws_access_key_id = %s\naws_secret_access_key = s\n";
      Path file = Files.writeString(dir.resolve("credentials"), profile.formatted("AKIAONE"));
      System.setProperty("aws.sharedCredentialsFile", file.toString());
      SourceSettings other = source("shop.c1.eu-west-1.rds.amazonaws.com");
      assertThat(other.password()).contains("AKIAONE");
      Files.writeString(file, profile.formatted("AKIATWO"));
      // A file's clock is too coarse to show that it is newer than that reading.
      Files.setLastModifiedTime(file, FileTime.from(Instant.now().plusSeconds(1)));
      Rig.eventually(() -> assertThat(other.password()).contains("AKIATWO"));

      status.set(200);
      assertThat(other.password())
          .contains("X-Amz-Credential=ASIAPOD", "X-Amz-Security-Token=session");
    } finally {
      sts.stop(0);
    }
  }

  private static SourceSettings source(String host) {
    return Settings.of(
            Map.of(
                "source.s.url", "postgresql://firn@" + host + "/shop", "source.s.login", "rds-iam"))
        .source("s");
  }
}
