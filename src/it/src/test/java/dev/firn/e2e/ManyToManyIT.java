package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;

/** Several sources, processes and destinations on one Kafka. */
class ManyToManyIT {
  private static final Path EXAMPLE = Path.of("config/examples/two-destinations");

  @Test
  void aSecondDestinationFollowsOneCaptureAtItsOwnPace() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v text)", "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
      rig.set("copy.tables", "src.*.*").routes(EXAMPLE.resolve("routes")).load();
      assertThat(rig.firn("sql", "CREATE DATABASE IF NOT EXISTS REPORTING").code()).isZero();
      rig.source.execute("DELETE FROM t WHERE id = 1", "INSERT INTO t VALUES (3, 'c')");
      rig.assertExact();
      String[] second = {"--config", EXAMPLE.resolve("reporting.properties").toString()};
      String rows = "SELECT ID FROM REPORTING.%s.T ORDER BY 1".formatted(rig.schema());
      Settings settings =
          Settings.load(
              List.of(rig.settingsFile(), Path.of(second[1])), Map.of(), Set.of("copy.tables"));

      try (Pipeline pipeline = new Pipeline(settings);
          PipelineRunner runner =
              PipelineRunner.start(pipeline, EnumSet.allOf(PipelineStage.class))) {
        // Its first load is applied at once, with all that Kafka has by then.
        rig.awaitWarehouse(rows, "2", "3");
        rig.source.execute("INSERT INTO t VALUES (4, 'd')");
        rig.awaitWarehouse("SELECT MAX(ID) FROM T", "4");

        assertThat(rig.warehouse(rows)).as("its own interval is an hour").containsExactly("2", "3");
        assertThat(rig.firn("status", second).out()).contains("REPORTING.");
        assertThat(rig.firn("status").out()).doesNotContain("REPORTING.");
        Rig.Ended verify = rig.firn("verify", second[0], second[1], "--wait", "2m");
        assertThat(verify.code()).as(verify.toString()).isZero();
        assertThat(rig.warehouse(rows)).containsExactly("2", "3", "4");
        assertThat(runner.refusal()).isNotDone();
      }
      rig.source.execute("INSERT INTO t VALUES (5, 'e')");
      rig.assertExact();
      Rig.eventually(
          () ->
              assertThat(Files.readAllLines(settings.dataDir().resolve("changes.jsonl")))
                  .hasSize(6)
                  .endsWith("{\"table\":\"t\",\"op\":\"c\",\"row\":{\"id\":5,\"v\":\"e\"}}"));
    }
  }

  @Test
  void sourcesFailAloneAndAreSharedAmongTheProcessesThatApply() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      int closed;
      try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
        closed = socket.getLocalPort();
      }
      rig.set("source.away.url", "postgresql://nobody@127.0.0.1:" + closed + "/db");
      rig.start(PipelineStage.CAPTURE, PipelineStage.LOAD);
      AutoCloseable first = rig.start(PipelineStage.APPLY);
      rig.awaitWarehouse("SELECT ID FROM T", "1");
      rig.start(PipelineStage.APPLY);

      try (Admin admin = Admin.create(Map.of("bootstrap.servers", Servers.kafka().address()))) {
        String group = rig.buffer().topics().pipelineName() + ".apply";
        Rig.eventually(
            () ->
                assertThat(
                        admin
                            .describeConsumerGroups(List.of(group))
                            .all()
                            .get()
                            .get(group)
                            .members())
                    .map(member -> member.assignment().topicPartitions().size())
                    .containsExactly(1, 1));
      }
      first.close();
      rig.source.execute("INSERT INTO t VALUES (2)");

      rig.assertExact("t");
      assertThat(rig.firn("status").out()).contains("source.away.url");
    }
  }
}
