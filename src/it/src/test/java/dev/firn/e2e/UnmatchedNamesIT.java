package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A misspelt rule or route must not let through what it was to hide. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class UnmatchedNamesIT {
  private static final String MASK =
      """
      - from:
          uri: "%s"
          steps:
            - kamelet: {name: firn-mask-action, parameters: {columns: %s}}
      """;

  @TempDir Path dir;

  @Test
  void aNameThatHasNeverMatchedStopsTheStart() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE payment_methods (id int PRIMARY KEY, card text)",
          "INSERT INTO payment_methods VALUES (1, 'CANARY')",
          "CREATE TABLE people (id int PRIMARY KEY, ssn text)");
      rig.set("table.cards.match", "src.public.people, *.payment_method");
      assertRefused(
          rig,
          "table.cards.match has the pattern *.payment_method",
          "The nearest is src.public.payment_methods.",
          "table.cards.optional = true");
      assertThat(rig.firn("doctor", "--no-trial").out())
          .contains("FAULT    table.cards.match has the pattern");

      rig.set("table.cards.match", "src.public.*").set("table.cards.exclude-columns", "ssn, crad");
      assertRefused(
          rig, "table.cards.exclude-columns names the column crad", "The nearest is card.");

      rig.set("table.cards.exclude-columns", "ssn");
      route(rig, "before-kafka:*.public.payment_method", "card");
      assertRefused(
          rig,
          "The nearest is src.public.payment_methods.",
          "before-kafka:*.public.payment_method?optional=true");
      assertThat(rig.buffer().state().checkpoint()).isEmpty();

      route(rig, "before-kafka:src.public.later?optional=true", "pin");
      rig.rule("later", "optional", "true", "exclude-columns", "secret").load();
      rig.source.execute(
          "CREATE TABLE later (id int PRIMARY KEY, pin text)",
          "INSERT INTO later VALUES (1, 'CANARY')",
          "DROP TABLE people");
      rig.assertExact("later");
      assertThat(rig.warehouse("SELECT PIN FROM LATER")).containsExactly("***");

      rig.stop();
      rig.rule("people", "mode", "replica").start();
      rig.source.execute("INSERT INTO later VALUES (2, 'CANARY')");
      rig.awaitWarehouse("SELECT COUNT(*) FROM LATER", "2");
      assertThat(rig.firn("doctor", "--no-trial").out()).doesNotContain("never matched", "has had");
    }
  }

  @Test
  void aLaterTableWaitsUntilSomeTableHasTheColumn() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      route(rig, "before-kafka:src.*", "ssn");
      rig.start();
      Rig.eventually(() -> assertThat(rig.buffer().state().checkpoint()).isPresent());
      rig.source.execute("CREATE TABLE firms (id int PRIMARY KEY, sn text)");
      Rig.eventually(
          () ->
              assertThat(rig.captured("firms").note())
                  .contains("names the column ssn", "The nearest is sn."));
      assertThat(rig.captured("firms").phase()).isEqualTo(CapturePhase.HELD);

      rig.source.execute("CREATE TABLE people (id int PRIMARY KEY, ssn text)");
      Rig.eventually(
          () -> assertThat(rig.captured("firms").phase()).isEqualTo(CapturePhase.STREAMING));
    }
  }

  @Test
  void aLoaderWithRoutesOfItsOwnLandsNothingUnderAMisspeltPattern() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE people (id int PRIMARY KEY, ssn text)",
          "INSERT INTO people VALUES (1, 'CANARY')");
      rig.start(PipelineStage.CAPTURE);
      String hide =
          "- from: {uri: 'before-snowflake:src.public.poeple', steps: [{setBody: {jq: '.ssn = null'}}]}";
      rig.routes(Files.writeString(dir.resolve("hide.yaml"), hide)).start(PipelineStage.LOAD);

      Rig.eventually(
          () ->
              assertThat(rig.problem(PipelineStage.LOAD))
                  .contains("src.public.poeple", "The nearest is src.public.people."));
      assertThat(rig.buffer().controlTopic().read(ControlEntry.LANDED)).isEmpty();
    }
  }

  private void route(Rig rig, String from, String column) throws IOException {
    rig.routes(Files.writeString(dir.resolve("mask.yaml"), MASK.formatted(from, column)));
  }

  private void assertRefused(Rig rig, String... words) {
    Rig.Ended run =
        Files.exists(dir.resolve("mask.yaml"))
            ? rig.firn("run", "--only", "capture", "--routes", dir.toString())
            : rig.firn("run", "--only", "capture");
    assertThat(run.code()).isEqualTo(2);
    assertThat(run.err()).contains(words);
  }
}
