package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Section;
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
    try (Rig rig = new Rig()) {
      String describe =
          "{setBody: {simple: '${body.tables} to ${body.checkpoint.seq}, held ${body.holds.keySet}'}}";
      edit(
          rig,
          "mergeWithWatermarks",
          step -> "{pipeline: {steps: [%s, %s, %s]}}".formatted(describe, NOTE, step));
      rig.table("people", List.of(1, "Ada"));
      FakeTable pets = rig.table("pets", List.of(1, "Rex"));
      rig.board.post(Section.PAUSED_TABLES, pets.id.key(), new Order("a test", rig.now()));

      Checkpoint checkpoint = rig.capture.urge();
      rig.await(checkpoint);

      assertThat(rig.applier.notes)
          .containsExactly(
              "[shop.public.people] to %s, held [shop.public.pets]".formatted(checkpoint.seq()));
      assertThat(rig.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");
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
      postProgress        | {log: nothing}                        | ended a round early
      mergeWithWatermarks | {stop: {}}                            | ended a round early
      mergeWithWatermarks | {multicast: {steps: [STEP, STEP], stopOnException: true}} | repeated a step
      """)
  void aRouteThatSkipsOrRepeatsAStepReportsNoProgressAndSaysSo(
      String method, String replacement, String problem) throws SQLException {
    try (Rig rig = new Rig()) {
      edit(rig, method, step -> replacement.replace("STEP", step));
      rig.table("people", List.of(1, "Ada"));
      Checkpoint checkpoint = rig.capture.urge();

      rig.tick();
      rig.tick();

      assertThat(rig.hasReached(checkpoint)).isFalse();
      assertThat(rig.applier.stage.problem()).contains(problem);
    }
  }

  /** Replaces one of Firn's steps. Both are YAML in flow style. */
  private static void edit(Rig rig, String method, UnaryOperator<String> replacement) {
    String step =
        replacement.apply("{bean: {ref: 'apply-{{source}}', method: %s}}".formatted(method));
    rig.applier.close();
    rig.applier =
        new Applier(
            rig,
            rig.settings(),
            route ->
                route.replaceFirst(
                    "bean:\\s+ref: \\S+\\s+method: " + method, Matcher.quoteReplacement(step)));
  }
}
