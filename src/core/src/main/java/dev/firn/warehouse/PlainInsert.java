package dev.firn.warehouse;

import dev.firn.config.Mode;
import java.util.List;
import java.util.Map;

/**
 * The INSERT of changes that are one new row each. It reads the log once and sorts nothing, which
 * is what makes a first load cheap.
 */
final class PlainInsert {
  private PlainInsert() {}

  /** A record that has landed again since it was counted would be a second row; hence the count. */
  static Dml of(ChangeLog log, Changes changes, Span span, long rows) {
    Layout layout = changes.layout();
    Map<String, String> values = changes.newRow();
    if (layout.mode() == Mode.SOFT_DELETE) {
      values.put(OwnColumn.DELETED.sql(), "FALSE");
    } else if (layout.mode() == Mode.HISTORY) {
      values.put(OwnColumn.VALID_FROM.sql(), "s.CHANGED_AT");
      values.put(OwnColumn.CURRENT.sql(), "TRUE");
    }
    boolean overflows = span.overflows() + span.approximations() > 0;
    if (!overflows) {
      values.remove(OwnColumn.OVERFLOW.sql());
    }
    String source =
        "SELECT SEQ, OP, CHANGED_AT, %s\nFROM %s AND OP IN ('c', 'r')"
            .formatted(Sql.list(changes.written(), slot -> typed(slot, overflows)), span.in(log));
    return new Dml(
        new Merge(layout.target(), source, "", List.of(), "TRUE", values).asInsert(), rows);
  }

  private static String typed(Slot slot, boolean overflows) {
    String cell = slot.cell("DATA");
    return overflows
        ? "%1$s AS V%3$s, %2$s AS X%3$s"
            .formatted(Types.value(slot.type(), cell), Types.overflow(cell), slot.id())
        : "%s AS V%s".formatted(Types.fittingValue(slot.type(), cell), slot.id());
  }
}
