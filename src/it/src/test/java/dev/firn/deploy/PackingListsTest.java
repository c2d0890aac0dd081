package dev.firn.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the archive, the image and git take from a checkout in which the manual was followed. */
class PackingListsTest {
  private static final List<String> PRIVATE =
      List.of(
          "config/application.properties",
          "config/camel-k/secrets.yaml",
          "config/examples/endpoint-alone/keys/loader.p8",
          "config/examples/card-transactions/sandbox/sandbox.properties",
          "config/examples/shards/setup/secrets/postgresql.sql",
          "config/examples/shards/data/kafka/broker.properties",
          "config/helm/firn/my-values.yaml",
          "my-values.yaml",
          "keys/firn.p8",
          "new.p8",
          "setup/secrets/shop.password",
          "elsewhere/secrets/snowflake.passphrase",
          "sandbox/snowflake/key.p8",
          "debezium.json",
          "worker.properties",
          "firn.properties",
          ".env");

  private static List<String> archived() throws IOException {
    return Pattern.compile("<include>(.*)</include>")
        .matcher(Files.readString(Path.of("src/assembly/release.xml")))
        .results()
        .map(found -> found.group(1))
        .toList();
  }

  private static boolean isListed(String file, List<String> patterns) {
    return patterns.stream()
        .flatMap(pattern -> Stream.of(pattern, pattern + "/**"))
        .anyMatch(
            glob -> FileSystems.getDefault().getPathMatcher("glob:" + glob).matches(Path.of(file)));
  }

  private static List<String> git(List<String> arguments) throws IOException {
    assumeTrue(Files.exists(Path.of(".git")), "this is no git checkout");
    Process git =
        new ProcessBuilder(Stream.concat(Stream.of("git"), arguments.stream()).toList()).start();
    return new String(git.getInputStream().readAllBytes(), UTF_8).lines().toList();
  }

  @Test
  void neitherTheArchiveNorTheImageTakesAPrivateFile() throws IOException {
    List<String> rules =
        Files.readAllLines(Path.of(".dockerignore")).stream()
            .filter(line -> !line.isBlank() && !line.startsWith("#"))
            .toList();
    assertThat(rules).startsWith("*");
    List<String> sent = rules.stream().skip(1).map(line -> line.substring(1)).toList();
    assertThat(sent).containsAll(archived());
    assertThat(PRIVATE).noneMatch(file -> isListed(file, sent));
  }

  @Test
  void gitIgnoresEveryPrivateFile() throws IOException {
    assertThat(git(Stream.concat(Stream.of("check-ignore"), PRIVATE.stream()).toList()))
        .containsExactlyElementsOf(PRIVATE);
  }

  @Test
  void theArchiveLacksNoShippedFile() throws IOException {
    List<String> archived = archived();
    assertThat(git(List.of("ls-files", "config", "docs", "kamelets", "routes")))
        .isNotEmpty()
        .allMatch(file -> isListed(file, archived), "is listed in release.xml");
  }
}
