package dev.firn.apply.plan;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.firn.apply.ApplyStepFixture;
import dev.firn.apply.round.TableHold;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HiddenColumnEraserTest {
  private final ApplyStepFixture fixture = new ApplyStepFixture("table.all.mode=log");
  private final HiddenColumnEraser eraser =
      new HiddenColumnEraser(
          fixture,
          fixture.controlTopic,
          fixture.sessions.primary(),
          fixture.store,
          fixture.resolver);

  @Test
  void aResumeOfTheHoldThatNamedTheColumnsConsentsWhateverItsWords() {
    TableState table = hideEmail();
    resumeFrom(
        TableHold.forConsent(TableHold.Kind.ERASURE_CONSENT, table, List.of("email"), "Reworded."));

    assertThatCode(() -> begin(table)).doesNotThrowAnyException();
  }

  @Test
  void aResumeOfAHoldForOtherColumnsDoesNotConsent() {
    TableState table = hideEmail();
    resumeFrom(
        TableHold.forConsent(TableHold.Kind.ERASURE_CONSENT, table, List.of("phone"), "Phone."));

    assertThatThrownBy(() -> begin(table)).hasMessageContaining("still has values of email");
  }

  @Test
  void aResumeOfAnotherKindOfHoldDoesNotConsentEvenWithTheSameWords() {
    TableState table = hideEmail();
    resumeFrom(TableHold.gap(table, catchThrowable(() -> begin(table)).getMessage()));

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
            new ColumnErasure(Set.of(2), Set.of("email"), true)));
    return fixture.table("people", 1);
  }

  private void resumeFrom(TableHold hold) {
    fixture.appliedState.publish(fixture.round(hold.table()).holding(List.of(hold)), fixture.now);
    fixture.controlTopic.post(
        ControlEntry.RESUMES, hold.table().table().key(), new IssuedCommand("a test", fixture.now));
  }

  private void begin(TableState table) throws SQLException {
    eraser.begin(fixture.round(table), table, ApplyStepFixture.EPOCH + 2);
  }
}
