package dev.firn.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Servers;
import dev.firn.testing.Web;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.camel.main.Main;
import org.junit.jupiter.api.Test;

class HttpWiringIT {
  @Test
  void aPathIsNotUnknownUntilEveryRouteHasStarted() {
    Settings settings =
        Settings.of(
            Map.of(
                "kafka.brokers",
                Servers.kafka().address(),
                "http.port",
                "0",
                "ingest.orders.topic",
                "posted-" + UUID.randomUUID()));
    Main camel = new EmbeddedCamelMain(settings);
    try (Pipeline pipeline = new Pipeline(settings);
        RouteAssembly assembly = new RouteAssembly(pipeline, camel)) {
      HttpWiring http = new HttpWiring(assembly, Set.of(PipelineStage.CAPTURE));
      camel.init();
      URI address = Objects.requireNonNull(http.listen(camel.getCamelContext(), Map::of));
      Web web = new Web(address);
      camel.start();
      try {
        // Camel is up, and Firn's routes are yet to be added.
        assertThat(web.post("/ingest/orders", "{}").statusCode()).isEqualTo(503);
        assertThat(web.post("/other", "{}").statusCode()).isEqualTo(503);

        http.routesStarted(address);
        assertThat(web.post("/other", "{}").statusCode()).isEqualTo(404);
      } finally {
        camel.stop();
      }
      assertThat(web.post("/ingest/orders", "{}").statusCode()).isEqualTo(503);
    }
  }
}
