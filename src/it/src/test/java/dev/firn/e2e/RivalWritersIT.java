package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import dev.firn.testing.Rig.Ended;
import java.io.IOException;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class RivalWritersIT {
  @Test
  void doctorAndRunRefuseATableOfBothASourceAndARawTopic() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE orders (id int PRIMARY KEY)");
      rig.set("topic.raw.match", "orders-" + UUID.randomUUID() + "*")
          .set("topic.raw.table", rig.schema() + ".orders");
      Ended run = rig.firn("run");
      assertThat(run.err()).contains("would both be written to", "topic.raw.table");
      assertThat(run.code()).isEqualTo(2);

      Ended doctor = rig.firn("doctor", "--no-trial");
      assertThat(doctor.out()).contains("would both be written to");
      assertThat(doctor.code()).isEqualTo(1);
    }
  }
}
