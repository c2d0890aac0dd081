package dev.firn.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LauncherOptionsTest {

  @Test
  void theDriverMayReadArrowResults(@TempDir Path home) throws IOException {
    Files.createDirectory(home.resolve("lib"));
    Path java = Files.createDirectory(home.resolve("bin")).resolve("java");
    assertThat(Files.writeString(java, "#!/bin/sh\necho \"$@\"\n").toFile().setExecutable(true))
        .isTrue();
    Path launcher = Files.copy(Path.of("firn"), home.resolve("firn"));
    ProcessBuilder command = new ProcessBuilder("sh", launcher.toString(), "status");
    command.environment().put("JAVA_HOME", home.toString());

    assertThat(new String(command.start().getInputStream().readAllBytes(), UTF_8))
        .contains("--add-opens=java.base/java.nio=ALL-UNNAMED");
  }
}
