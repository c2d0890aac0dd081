package dev.firn.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DefaultSettingsFilesTest {
  @TempDir Path dir;

  @Test
  void theVariableWinsOverTheUsualFileAndThatOverSetups() throws IOException {
    assertThat(DefaultSettingsFiles.find(dir, Map.of())).isEmpty();
    Path ofSetup = create("setup", "firn.properties");
    assertThat(DefaultSettingsFiles.find(dir, Map.of())).containsExactly(ofSetup);
    Path usual = create("config", "application.properties");
    assertThat(DefaultSettingsFiles.find(dir, Map.of("FIRN_CONFIG", ""))).containsExactly(usual);
    assertThat(DefaultSettingsFiles.find(dir, Map.of("FIRN_CONFIG", "a b:c")))
        .containsExactly(Path.of("a b"), Path.of("c"));
  }

  @Test
  void aPipelineInVariablesDoesNotGetSetupsFile() throws IOException {
    create("setup", "firn.properties");
    assertThat(DefaultSettingsFiles.find(dir, Map.of("FIRN_SOURCE_A_URL", "x"))).isEmpty();
    assertThat(DefaultSettingsFiles.find(dir, Map.of("FIRN_SOURCE_A_PASSWORD", "x"))).hasSize(1);
  }

  private Path create(String folder, String name) throws IOException {
    return Files.createFile(Files.createDirectory(dir.resolve(folder)).resolve(name));
  }
}
