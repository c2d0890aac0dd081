package dev.firn.wiring.userroutes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.properties.SettingsException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.apache.camel.main.Main;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Users' copies of the built-in routes, which are checked before anything starts. */
class RequiredStepsTest {
  private static final String STEP =
      "(?m)- (bean:\\s+ref: \\S+\\s+method: %1$s|process:\\s+ref: \"?%1$s\\S*)$";

  @TempDir Path dir;

  static Stream<String> routeFiles() {
    return Stream.of(
        "apply",
        "capture-kafka",
        "capture-mysql",
        "capture-postgres",
        "ingest",
        "load",
        "report",
        "topic",
        "verify");
  }

  @ParameterizedTest
  @MethodSource("routeFiles")
  void aCopyOfTodaysRouteOrOfTheFirstReleasesIsAccepted(String name) throws IOException {
    load(builtIn(name));
    load(resource("/routes-0.1.0/" + name + ".yaml"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "buffer.format.UnreadableException",
        "feed.ChangeMessages",
        "feed.InOrder",
        "ops.ingest.Rejection",
        "snowflake.SnowflakeConfiguration",
        "transform.ActionStep",
        "wiring.DeclaredSource"
      })
  void aClassThatTheFirstReleasesYamlNamesKeepsItsName(String name) throws ClassNotFoundException {
    assertThat(Class.forName("dev.firn." + name)).isPublic();
  }

  @ParameterizedTest
  @CsvSource({
    "apply, planTables",
    "apply, alterTables",
    "apply, mergeWithWatermarks",
    "apply, postProgress",
    "apply, startOver",
    "capture-kafka, completeRows",
    "capture-mysql, beforeKafka",
    "capture-postgres, commitToKafka",
    "ingest, validate",
    "load, beforeSnowflake",
    "load, deletion",
    "load, sendDeadLetters",
    "report, report",
    "topic, makeRows",
    "verify, verify"
  })
  void aMissingStepIsNamedWithItsFile(String name, String step) throws IOException {
    assertRefused(
        builtIn(name).replaceFirst(STEP.formatted(step), "- log: nothing"),
        "The copy of the route %s lacks the step %s.".formatted(name, step),
        "routes/" + name + ".yaml,");
  }

  @ParameterizedTest
  @CsvSource({
    "apply, alterTables, mergeWithWatermarks, has the step updateLogViews before alterTables",
    "capture-postgres, completeRows, beforeKafka, has the step beforeKafka before completeRows",
    "load, truncation, mapTypes, has the step mapTypes before truncation",
    "load, decodeChange, wholeRow, has the step beforeSnowflake before decodeChange"
  })
  void stepsThatChangedPlacesAreNamed(String name, String one, String other, String words)
      throws IOException {
    assertRefused(swap(builtIn(name), one, other), words);
  }

  @Test
  void theBranchesOfAChoiceMayChangePlaces() throws IOException {
    load(swap(builtIn("load"), "wholeRow", "truncation"));
  }

  @Test
  void aMissingSendIsNamedThoughAnotherIsLeft() throws IOException {
    assertRefused(
        builtIn("load").replaceFirst("to: \"snowflake:.*", "log: nothing"),
        "lacks the step to snowflake");
  }

  @Test
  void aStepMustStayInsideItsFilter() {
    assertRefused(
        """
        - route:
            id: verify-shop
            from:
              uri: timer:verify
              steps:
                - filter: {method: {ref: verify-shop, method: isDue}, steps: [log: due]}
                - bean: {ref: verify-shop, method: verify}
        """,
        "has the step verify outside the filter isDue");
  }

  @Test
  void aCopyMayGainStepsAndHandSomeToADirectRoute() throws IOException {
    String copy =
        """
        - from:
            uri: capture:topics:shop
            steps:
              - log: before
              - doTry: {steps: [process: {ref: completeRows}], doFinally: {steps: [log: done]}}
              - to: direct:rest
        - from:
            uri: direct:rest
            steps:
              - process: {ref: beforeKafka}
              - process: {ref: commitToKafka}
        """;
    load(copy);
    assertRefused(
        copy.replace("ref: commitToKafka", "ref: commitToKafka, disabled: true"),
        "lacks the step commitToKafka");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "to: 'bean:apply-{{source}}?method=alterTables'",
        "to: {uri: 'bean://apply-shop', parameters: {scope: Singleton, method: alterTables}}",
        "toD: 'bean:apply-{{source}}?method=alterTables'",
        "bean: {ref: 'apply-{{source}}', method: 'alterTables(${exchange})'}",
        "setBody: {method: {ref: 'apply-{{source}}', method: alterTables}}",
        "step: {id: ddl, steps: [bean: {ref: apply-shop, method: alterTables}]}",
        "doTry: {steps: [log: ddl], doFinally: {steps: [to: 'direct:ddl-shop']}}",
        "to: 'direct://ddl-{{source}}?block=false'",
        "enrich: {constant: 'direct:ddl-shop'}",
        "to: 'kamelet:ddl?source={{source}}'",
        "kamelet: {name: ddl/one, parameters: {source: shop}}"
      })
  void aStepMayBeSpelledAnotherWayOrMoved(String step) throws IOException {
    load(applyWith(step));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bean: {ref: mine, method: alterTables}",
        "log: 'bean:apply-shop?method=alterTables'",
        "process: {ref: '{{local}}'}",
        "to: 'direct:nowhere'",
        "wireTap: {uri: 'direct:ddl-shop'}",
        "choice: {when: [{constant: 'true', disabled: true, steps: [to: 'direct:ddl-shop']}]}"
      })
  void whatOnlyResemblesAStepDoesNotCount(String step) {
    assertThatThrownBy(() -> load(applyWith(step)))
        .hasMessageContaining("lacks the step alterTables");
  }

  /** With another step in place of alterTables, and two routes that have that one. */
  private static String applyWith(String step) throws IOException {
    return builtIn("apply")
            .replaceFirst(STEP.formatted("alterTables"), Matcher.quoteReplacement("- " + step))
        + """
        - from:
            uri: direct:ddl-shop
            steps:
              - bean: {ref: apply-shop, method: alterTables}
              - filter: {simple: "${header.again}", steps: [to: "direct:ddl-shop"]}
        - routeTemplate:
            id: ddl
            parameters: [name: source]
            from:
              uri: kamelet:source
              steps:
                - bean: {ref: "apply-{{source}}", method: alterTables}
        """;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "filter: {simple: '${bean:verify-shop.isDue} == true', steps: [%s]}",
        "filter: {expression: {method: {ref: verify-shop, method: isDue}}, steps: [%s]}",
        "choice: {when: [{method: {ref: verify-shop, method: isDue}, steps: [%s]}]}"
      })
  void aFilterMayBeSpelledAnotherWay(String filter) throws IOException {
    load(
        "- route: {id: verify-shop, from: {uri: 'timer:verify', steps: [%s]}}"
            .formatted(filter.formatted("bean: {ref: verify-shop, method: verify}")));
  }

  @Test
  void oneDirectRouteMayServeTwoStepsAndAProcessorMayBeCalledAsABean() throws IOException {
    load(
        builtIn("load")
                .replaceAll("to: \"snowflake:.*", "to: direct:send")
                .replaceFirst(STEP.formatted("mapTypes"), "- to: bean:mapTypes")
                .replace("ref: deletion", "ref: '#bean:deletion'")
            + "- from: {uri: 'direct:send', steps: [to: 'snowflake://DB?flushInterval=1s']}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"firn-mysql-source", "firn-postgresql-source"})
  void aCopyOfASourceKameletIsAccepted(String name) throws IOException {
    String file = name + ".kamelet.yaml";
    load(Files.writeString(dir.resolve(file), resource("/kamelets/" + file)));
  }

  @Test
  void aCopyReplacesTheBuiltInRouteOnlyOnceItIsEdited() throws IOException {
    Files.writeString(dir.resolve("load.yaml"), builtIn("load"));
    assertThat(UserRoutes.read(List.of(dir), List.of()).hasRoutes()).isFalse();
    Files.writeString(dir.resolve("load.yaml"), builtIn("load").replace("8388608", "1048576"));
    assertThat(UserRoutes.read(List.of(dir), List.of()).hasRoutes()).isTrue();
  }

  @Test
  void aRouteThatReplacesNothingIsFree() throws IOException {
    load("- route: {id: verify-crm, from: {uri: 'timer:mine', steps: [log: mine]}}");
  }

  private void assertRefused(String yaml, String... words) {
    assertThatThrownBy(() -> load(yaml))
        .isInstanceOf(SettingsException.class)
        .hasMessageStartingWith(dir.resolve("copy.yaml") + ": ")
        .hasMessageContainingAll(words);
  }

  private void load(String yaml) throws IOException {
    load(Files.writeString(dir.resolve("copy.yaml"), yaml));
  }

  private static void load(Path file) {
    UserRoutes routes = UserRoutes.read(List.of(file), List.of());
    Main camel = new Main();
    // As a variable SOURCE would: a template's parameter wins over it.
    camel.addOverrideProperty("source", "/usr/src");
    camel
        .configure()
        .withSourceLocationEnabled(true)
        .withRoutesIncludePattern("classpath:routes/*.yaml");
    try {
      camel.init();
      routes.loadInto(camel.getCamelContext(), Map.of("verify-shop", "verify"));
    } finally {
      camel.stop();
    }
  }

  private static String swap(String yaml, String one, String other) {
    return StringUtils.replaceEach(
        yaml, new String[] {": " + one, ": " + other}, new String[] {": " + other, ": " + one});
  }

  private static String builtIn(String name) throws IOException {
    return resource("/routes/" + name + ".yaml");
  }

  private static String resource(String name) throws IOException {
    return IOUtils.resourceToString(name, StandardCharsets.UTF_8);
  }
}
