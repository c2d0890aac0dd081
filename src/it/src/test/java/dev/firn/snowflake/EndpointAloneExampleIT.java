package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.Rig;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EndpointAloneExampleIT extends SnowflakeTestSupport {
  private static final Path EXAMPLE = Path.of("config/examples/endpoint-alone");

  @TempDir Path dir;

  @Test
  void runsInPlainCamelMain() throws Exception {
    for (String name : List.of("application.properties", "products.yaml")) {
      Files.copy(EXAMPLE.resolve(name), dir.resolve(name));
    }
    Path inbox = Files.createDirectory(dir.resolve("inbox"));
    try (Stream<Path> samples = Files.list(EXAMPLE.resolve("samples"))) {
      for (Path sample : samples.toList()) {
        Files.copy(sample, inbox.resolve(sample.getFileName()));
      }
    }
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(entry -> Path.of(entry).toAbsolutePath().toString())
            .collect(Collectors.joining(File.pathSeparator, dir + File.pathSeparator, ""));
    ProcessBuilder java =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                "org.apache.camel.main.Main")
            .directory(dir.toFile())
            .redirectErrorStream(true)
            .redirectOutput(dir.resolve("log").toFile());
    java.environment()
        .putAll(
            Map.of(
                "SNOWFLAKE_URL", account.url(),
                "SNOWFLAKE_USER", login.get("snowflake.user"),
                "SNOWFLAKE_KEY", login.get("snowflake.private-key"),
                "SNOWFLAKE_WAREHOUSE", account.warehouse(),
                "SNOWFLAKE_TABLE", schema + ".PRODUCTS"));
    Process camel = java.start();
    try {
      Rig.eventually(
          () ->
              assertThat(inbox.resolve(".camel/3.delete.json"))
                  .as(Files.readString(dir.resolve("log")))
                  .exists());
    } finally {
      camel.destroyForcibly().waitFor();
    }

    assertThat(sql("DESCRIBE TABLE " + schema + ".PRODUCTS"))
        .containsExactly("SKU", "NAME", "PRICE", "ON_SALE");
    assertThat(
            sql(
                "SELECT NAME || '|' || PRICE::VARCHAR || '|' || IFNULL(ON_SALE, FALSE) FROM %s.PRODUCTS ORDER BY SKU"
                    .formatted(schema)))
        .containsExactly("Ice axe|79.95|true", "Rope, 60 m|149.5|false");
  }
}
