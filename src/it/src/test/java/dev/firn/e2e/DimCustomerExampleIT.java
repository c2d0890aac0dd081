package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.demo.database.LocalEngine;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.testing.TestRegistry;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code config/examples/dim-customer}. */
class DimCustomerExampleIT {

  private static final Path EXAMPLE = Path.of("config/examples/dim-customer");
  private static final String ROWS = "SELECT * FROM DW.DIM_CUSTOMER ORDER BY CUSTOMER_ID";

  @Test
  void customersReachTheDimensionThroughAStreamAndATask(@TempDir Path dir) throws Exception {
    try (TestRegistry registry = new TestRegistry(dir.resolve("registry"), null);
        Rig rig = new Rig(LocalEngine.MYSQL)) {
      rig.source.execute(Files.readString(EXAMPLE.resolve("mysql.sql")).strip().split(";"));
      Map<String, String> servers = new HashMap<>(SharedStandIn.get().settings());
      servers.put("kafka.brokers", Servers.kafka().address());
      servers.put("kafka.schema-registry", registry.url());
      servers.put("http.port", "0");
      Path sandbox = Sandbox.writeSettings(dir.resolve("sandbox.properties"), servers);
      Path mysql =
          Sandbox.writeSettings(
              dir.resolve("mysql.properties"),
              Map.of(
                  "source.crm.url", rig.source.server().url(rig.source.name()),
                  "source.crm.password", rig.source.server().password()));
      String block = Files.readString(EXAMPLE.resolve("snowflake.sql"));
      Rig.Ended made =
          Rig.command(
              "sql", "--config", sandbox.toString(), "EXECUTE IMMEDIATE $$ " + block + " $$");
      assertThat(made.code()).as(made.toString()).isZero();

      try (Pipeline capturing = open(sandbox, EXAMPLE.resolve("capture.properties"), mysql);
          PipelineRunner capture =
              PipelineRunner.start(capturing, EnumSet.of(PipelineStage.CAPTURE));
          Pipeline loading = open(sandbox, EXAMPLE.resolve("load.properties"));
          PipelineRunner load = PipelineRunner.start(loading, EnumSet.allOf(PipelineStage.class))) {
        rig.awaitWarehouse("SELECT COUNT(*) FROM DW.DIM_CUSTOMER", "2");
        rig.source.execute(
            "UPDATE customers SET email = 'king@example.com' WHERE id = 1",
            "UPDATE customers SET last_name = 'King' WHERE id = 1",
            "DELETE FROM customers WHERE id = 2",
            "INSERT INTO customers VALUES (3, 'Grace', 'Hopper', NULL, 0.05)");

        // Each record once, and as Avro.
        rig.awaitWarehouse(
            "SELECT COUNT(*), COUNT(RECORD_METADATA:schema_id) FROM RAW.CUSTOMER_CHANGES", "6|6");
        // The stream would wake it again only after 30 seconds.
        rig.warehouse("EXECUTE TASK DW.MERGE_CUSTOMERS");
        rig.awaitWarehouse(
            ROWS,
            "1|Ada|King|king@example.com|1200.50|FALSE",
            "2|Alan|Turing|alan@example.com|null|TRUE",
            "3|Grace|Hopper|null|0.05|FALSE");
        assertThat(List.of(capture.refusal(), load.refusal())).noneMatch(Future::isDone);
      } finally {
        rig.warehouse("DROP TASK DW.MERGE_CUSTOMERS");
      }
    }
  }

  private static Pipeline open(Path... files) {
    return new Pipeline(Settings.load(List.of(files), Map.of()));
  }
}
