package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.net.httpserver.HttpServer;
import dev.firn.config.ServerAddress;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.api.LoopbackServers;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Properties;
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
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void everyConnectionLogsInWithAFreshTokenForItsOwnHost(LocalEngine engine) throws Exception {
    try (Rig rig = new Rig(engine);
        MockRds first = new MockRds(rig.source, dir);
        MockRds second = new MockRds(rig.source, dir)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      String url =
          "%s://%s@%s,%s/%s"
              .formatted(
                  rig.source.isPostgres() ? "postgresql" : "mysql",
                  userWithoutPassword(rig.source),
                  first.address(),
                  second.address(),
                  rig.source.name());
      rig.set("source.src.url", url)
          .set("source.src.password", "")
          .set("source.src.login", "rds-iam")
          .set("source.src.aws-region", MockRds.REGION)
          .load();
      assertThat(second.acceptedTokens()).isNotEmpty();

      second.expireTokensAndDisconnect();
      first.expireTokensAndDisconnect();
      rig.source.execute("INSERT INTO t VALUES (2)");
      rig.awaitWarehouse("SELECT COUNT(*) FROM T", "2");
      assertThat(rig.firn("status").toString()).doesNotContain("X-Amz");
      rig.stop();

      System.setProperty("aws.secretAccessKey", "another");
      assertThat(rig.firn("doctor", "--no-trial").out())
          .contains("FAULT", "rds-db:connect")
          .doesNotContain("X-Amz");
      rig.set("source.src.url", url + "?sslmode=disable");
      assertThat(rig.firn("doctor", "--no-trial").toString()).contains("turns TLS off");
    }
  }

  private static String userWithoutPassword(Database database) throws IOException {
    String user = "iam_" + database.name();
    if (database.isPostgres()) {
      Path rules = Path.of(database.query("SHOW hba_file").get(0));
      Files.writeString(
          rules, "host all " + user + " 127.0.0.1/32 trust\n" + Files.readString(rules));
      database.execute("CREATE ROLE " + user + " LOGIN SUPERUSER", "SELECT pg_reload_conf()");
    } else {
      database.execute("CREATE USER " + user, "GRANT ALL ON *.* TO " + user);
    }
    return user;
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
  void aWebIdentityIsTradedForTemporaryCredentials() throws IOException {
    assumeTrue(System.getenv("AWS_ACCESS_KEY_ID") == null, "the environment's key comes first");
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
            call.sendResponseHeaders(known ? 200 : 403, answer.length);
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

      assertThat(source("shop.c1.eu-west-1.rds.amazonaws.com").password())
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
