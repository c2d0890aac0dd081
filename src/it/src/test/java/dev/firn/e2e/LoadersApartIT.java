package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LoadersApartIT {
  @TempDir Path dir;

  @Test
  void threeProcessesShareALoadAndOneIsKilled() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES).set("kafka.topic.partitions", "6");
        FirnProcess first = loader(rig, 1);
        FirnProcess second = loader(rig, 2);
        FirnProcess third = loader(rig, 3);
        Admin admin = Admin.create(Map.of("bootstrap.servers", Servers.kafka().address()))) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v int)",
          "INSERT INTO t SELECT generate_series(1, 600), 0");
      rig.start(PipelineStage.CAPTURE, PipelineStage.APPLY);
      String group = rig.buffer().topics().loaderGroup();

      try (Writer writer =
          new Writer(
              Duration.ofMillis(50),
              turn -> rig.source.execute("UPDATE t SET v = v + 1 WHERE id % 20 = " + turn % 20))) {
        Rig.eventually(() -> assertThat(shares(admin, group)).containsExactly(2, 2, 2));
        Rig.eventually(
            () ->
                assertThat(rig.warehouse("SELECT COUNT(*) FROM T WHERE V > 0"))
                    .containsExactly("600"));
        second.close();
        writer.awaitTurns(20);
      }

      rig.assertExact();
      assertThat(shares(admin, group)).containsExactly(3, 3);
      assertThat(first.terminate()).isZero();
      assertThat(third.terminate()).isZero();
    }
  }

  private FirnProcess loader(Rig rig, int number) throws IOException {
    return new FirnProcess(
        dir.resolve(number + ".log"),
        "run",
        "--only",
        "load",
        "--config",
        rig.settingsFile().toString());
  }

  private static List<Integer> shares(Admin admin, String group) throws Exception {
    return admin.describeConsumerGroups(List.of(group)).all().get().get(group).members().stream()
        .map(member -> member.assignment().topicPartitions().size())
        .toList();
  }
}
