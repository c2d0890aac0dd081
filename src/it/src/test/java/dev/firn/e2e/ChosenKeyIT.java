package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class ChosenKeyIT {
  @Test
  void aChosenKeyMayBeSharedWithinATransactionOnly() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE t (n int, v text); ALTER TABLE t REPLICA IDENTITY FULL",
          "INSERT INTO t VALUES (1, 'a'), (2, 'b')");
      rig.rule("t", "key", "n").load();
      rig.source.execute("UPDATE t SET n = n + 1");
      rig.assertExact();

      rig.source.execute("INSERT INTO t VALUES (2, 'c')");

      Rig.eventually(() -> assertThat(rig.status("t").note()).contains("not unique"));
      assertThat(rig.warehouse("SELECT V FROM T ORDER BY N")).containsExactly("a", "b");
    }
  }
}
