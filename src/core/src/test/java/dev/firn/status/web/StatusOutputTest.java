package dev.firn.status.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.config.Settings;
import dev.firn.status.PipelineStage;
import dev.firn.status.PipelineStatus;
import dev.firn.status.StageStatus;
import dev.firn.status.TableStatus;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;

/** The names and values that users' scripts, dashboards and alerts read. */
class StatusOutputTest {
  private final String json = IOUtils.resourceToString("/status/view.json", UTF_8);
  private final PrometheusMetrics metrics = new PrometheusMetrics(Settings.of(Map.of()));

  StatusOutputTest() throws IOException {}

  @Test
  void theJsonHasExactlyItsPublishedFields() throws IOException {
    String written = RecordFormat.JSON.writeValueAsString(view(json));

    assertThat(written).isEqualTo(RecordFormat.JSON.readTree(json).toString());
  }

  @Test
  void statesAndStagesAreWrittenInLowerCase() throws IOException {
    List<?> all =
        List.of(PipelineStage.values(), StageStatus.State.values(), TableStatus.State.values());

    assertThat(RecordFormat.JSON.writeValueAsString(all).replace("\"", ""))
        .isEqualTo(
            "[[capture,load,apply],[running,waiting,paused,stopped,silent],"
                + "[current,loading,repairing,snapshots,incomplete,paused,held,gone]]");
  }

  @Test
  void theMetricsHaveExactlyTheirPublishedNamesAndLabels() throws IOException {
    assertThat(metrics.scrape(view(json)).lines().filter(line -> line.startsWith("firn_")))
        .containsExactlyInAnyOrderElementsOf(
            IOUtils.resourceToString("/status/metrics.txt", UTF_8).lines().toList());
  }

  @Test
  void aLaterScrapeHasTheNewValuesAndNoTableThatIsGone() {
    metrics.scrape(view(json));

    assertThat(metrics.scrape(view(json.replace("2880", "2881").replace("held", "gone"))))
        .containsPattern("firn_warehouse_seconds_per_day\\{.*} 2881")
        .doesNotContain("orders");
  }

  @Test
  void aReadingThatHangsOutdatesThePageAndTheMetrics() {
    PipelineStatus status = view(json).status();
    AtomicReference<Instant> now = new AtomicReference<>(status.at());
    StatusCache cache = new StatusCache(() -> status, "localhost:9092", now::get);
    cache.sample();
    assertThat(metrics.scrape(cache.view())).containsPattern("firn_status_readable\\{.*} 1");

    now.set(status.at().plusSeconds(60));

    assertThat(cache.view().problem()).contains("no status since");
    assertThat(metrics.scrape(cache.view())).containsPattern("firn_status_readable\\{.*} 0");
  }

  private static StatusCache.View view(String json) {
    return RecordFormat.read(json, StatusCache.View.class);
  }
}
