package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.testing.Web;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CardExampleIT {
  private static final Path EXAMPLE = Path.of("config/examples/card-transactions");
  private static final String PATH = "/ingest/transactions";

  @Test
  void postedTransactionsAreQueriedWithFlatten(@TempDir Path dir) throws IOException {
    try (Sandbox sandbox = Sandbox.start(dir, true);
        Pipeline pipeline =
            new Pipeline(
                Settings.load(
                    List.of(sandbox.settingsFile(), EXAMPLE.resolve("cards.properties")),
                    Map.of("FIRN_HTTP_PORT", "0")));
        PipelineRunner runner =
            PipelineRunner.serve(pipeline, EnumSet.allOf(PipelineStage.class))) {
      Web web = new Web(runner.address());
      String transactions = Files.readString(EXAMPLE.resolve("transactions.json"));

      HttpResponse<String> refused =
          web.post(PATH, transactions.replace("7310", "4000000000007310"));
      assertThat(refused.statusCode()).isEqualTo(400);
      assertThat(refused.body()).contains("card.last4");
      assertThat(web.post(PATH, transactions).statusCode()).isEqualTo(200);

      String query = Files.readString(EXAMPLE.resolve("spending.sql"));
      Rig.eventually(
          () ->
              assertThat(sql(sandbox, query))
                  .containsExactly(
                      "CITY,CATEGORY,SPENT",
                      "Bern,books,5.20",
                      "Bern,food,20.55",
                      "Tromsø,travel,240.00"));
      assertThat(pipeline.settings().kafka().client())
          .containsEntry("security.protocol", "SASL_SSL");
      assertThat(sql(sandbox, "SHOW PIPES IN DATABASE"))
          .anyMatch(pipe -> pipe.contains("CARD_TRANSACTIONS"));
    }
  }

  private static List<String> sql(Sandbox sandbox, String statement) {
    Rig.Ended ended =
        Rig.command(
            "sql", "--config", sandbox.settingsFile().toString(), "--format", "csv", statement);
    return (ended.out() + ended.err()).lines().toList();
  }
}
