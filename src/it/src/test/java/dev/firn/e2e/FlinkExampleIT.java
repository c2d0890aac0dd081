package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.kafka.SourceTopics;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code config/examples/flink} on a real Flink, in a process of its own. */
class FlinkExampleIT {
  private static final Path EXAMPLE = Path.of("config/examples/flink");
  private static final Path FLINK = Path.of("target/flink");

  @Test
  void flinkJoinsFirnsTopicsAndFirnLoadsTheResult(@TempDir Path dir) throws Exception {
    assertThat(FLINK).as("Flink's jars, which `mvn -f %s/pom.xml` fetches", EXAMPLE).isDirectory();
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(Files.readString(EXAMPLE.resolve("shop.sql")));
      Properties settings = new Properties();
      settings.load(new StringReader(Files.readString(EXAMPLE.resolve("flink.properties"))));
      settings.stringPropertyNames().forEach(key -> rig.set(key, settings.getProperty(key)));
      rig.start();
      rig.assertExact("customers", "orders", "payments");
      // Tests share a broker, so each pipeline has a name of its own.
      SourceTopics topics = rig.buffer().topics();
      Path script = dir.resolve("joins.sql");
      Files.writeString(
          script,
          Files.readString(EXAMPLE.resolve("joins.sql"))
              .replace("firn.shop.", topics.pipelineName() + "." + topics.source() + "."));
      createResultTopics();

      Path log = dir.resolve("flink.log");
      Process flink =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-Xmx512m",
                  "-XX:TieredStopAtLevel=1",
                  "-XX:+UseSerialGC",
                  "-Djava.io.tmpdir=" + dir,
                  "-cp",
                  FLINK + "/*",
                  EXAMPLE.resolve("LocalFlink.java").toString(),
                  script.toString(),
                  Servers.kafka().address())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
      try {
        String enriched =
            "SELECT ID, CUSTOMER, TOTAL::NUMBER(12,2) FROM ENRICHED_ORDERS ORDER BY 1";
        Rig.eventually(
            () -> {
              if (flink.isAlive()) {
                assertThat(rig.warehouse(enriched))
                    .containsExactly("10|Ada|12.50", "11|Grace|7.25", "12|Grace|3.75");
              }
            });
        assertThat(flink.isAlive()).as(Files.readString(log)).isTrue();

        rig.source.execute(
            "UPDATE customers SET name = 'Ada L.' WHERE id = 1",
            "DELETE FROM orders WHERE id = 12",
            "TRUNCATE payments",
            "INSERT INTO orders VALUES (13, 1, 9.99, '2024-06-01 12:00Z')",
            "INSERT INTO payments VALUES (102, 13, '2024-06-01 12:01Z')",
            "TRUNCATE customers",
            "INSERT INTO customers VALUES (3, 'Edsger')",
            "UPDATE orders SET customer_id = 3 WHERE id = 11");
        rig.awaitWarehouse(enriched, "10|Ada L.|12.50", "11|Edsger|7.25", "13|Ada L.|9.99");
        rig.awaitWarehouse(
            "SELECT PAYMENT_ID, ORDER_ID, SECONDS_TO_PAY FROM QUICK_PAYMENTS ORDER BY 1",
            "100|10|300",
            "102|13|60");
      } finally {
        flink.destroyForcibly().waitFor();
      }
    }
  }

  /** The sandbox's broker makes topics on first use, and the tests' does not. */
  private static void createResultTopics() throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", Servers.kafka().address()))) {
      admin
          .createTopics(
              Stream.of("enriched_orders", "quick_payments")
                  .map(name -> new NewTopic("flink.joins." + name, 1, (short) 1))
                  .toList())
          .all()
          .get();
    }
  }
}
