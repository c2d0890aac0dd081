package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.change.Checkpoint;
import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Copies of {@code routes/apply.yaml} that a user has edited. */
class EditedRouteIT {
  private static final String NOTE = "{bean: {ref: notes, method: 'add(${body})'}}";

  @Test
  void aUsersStepSeesTheRoundAndMayReplaceTheBody() throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      String describe =
          "{setBody: {simple: '${body.tables} to ${body.checkpoint.seq}, held ${body.holds.keySet}'}}";
      edit(
          fixture,
          "mergeWithWatermarks",
          step -> "{pipeline: {steps: [%s, %s, %s]}}".formatted(describe, NOTE, step));
      fixture.table("people", List.of(1, "Ada"));
      FakeTable pets = fixture.table("pets", List.of(1, "Rex"));
      fixture.controlTopic.post(
          ControlEntry.PAUSED_TABLES, pets.id.key(), new IssuedCommand("a test", fixture.now()));

      Checkpoint checkpoint = fixture.capture.urge();
      fixture.await(checkpoint);

      assertThat(fixture.process.notes)
          .containsExactly(
              "[shop.public.people] to %s, held [shop.public.pets]".formatted(checkpoint.seq()));
      assertThat(fixture.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      planTables          | {log: nothing}                        | TablesPlanned
      alterTables         | {log: nothing}                        | TablesAltered
      mergeWithWatermarks | {log: nothing}                        | ChangesMerged
      postProgress        | {log: nothing}                        | ended a merge early
      mergeWithWatermarks | {stop: {}}                            | ended a merge early
      mergeWithWatermarks | {multicast: {steps: [STEP, STEP], stopOnException: true}} | repeated a step
      """)
  void aRouteThatSkipsOrRepeatsAStepReportsNoProgressAndSaysSo(
      String method, String replacement, String problem) throws SQLException {
    try (ApplyFixture fixture = new ApplyFixture()) {
      edit(fixture, method, step -> replacement.replace("STEP", step));
      fixture.table("people", List.of(1, "Ada"));
      Checkpoint checkpoint = fixture.capture.urge();

      fixture.tick();
      fixture.tick();

      assertThat(fixture.hasReached(checkpoint)).isFalse();
      assertThat(fixture.process.stage.problem()).contains(problem);
    }
  }

  /** Replaces one of Firn's steps. Both are YAML in flow style. */
  private static void edit(ApplyFixture fixture, String method, UnaryOperator<String> replacement) {
    String step =
        replacement.apply("{bean: {ref: 'apply-{{source}}', method: %s}}".formatted(method));
    fixture.process.close();
    fixture.process =
        new ApplyProcess(
            fixture,
            fixture.settings(),
            route ->
                route.replaceFirst(
                    "bean:\\s+ref: \\S+\\s+method: " + method, Matcher.quoteReplacement(step)));
  }
}
