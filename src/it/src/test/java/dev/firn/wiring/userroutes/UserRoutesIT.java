package dev.firn.wiring.userroutes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UserRoutesIT {
  private static final String WRITES =
      """
      - route:
          id: greet
          from:
            uri: "timer:once?repeatCount=1&delay=0"
            steps:
              - setBody:
                  constant: "{{app.greeting}}"
              - to: kamelet:%s
              - to: "file:{{app.folder}}?fileName=out.txt"
      """;
  private static final String KAMELET =
      """
      apiVersion: camel.apache.org/v1
      kind: Kamelet
      metadata:
        name: %s
      spec:
        definition:
          title: Shout
        template:
          from:
            uri: kamelet:source
            steps:
              - setBody:
                  simple: "${body}!"
      """;

  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(strings = {"shout-action", "firn-snowflake-sink"})
  void routesRunWithoutASourceAndKameletsReplaceBuiltInOnes(String kamelet) throws IOException {
    write(
        "my routes.v2/greet.v1.YML", "\uFEFF" + WRITES.formatted(kamelet).replace("\n", "  \r\n"));
    write("my routes.v2/.greet.yaml", "an editor's copy");
    write("kamelets/" + kamelet + ".kamelet.yaml", KAMELET.formatted(kamelet));
    Path settings = write("firn.properties", "app.greeting = héllo\napp.folder = " + dir);
    UserRoutes routes =
        UserRoutes.read(List.of(dir.resolve("my routes.v2")), List.of(dir.resolve("kamelets")));

    try (Pipeline pipeline =
            new Pipeline(
                Settings.load(List.of(settings), Map.of(), routes.placeholders()), routes);
        PipelineRunner runner =
            PipelineRunner.start(pipeline, EnumSet.allOf(PipelineStage.class))) {
      Rig.eventually(
          () -> assertThat(Files.readString(dir.resolve("out.txt"))).isEqualTo("héllo!"));
      assertThat(runner.refusal()).isNotDone();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "- too: log:a|too",
        "- to: [log:a|expected",
        "- to: lgo:a|lgo",
        "- to: log:a?shwoAll=true|shwoAll",
        "- to: kamelet:no-such-action|There is no kamelet no-such-action",
        "- to: 'log:{{app.unset}}'|app.unset",
        "- process: {ref: nobody}|nobody",
        "- setBody: {simple: '${heder.FirnOp}'}|heder",
        "- setBody: {smple: x}|smple"
      })
  void aMistakeIsNamedWithItsFileAndLine(String bad, String word) throws IOException {
    String route =
        """
        - route:
            from:
              uri: direct:start
              steps:
                - to: log:first
                - filter:
                    simple: "${header.FirnOp} == 'd'"
                    steps:
                      - to: log:a
        """;
    Path file = write("routes/mine.yaml", route.replace("- to: log:a", bad).stripTrailing());

    Rig.Ended run = run("", "--routes", file.getParent().toString());

    assertThat(run.code()).as(run.err()).isEqualTo(2);
    assertThat(run.err()).contains(file + " line 9: ", word).doesNotContain("\tat ");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "kamelet: {name: firn-masc-action, parameters: {columns: b, keepLast: 4}}|no kamelet firn-masc-action",
        "kamelet: {name: firn-mask-action, parameters: {with: xxx, keepLast: 4}}|needs the parameter columns",
        "to: 'kamelet:firn-mask-action?with=xxx&keepLast=4'|needs the parameter columns"
      })
  void aWrongCallOfAKameletIsToldFromTheRightOnes(String bad, String words) throws IOException {
    String mask = "kamelet: {name: firn-mask-action, parameters: {columns: a}}";
    write(
        "kamelets/hide-action.kamelet.yaml",
        KAMELET.formatted("hide-action") + "        - " + mask);
    String route =
        """
        - route:
            from:
              uri: direct:start
              steps:
                - kamelet: {name: hide-action}
                - %s
                - %s
        """;
    Path file = write("routes/mine.yaml", route.formatted(mask, bad));

    Rig.Ended run =
        run(
            "",
            "--routes",
            file.getParent().toString(),
            "--kamelets",
            dir.resolve("kamelets").toString());

    assertThat(run.code()).as(run.err()).isEqualTo(2);
    assertThat(run.err()).contains(file + " line 7: ", words);
  }

  @Test
  void aCopyThatNamesAnUnknownClassIsRefusedWithTheFix() throws IOException {
    String gone = "dev.firn.NoSuchException";
    String route = Files.readString(Path.of("routes/ingest.yaml"));
    Path file = write("routes/ingest.yaml", route.replace("java.lang.Throwable", gone));

    Rig.Ended run =
        run(
            "ingest.clicks.topic = clicks\ndata.dir = " + dir.resolve("data"),
            "--routes",
            file.toString());

    assertThat(run.code()).as(run.err()).isEqualTo(2);
    assertThat(run.err()).contains(file + " line ", "There is no class " + gone, "upgrade steps");
  }

  @Test
  void twoFilesCannotUseOneId() throws IOException {
    String route = "- route: {id: same, from: {uri: 'direct:%s', steps: [to: 'log:a']}}";
    write("routes/a.yaml", route.formatted("a"));
    write("routes/b.yaml", route.formatted("b"));

    assertThat(run("", "--routes", dir.resolve("routes").toString()).err())
        .contains("a.yaml and ", "b.yaml both use the id same");
  }

  @Test
  void aFolderThatIsMissingOrEmptyIsRefused() throws IOException {
    assertThat(run("", "--routes", dir.resolve("none").toString()).err())
        .contains("does not exist");
    assertThat(run("", "--kamelets", dir.toString()).err()).contains("has no .yaml file");
  }

  @Test
  void onlyRunKnowsWhichSettingsTheRoutesNeed() throws IOException {
    assertThat(run("app.greeting = hello").err()).contains("app.greeting", "is not a setting");

    Path settings = write("other.properties", "app.greeting = hello");
    assertThat(Rig.command("sql", "--config", settings.toString(), "SELECT 1").err())
        .contains("snowflake.url is missing");
    write("other.properties", "snowflak.url = x");
    assertThat(Rig.command("sql", "--config", settings.toString(), "SELECT 1").err())
        .contains("Did you mean snowflake.url?");
  }

  private Rig.Ended run(String settings, String... arguments) throws IOException {
    List<String> line =
        new ArrayList<>(
            List.of(
                "run",
                "--config",
                write("firn.properties", "http.port = 0\n" + settings).toString()));
    line.addAll(List.of(arguments));
    return org.junit.jupiter.api.Assertions.assertTimeoutPreemptively(
        Rig.PATIENCE, () -> Rig.command(line.toArray(String[]::new)));
  }

  private Path write(String name, String text) throws IOException {
    Path file = dir.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }
}
