package dev.firn.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Users who have no MySQL source may delete its driver, for its licence. */
class WithoutMySqlDriverIT {
  @TempDir Path dir;

  @Test
  void postgresIsCheckedAndCopied() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      Process run = start(rig, "run");
      try {
        rig.awaitWarehouse("SELECT id FROM t", "1");
        for (String command : List.of("doctor", "status")) {
          start(rig, command).waitFor();
          assertThat(dir.resolve(command))
              .content()
              .contains("src")
              .doesNotContain("com/mysql", "com.mysql");
        }
        assertThat(run.isAlive()).isTrue();
        assertThat(dir.resolve("run")).content().doesNotContain("com/mysql", "com.mysql");
      } finally {
        run.destroyForcibly().waitFor();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"doctor", "run"})
  void aMySqlSourceNamesTheJar(String command) throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.set("source.src.url", "mysql://firn@127.0.0.1:" + rig.source.server().port());
      Process firn = start(rig, command);
      try {
        Rig.eventually(
            () -> assertThat(dir.resolve(command)).content().contains("mysql-connector-j-*.jar"));
      } finally {
        firn.destroyForcibly().waitFor();
      }
    }
  }

  /** With bytecode verification, which loads classes that are never used. */
  private Process start(Rig rig, String command) throws IOException {
    List<String> jars =
        new ArrayList<>(List.of(System.getProperty("java.class.path").split(File.pathSeparator)));
    assertThat(jars.removeIf(jar -> jar.contains("mysql-connector-j-"))).isTrue();
    return new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx512m",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            String.join(File.pathSeparator, jars),
            "dev.firn.cli.Firn",
            command,
            "--config",
            rig.settingsFile().toString())
        .redirectErrorStream(true)
        .redirectOutput(dir.resolve(command).toFile())
        .start();
  }
}
