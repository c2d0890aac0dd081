package dev.firn.config.properties;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.standin.api.LoopbackServers;
import dev.firn.testing.Programs;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.camel.spi.PropertiesFunction;
import org.apache.camel.support.service.ServiceSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecretStoresIT {
  private static final String SHOP = "source.shop.url = postgresql://firn@db.example.com/shop\n";
  private static final String AWKWARD = "hunter2 {{name}} \\ }}";

  @TempDir Path dir;

  private static Settings load(Path dir, String text, Map<String, String> environment)
      throws IOException {
    return Settings.load(
        List.of(Files.writeString(dir.resolve("firn.properties"), text)), environment);
  }

  private void mount(String path, String text) throws IOException {
    Files.createDirectories(dir.resolve(path).getParent());
    Files.writeString(dir.resolve(path), text);
  }

  @Test
  void kubernetesSecretsAndConfigMapsComeFromTheirMountAsTheyAre() throws IOException {
    mount("secrets/db/password", AWKWARD + "\n");
    mount("maps/db/user", "reader");
    Map<String, String> pod = Map.of("CAMEL_K_MOUNT_PATH_SECRETS", dir + "/secrets");
    String settings =
        SHOP
            + "camel.kubernetes-config.mount-path-configmaps = "
            + dir
            + "/maps\nsource.shop.user = {{configmap:db/user}}\nsource.shop.password = ";

    SourceSettings shop = load(dir, settings + "{{secret:db/password}}", pod).source("shop");
    assertThat(List.of(shop.user(), shop.password())).containsExactly("reader", AWKWARD);
    assertThat(load(dir, settings + "{{secret:db/other:fallback}}", pod).source("shop").password())
        .isEqualTo("fallback");
    assertThatThrownBy(() -> load(dir, settings + "{{secret:db/other}}", pod))
        .isInstanceOf(SettingsException.class)
        .hasMessageContainingAll(
            "source.shop.password",
            "line 4",
            "{{secret:db/other}}, which does not exist",
            dir + "/secrets");
  }

  @Test
  void aCloudVaultWithoutItsModuleIsRefused() {
    assertThatThrownBy(
            () -> load(dir, SHOP + "source.shop.password = {{aws:db#password}}", Map.of()))
        .hasMessageContainingAll("{{aws:…}}", "FIRN_CLASSPATH");
  }

  @Test
  void allWrongSettingsAreNamedAtOnceAndNoneThatOnlyFollowsFromThem() {
    assertThatThrownBy(
            () ->
                load(
                    dir,
                    SHOP
                        + "apply.intreval = 5m\nhttp.port = eighty\nsource.shop.snapshot = maybe\ntable.x.match = shop\ntable.x.mode = log",
                    Map.of()))
        .hasMessageStartingWith("4 settings are wrong")
        .hasMessageContainingAll("line 2", "line 3", "line 4", "line 5")
        .hasMessageNotContaining("missing");
  }

  @Test
  void hashicorpVaultGivesFieldsAndItsFailuresAreNamed() throws Exception {
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    String token = UUID.randomUUID().toString();
    String settings =
        SHOP
            + "camel.vault.hashicorp.host = 127.0.0.1\ncamel.vault.hashicorp.scheme = http\ncamel.vault.hashicorp.token = {{env:TOKEN}}\ncamel.vault.hashicorp.port = "
            + port
            + "\nsource.shop.password = ";
    Map<String, String> environment = Map.of("TOKEN", token);
    SourceSettings shop;
    Process vault = startVault(port, token);
    try {
      HttpRequest store =
          HttpRequest.newBuilder(
                  URI.create("http://127.0.0.1:" + port + "/v1/secret/data/firn/shop"))
              .header("X-Vault-Token", token)
              .POST(
                  HttpRequest.BodyPublishers.ofString(
                      new ObjectMapper()
                          .writeValueAsString(Map.of("data", Map.of("password", AWKWARD)))))
              .build();
      HttpClient http = HttpClient.newHttpClient();
      Rig.eventually(
          () ->
              assertThat(http.send(store, HttpResponse.BodyHandlers.ofString()).statusCode())
                  .isEqualTo(200));

      shop =
          load(dir, settings + "{{hashicorp:secret:firn/shop#password}}", environment)
              .source("shop");
      assertThat(shop.password()).isEqualTo(AWKWARD);
      http.send(
          HttpRequest.newBuilder(store, (name, value) -> true)
              .POST(HttpRequest.BodyPublishers.ofString("{\"data\": {\"password\": \"rotated\"}}"))
              .build(),
          HttpResponse.BodyHandlers.discarding());
      assertThat(shop.password()).isEqualTo("rotated");
      Map.of(
              "secret:firn/shop#other",
              "does not exist",
              "secret:firn/crm#password",
              "no such secret",
              "secret:firn/shop",
              "ENGINE:PATH#FIELD")
          .forEach(
              (reference, cause) ->
                  assertThatThrownBy(
                          () ->
                              load(dir, settings + "{{hashicorp:" + reference + "}}", environment))
                      .isInstanceOf(SettingsException.class)
                      .hasMessageContainingAll("source.shop.password", cause)
                      .hasMessageNotContainingAny(token, "hunter2"));
      assertThatThrownBy(
              () ->
                  load(
                      dir,
                      settings + "{{hashicorp:secret:firn/shop#password}}",
                      Map.of("TOKEN", "hunter3")))
          .hasMessageContainingAll("403", "camel.vault.hashicorp.*")
          .hasMessageNotContaining("hunter3");
    } finally {
      vault.destroyForcibly().waitFor();
    }
    assertThat(shop.password()).as("while the vault is away").isEqualTo("rotated");
    assertThatThrownBy(
            () -> load(dir, settings + "{{hashicorp:secret:firn/shop#password}}", environment))
        .hasMessageContainingAll("source.shop.password", "which failed");
  }

  @Test
  void aVaultThatHangsHoldsUpNoLogin() throws IOException {
    HttpServer vault = LoopbackServers.bind(0, "a vault");
    AtomicInteger calls = new AtomicInteger();
    vault.createContext(
        "/",
        call -> {
          if (calls.incrementAndGet() == 1) {
            byte[] answer = "{\"data\": {\"data\": {\"password\": \"first\"}}}".getBytes(UTF_8);
            call.getResponseHeaders().add("Content-Type", "application/json");
            call.sendResponseHeaders(200, answer.length);
            call.getResponseBody().write(answer);
            call.close();
          }
        });
    vault.start();
    try {
      String settings =
          """
          source.shop.password = {{hashicorp:secret:shop#password}}
          camel.vault.hashicorp.host = 127.0.0.1
          camel.vault.hashicorp.scheme = http
          camel.vault.hashicorp.token = t
          camel.vault.hashicorp.port =\s""";
      SourceSettings shop =
          load(dir, SHOP + settings + vault.getAddress().getPort(), Map.of()).source("shop");

      assertThat(List.of(shop.password(), shop.password())).containsOnly("first");
      assertThat(calls).hasValueLessThanOrEqualTo(2);
    } finally {
      vault.stop(0);
    }
  }

  /** Gives the number of its clients that are open. A cloud's have threads and sockets. */
  public static final class CountedVault extends ServiceSupport implements PropertiesFunction {
    private static final AtomicInteger OPEN = new AtomicInteger();

    @Override
    public String getName() {
      return "counted";
    }

    @Override
    public String apply(String reference) {
      return OPEN.toString();
    }

    @Override
    protected void doStart() {
      OPEN.incrementAndGet();
    }

    @Override
    protected void doStop() {
      OPEN.decrementAndGet();
    }
  }

  @Test
  void eachReadingClosesItsVaultsClient() throws IOException {
    Settings settings = load(dir, SHOP + "source.shop.password = {{counted:shop}}", Map.of());

    assertThat(settings.source("shop").password()).isEqualTo("1");
    assertThat(CountedVault.OPEN).hasValue(0);
  }

  /** With an environment of its own, so that it finds nobody's credentials and calls nobody. */
  private Process startVault(int port, String token) throws IOException {
    ProcessBuilder server =
        new ProcessBuilder(
                Programs.folderOf("vault").resolve("vault").toString(),
                "server",
                "-dev",
                "-dev-no-store-token",
                "-dev-root-token-id=" + token,
                "-dev-listen-address=127.0.0.1:" + port)
            .redirectErrorStream(true)
            .redirectOutput(dir.resolve("vault.log").toFile());
    server.environment().clear();
    server
        .environment()
        .putAll(
            Map.of(
                "HOME",
                dir.toString(),
                "CHECKPOINT_DISABLE",
                "1",
                "OPTOUT_LICENSE_REPORTING",
                "true",
                "AWS_EC2_METADATA_DISABLED",
                "true",
                "SNOWFLAKE_DISABLE_PLATFORM_DETECTION",
                "true",
                "DBUS_SESSION_BUS_ADDRESS",
                "disabled:"));
    return server.start();
  }
}
