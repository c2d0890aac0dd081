package dev.firn.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.Sandbox;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An engine that nothing of Firn names is accepted by the settings and by every command. */
class ThirdEngineIT {
  private static final String URL = "acme://firn@127.0.0.1";

  @TempDir Path dir;

  @Test
  void theSettingsTakeItsSchemePortAndOptions() {
    SourceSettings source =
        Settings.of(Map.of("source.a.url", URL, "source.a.debezium.acme.turbo", "on")).source("a");

    assertThat(source.port()).isEqualTo(7777);
    assertThat(source.includes("plant", "parts")).isTrue();
    assertThat(source.includes("acme_system", "parts")).isFalse();
    assertThatThrownBy(
            () ->
                Settings.of(Map.of("source.a.url", URL, "source.a.debezium.slot.failover", "true")))
        .hasMessageContaining("acme.turbo");
    assertThatThrownBy(() -> Settings.of(Map.of("source.a.url", "other://firn@127.0.0.1")))
        .hasMessageContaining("acme://user@host:7777");
  }

  @Test
  void setupWritesItsScript() {
    Rig.Ended setup =
        Rig.command(
            "setup",
            "--dir",
            dir.toString(),
            "--source",
            URL,
            "--snowflake",
            "myorg-myaccount",
            "--database",
            "ANALYTICS");

    assertThat(setup.code()).as(setup.err()).isZero();
    assertThat(dir.resolve("secrets/acme.sql")).hasContent("ADMIT firn;");
  }

  @Test
  void importReadsItsConnector() throws IOException {
    Path connector =
        Files.writeString(
            dir.resolve("acme.properties"),
            "connector.class=com.example.AcmeConnector\ntopic.prefix=plant\ndatabase.hostname=db\n");

    assertThat(Rig.command("import", connector.toString()).out())
        .contains("source.plant.url = acme://db");
  }

  @Test
  void itIsCheckedCopiedVerifiedPausedAndTornDown() throws IOException {
    Map<String, String> settings = new HashMap<>(SharedStandIn.get().settings());
    settings.put("name", "acme");
    settings.put("source.trial.url", URL);
    settings.put("kafka.brokers", Servers.kafka().address());
    settings.put("snowflake.table-name", "ACME.{table}");
    settings.put("apply.interval", "300ms");
    settings.put("data.dir", dir.resolve("data").toString());
    String config = "--config=" + Sandbox.writeSettings(dir.resolve("firn.properties"), settings);

    assertThat(Rig.command("doctor", config, "--no-trial").out())
        .contains("Acme's anvil is rusty.");
    try (Pipeline pipeline = new Pipeline(Settings.of(settings), UserRoutes.NONE);
        PipelineRunner running =
            PipelineRunner.start(pipeline, EnumSet.allOf(PipelineStage.class))) {
      Rig.Ended verify = Rig.command("verify", config, "--json", "--wait", "60s");
      assertThat(verify.json().at("/tables/0/result").asText())
          .as(verify.toString())
          .isEqualTo("equal");
      Rig.eventually(() -> assertThat(Rig.command("status", config).out()).contains("scroll"));
      assertThat(Rig.command("pause", config, "trial").out()).contains("Acme's scroll grows");
    }
    Rig.eventually(
        () ->
            assertThat(Rig.command("teardown", config, "--yes", "trial").out())
                .contains("Acme's cursor.", "Removed."));
  }
}
