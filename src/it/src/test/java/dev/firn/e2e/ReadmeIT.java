package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalPostgres;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows README.md with its own commands and settings. {@link CommandsIT} runs its demo. */
class ReadmeIT {
  private static final Map<String, String> ENVIRONMENT =
      Map.of("SHOP_PASSWORD", "s3cret", "FIRN_HTTP_PORT", "0");

  /** What each command that stays up prints when the next may be typed. */
  private static final Map<String, String> READY = Map.of("sandbox", "is ready", "run", "/health");

  @TempDir Path dir;

  @Test
  void itShowsNoOtherProgramThanFirnAndTheTests() throws IOException {
    assertThat(new Readme().lines("(?:sh|bash|shell|console)"))
        .filteredOn(line -> !line.startsWith("./firn "))
        .containsExactly("mvn verify");
  }

  @Test
  void everyCommandWorksWithTheSettingsThatItShows() throws IOException, SQLException {
    Readme readme = new Readme();
    Map<String, String> printed = new HashMap<>();
    Deque<FirnProcess> started = new ArrayDeque<>();
    try (LocalPostgres server = LocalPostgres.start(dir.resolve("postgres"), "fsync=off")) {
      makeShop(server);
      for (Readme.Command command : readme.commands()) {
        if (command.equals(readme.demo())) {
          continue;
        }
        FirnProcess firn =
            new FirnProcess(
                dir.resolve(started.size() + ".log"), dir, ENVIRONMENT, command.toArray());
        started.push(firn);
        awaitSuccess(command, firn);
        printed.put(command.name(), firn.output());
        if (command.name().equals("sandbox")) {
          writeSettings(readme, server);
        }
      }
    } finally {
      started.forEach(FirnProcess::close);
    }
    assertThat(printed.get("verify")).containsPattern("ANALYTICS.PUBLIC.PEOPLE +3 +equal");
    assertThat(printed.get("status")).containsPattern("public.people .*current");
    assertThat(printed.get("sql").lines()).endsWith("COUNT(*)", "3");
  }

  private static void awaitSuccess(Readme.Command command, FirnProcess firn) throws IOException {
    if (command.background()) {
      assertThat(READY).containsKey(command.name());
      Rig.eventually(
          () -> {
            if (firn.isAlive()) {
              assertThat(firn.output()).contains(READY.get(command.name()));
            }
          });
    }
    assertThat(command.background() ? firn.isAlive() : firn.awaitExit() == 0)
        .as("%s printed:%n%s", command, firn.output())
        .isTrue();
  }

  private static void makeShop(LocalPostgres server) throws SQLException {
    try (Connection admin = server.connect("");
        Statement statement = admin.createStatement()) {
      statement.execute(
          "CREATE ROLE firn LOGIN REPLICATION PASSWORD '%s'"
              .formatted(ENVIRONMENT.get("SHOP_PASSWORD")));
      statement.execute("CREATE DATABASE shop OWNER firn");
    }
    try (Connection shop = server.connect("shop");
        Statement statement = shop.createStatement()) {
      statement.execute(
          "SET ROLE firn; CREATE TABLE people (id int PRIMARY KEY); INSERT INTO people VALUES (1), (2), (3)");
    }
  }

  /** Only the addresses and the key's path differ from the page. */
  private void writeSettings(Readme readme, LocalPostgres server) throws IOException {
    Properties sandbox = new Properties();
    try (Reader file = Files.newBufferedReader(dir.resolve("sandbox/sandbox.properties"))) {
      sandbox.load(file);
    }
    String shown = String.join("\n", readme.lines("properties"));
    assertThat(shown).contains("@db.example.com:5432/", "= myorg-myaccount\n", "= keys/firn.p8\n");
    Files.writeString(
        Files.createDirectories(dir.resolve("config")).resolve("application.properties"),
        shown
            .replace("db.example.com:5432", "127.0.0.1:" + server.port())
            .replace("myorg-myaccount", sandbox.getProperty("snowflake.url"))
            .replace("keys/firn.p8", sandbox.getProperty("snowflake.private-key")));
  }
}
