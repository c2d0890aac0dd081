package dev.firn.deploy;

import static dev.firn.deploy.Release.VERSION;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.deploy.Release.Ended;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.Accounts;
import dev.firn.testing.Database;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.apache.camel.CamelContext;
import org.apache.camel.ProducerTemplate;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;

/** The component's jar, with only what Maven resolves from its own POM. */
class ComponentIT {
  private static final Path COMPONENT = Release.BUILD.resolve("component");

  @Test
  void bringsNoServerAndOnlyVersionsThatFirnUses() throws IOException {
    assertThat(libraries().split(File.pathSeparator))
        .extracting(jar -> Path.of(jar).getFileName().toString())
        .isSubsetOf(Release.names(Release.HOME.resolve("lib")))
        .noneMatch(jar -> jar.matches(".*(firn|kafka|debezium|duckdb|postgres|mysql|log4j).*"));
  }

  @Test
  void makesATableThenStreamsAndMerges() throws Exception {
    Map<String, String> login = SharedStandIn.get().settings();
    SnowflakeAccount account = Accounts.of(login);
    String table = account.database() + ".PUBLIC.COMPONENT_ALONE";
    String uri =
        "snowflake:%s?url=%s&user=%s&privateKey=RAW(%s)&warehouse=%s&createTable=true"
            .formatted(
                table,
                account.url(),
                login.get("snowflake.user"),
                login.get("snowflake.private-key"),
                account.warehouse());
    String classPath =
        String.join(
            File.pathSeparator,
            COMPONENT.resolve("camel-snowflake-ingest-custom-" + VERSION + ".jar").toString(),
            libraries(),
            Path.of(Application.class.getProtectionDomain().getCodeSource().getLocation().toURI())
                .toString());

    Ended ended =
        Release.run(
            new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                Application.class.getName(),
                uri));

    assertThat(ended.code()).as(ended.output()).isZero();
    try (Connection connection = account.connect("test")) {
      assertThat(Database.rows(connection, "SELECT SKU, DUE FROM " + table + " ORDER BY SKU"))
          .containsExactly("axe|2030-01-02", "rope|never");
    }
  }

  private static String libraries() throws IOException {
    return Files.readString(COMPONENT.resolve("libraries"));
  }

  static final class Application {
    public static void main(String[] arguments) throws Exception {
      try (CamelContext camel = new DefaultCamelContext()) {
        camel.start();
        ProducerTemplate producer = camel.createProducerTemplate();
        producer.sendBody(
            arguments[0],
            List.of(Map.of("sku", "axe", "due", LocalDate.of(2030, 1, 2)), Map.of("sku", "rope")));
        producer.sendBody(
            arguments[0] + "&operation=upsert&key=sku", Map.of("sku", "rope", "due", "never"));
        producer.stop();
      }
    }
  }
}
