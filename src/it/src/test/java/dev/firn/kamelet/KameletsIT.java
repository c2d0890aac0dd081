package dev.firn.kamelet;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The source and sink kamelets, in routes as users write them. */
class KameletsIT {
  private static final String ROUTES =
      """
      - route:
          from:
            uri: kamelet:firn-ENGINE-source
            parameters:
              name: direct
              url: "{{app.url}}"
              password: "{{app.password}}"
              tables: "{{app.tables}}"
            steps:
              - kamelet:
                  name: firn-filter-action
                  parameters: {language: jq, condition: '.v != "out"'}
              - to: "kamelet:firn-rename-action?column=id&to=no"
              - to: "kamelet:firn-kafka-sink?topic={{name}}-relay"
      - route:
          from:
            uri: "kamelet:firn-kafka-source?topic={{name}}-relay&group=lines"
            steps:
              - setBody:
                  simple: "${header.FirnOp} ${header.FirnTable} ${header.FirnKey} ${body[v]};"
              - to: "file:{{app.folder}}?fileName=tried.txt&fileExist=Append"
              - to: "file:{{app.folder}}/out?fileName=out.txt&fileExist=Append&autoCreate=false"
      """;

  @TempDir Path dir;

  @ParameterizedTest
  @CsvSource({"POSTGRES,postgresql", "MYSQL,mysql"})
  void changesPassThroughKafkaToAnEndpointThatIsAwayAtFirst(LocalEngine engine, String kamelet)
      throws IOException {
    Path folder = dir.resolve("out");
    Files.writeString(dir.resolve("relay.yaml"), ROUTES.replace("ENGINE", kamelet));
    try (Rig rig = new Rig(engine).routes(dir)) {
      Map<String, String> source = rig.source.settings();
      rig.set("app.url", source.get("source.src.url"))
          .set("app.password", source.getOrDefault("source.src.password", ""))
          .set("app.tables", "*.a+b&c%, *.t")
          .set("app.folder", dir.toString());
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v varchar(9))", "INSERT INTO t VALUES (1, 'old')");
      rig.start(PipelineStage.CAPTURE);
      Rig.eventually(
          () -> assertThat(Files.readString(dir.resolve("tried.txt"))).contains("old;r t"));
      assertThat(rig.isHealthy()).as("the folder is missing").isFalse();

      Files.createDirectories(folder);
      Path out = folder.resolve("out.txt");
      Rig.eventually(() -> assertThat(out).hasContent("r t {\"no\":1} old;"));
      rig.stop();
      rig.source.execute(
          "UPDATE t SET v = 'né'",
          "INSERT INTO t VALUES (2, 'two'), (3, 'out')",
          "UPDATE t SET v = 'out' WHERE id = 2");
      rig.start(PipelineStage.CAPTURE);

      Rig.eventually(
          () ->
              assertThat(Files.readString(out))
                  .isEqualTo(
                      "r t {\"no\":1} old;u t {\"no\":1} né;c t {\"no\":2} two;d t {\"no\":2} ;"));
    }
  }
}
