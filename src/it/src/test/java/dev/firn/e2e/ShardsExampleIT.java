package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code config/examples/shards}. */
class ShardsExampleIT {

  private static final Path EXAMPLE = Path.of("config/examples/shards/application.properties");
  private static final String ORDERS = "CREATE TABLE %s (id int PRIMARY KEY, total decimal(9,2))";

  @Test
  void twoSourcesAndThreeShardsShareATable(@TempDir Path dir) throws Exception {
    try (Database mysql = Database.of(LocalEngine.MYSQL);
        Rig rig = new Rig(LocalEngine.POSTGRES)) {
      Database acme = rig.source;
      acme.execute(ORDERS.formatted("orders"), "INSERT INTO orders VALUES (1, 1), (2, 2)");
      for (String tenant : List.of("tenant_1", "tenant_2")) {
        mysql.execute(
            "CREATE DATABASE " + tenant,
            ORDERS.formatted(tenant + ".orders"),
            "INSERT INTO " + tenant + ".orders VALUES (1, 10), (2, 20)");
      }
      Map<String, String> local = new HashMap<>(SharedStandIn.get().settings());
      local.putAll(
          Map.of(
              "name", acme.name(),
              "kafka.brokers", Servers.kafka().address(),
              "http.port", "0",
              "source.acme.url", acme.server().url(acme.name()),
              "source.acme.password", acme.server().password(),
              "source.tenants.url", mysql.server().url(""),
              "source.tenants.password", mysql.server().password()));
      Path here = Sandbox.writeSettings(dir.resolve("here.properties"), local);
      String[] verify = {
        "verify",
        "--config",
        EXAMPLE.toString(),
        "--config",
        here.toString(),
        "--wait",
        Rig.PATIENCE.toSeconds() + "s"
      };

      try (Pipeline pipeline = new Pipeline(Settings.load(List.of(EXAMPLE, here), Map.of()));
          PipelineRunner runner =
              PipelineRunner.start(pipeline, EnumSet.allOf(PipelineStage.class))) {
        rig.awaitWarehouse("SELECT COUNT(*) FROM SALES.ORDERS", "6");
        acme.execute(
            "ALTER TABLE orders ADD note text", "UPDATE orders SET note = 'a' WHERE id = 1");
        mysql.execute("TRUNCATE tenant_1.orders", "DELETE FROM tenant_2.orders WHERE id = 1");
        Rig.Ended equal = Rig.command(verify);
        assertThat(equal.code()).as(equal.toString()).isZero();
        assertThat(rig.warehouse("SELECT _FIRN_ORIGIN, ID, NOTE FROM SALES.ORDERS ORDER BY 1, 2"))
            .containsExactly(
                "acme.public.orders|1|a",
                "acme.public.orders|2|null",
                "tenants.tenant_2.orders|2|null");

        rig.warehouse("UPDATE SALES.ORDERS SET TOTAL = 0 WHERE _FIRN_ORIGIN LIKE 'tenants%'");
        Rig.Ended damaged =
            Rig.command(
                Stream.concat(Stream.of(verify), Stream.of("--json")).toArray(String[]::new));
        assertThat(damaged.json().get("tables"))
            .filteredOn(table -> !table.get("result").asText().equals("equal"))
            .map(table -> table.get("table").asText())
            .containsExactly("tenants.tenant_2.orders");
        assertThat(runner.refusal()).isNotDone();
      } finally {
        mysql.execute("DROP DATABASE tenant_1", "DROP DATABASE tenant_2");
      }
    }
  }
}
