package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Section;
import dev.firn.change.Erasure;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HiddenColumnEraserTest {
  private final StepFixture fixture = new StepFixture("table.all.mode=log");
  private final HiddenColumnEraser eraser =
      new HiddenColumnEraser(
          fixture, fixture.board, fixture.lanes.first(), fixture.store, fixture.destinations);

  @Test
  void aResumeOfTheHoldThatNamedTheColumnsConsentsWhateverItsWords() {
    TableState table = hideEmail();
    resumeFrom(Hold.forConsent(Hold.Kind.ERASURE_CONSENT, table, List.of("email"), "Reworded."));

    assertThatCode(() -> begin(table)).doesNotThrowAnyException();
  }

  @Test
  void aResumeOfAHoldForOtherColumnsDoesNotConsent() {
    TableState table = hideEmail();
    resumeFrom(Hold.forConsent(Hold.Kind.ERASURE_CONSENT, table, List.of("phone"), "Phone."));

    assertThatThrownBy(() -> begin(table)).hasMessageContaining("still has values of email");
  }

  @Test
  void aResumeOfAnotherKindOfHoldDoesNotConsentEvenWithTheSameWords() {
    TableState table = hideEmail();
    resumeFrom(Hold.gap(table, catchThrowable(() -> begin(table)).getMessage()));

    assertThatThrownBy(() -> begin(table)).hasMessageContaining("still has values of email");
  }

  private TableState hideEmail() {
    var unused = fixture.table("people", 1);
    TableSchema first = fixture.schemas.get(0);
    fixture.schemas.add(
        new TableSchema(
            first.table(),
            first.version() + 10,
            first.lineage(),
            first.columns(),
            first.key(),
            first.primaryKey(),
            new Erasure(Set.of(2), Set.of("email"), true)));
    return fixture.table("people", 1);
  }

  private void resumeFrom(Hold hold) {
    fixture.mirror.publish(fixture.round(hold.table()).holding(List.of(hold)), fixture.now);
    fixture.board.post(
        Section.RESUMES, hold.table().table().key(), new Order("a test", fixture.now));
  }

  private void begin(TableState table) throws SQLException {
    eraser.begin(fixture.round(table), table, StepFixture.EPOCH + 2);
  }
}
