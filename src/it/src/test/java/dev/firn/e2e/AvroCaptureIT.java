package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.testing.TestRegistry;
import java.nio.file.Path;
import java.util.List;
import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AvroCaptureIT {
  @Test
  void avroChangesNothingInTheTablesAndAnyConsumerReadsIt(@TempDir Path dir) throws Exception {
    try (TestRegistry registry = new TestRegistry(dir, null);
        Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          """
          CREATE TABLE things (id int PRIMARY KEY, "a b" text, a_b text, price numeric(6,2), f float8,
            ok boolean, raw bytea, d date, t time, ts timestamp, tz timestamptz, doc jsonb, big text)""",
          "ALTER TABLE things ALTER big SET STORAGE EXTERNAL",
          """
          INSERT INTO things VALUES
            (1, '雪', '', -1.5, 0.1, true, '\\x00ff', '2024-02-29', '13:14:15.5', '1969-12-31 23:59:59.999999',
             '2024-01-01 00:00+02', '{"a": null}', repeat('x', 9000)),
            (2, NULL, NULL, 'NaN', 'NaN', NULL, NULL, 'infinity', '24:00', '0044-03-15 BC', '-infinity', 'null', NULL)""");
      rig.set("kafka.format", "avro").set("kafka.schema-registry", registry.url()).load();

      registry.close();
      rig.source.execute(
          "ALTER TABLE things ADD extra int",
          "UPDATE things SET extra = id",
          "INSERT INTO things (id) VALUES (3)",
          "DELETE FROM things WHERE id = 3");
      Rig.eventually(
          () -> assertThat(rig.problem(PipelineStage.CAPTURE)).contains("schema registry"));
      registry.restart();
      rig.assertExact();
      assertThat(
              rig.warehouse(
                  "SELECT LENGTH(BIG), _FIRN_OVERFLOW:D::VARCHAR FROM THINGS ORDER BY ID"))
          .containsExactly("9000|null", "null|infinity");

      try (KafkaConsumer<byte[], byte[]> reader = rig.buffer().cluster().reader()) {
        reader.assign(List.of(new TopicPartition(rig.captured("things").topic(), 0)));
        GenericRecord first =
            (GenericRecord) registry.decode(reader.poll(Rig.PATIENCE).iterator().next().value());
        assertThat(first.get("op")).hasToString("r");
        assertThat(first.get("after").toString())
            .contains("\"id\": 1", "\"a_b_2\": \"雪\"", "\"d\": 19782", "\"ts\": -1");
      }
    }
  }
}
