package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.CapturePhase;
import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.ChangeStream;
import dev.firn.source.Source;
import dev.firn.source.mysql.MySqlSource;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class HangingSourceIT {

  @Test
  void aSilentBinlogConnectionIsNamedThoughTheServerAnswersQueries() throws Exception {
    try (Rig rig = new Rig(LocalEngine.MYSQL);
        Relay relay = new Relay(rig.source.server().port())) {
      String url = rig.settings().get("source.src.url");
      rig.set(
          "source.src.url",
          url.replace(":" + rig.source.server().port(), ":" + relay.port())
              + "?socketTimeout=5000");
      Source source = new MySqlSource(Settings.of(rig.settings()).source("src"));
      try (ChangeStream stream = source.stream(Map.of("poll.interval.ms", "50"), Map.of())) {
        relay.hangNewest();
        Rig.eventually(
            () -> assertThatThrownBy(stream::poll).hasMessageContaining("has been silent"));
      }
    }
  }

  @Test
  void aStopEndsTheQueryThatCaptureHangsIn() throws Exception {
    try (Rig rig = new Rig(LocalEngine.MYSQL);
        Relay relay = new Relay(rig.source.server().port())) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
      String url = rig.settings().get("source.src.url");
      rig.set("source.src.url", url.replace(":" + rig.source.server().port(), ":" + relay.port()));
      Set<Thread> others = Thread.getAllStackTraces().keySet();
      AutoCloseable capture = rig.start(PipelineStage.CAPTURE);
      Rig.eventually(() -> assertThat(rig.captured("t").phase()).isEqualTo(CapturePhase.STREAMING));
      relay.hangForGood();
      Rig.eventually(() -> assertThat(relay.waiting()).isPositive());

      capture.close();

      Map<Thread, StackTraceElement[]> left = new HashMap<>(Thread.getAllStackTraces());
      left.keySet().removeAll(others);
      assertThat(left.values().stream().flatMap(Stream::of).map(String::valueOf))
          .noneMatch(call -> call.contains("MySqlStream.poll"));
    }
  }
}
