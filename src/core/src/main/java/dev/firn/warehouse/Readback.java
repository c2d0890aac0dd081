package dev.firn.warehouse;

import java.util.StringJoiner;

/**
 * Conditions on the real rows of a transaction. They catch a policy that acts only on some rows or
 * values, and so lets the made-up row of a {@link PolicyProbe} through.
 */
public final class Readback {
  private Readback() {}

  /** The log still shows every record that was counted. */
  public static Dml ofLog(ChangeLog log, Span span) {
    return Dml.requiring(
        "(SELECT COUNT(DISTINCT l.SEQ) FROM %s l WHERE %s) = %s"
            .formatted(log.sqlName(), within(span), span.records()));
  }

  /** Each row that the range has written shows the values of its record. */
  public static Dml ofTable(ChangeLog log, Layout layout, Span span) {
    StringJoiner differs = new StringJoiner(" OR ", "(", ")");
    for (Slot slot : layout.slots().stream().filter(Slot::live).toList()) {
      String cell = slot.cell("l.DATA");
      differs.add(
          "(%s IS NOT NULL AND NOT EQUAL_NULL(t.%s, %s))"
              .formatted(cell, slot.sql(), Types.value(slot.type(), cell)));
    }
    return Dml.requiring(
        "(SELECT COUNT(*) FROM %s t JOIN %s l ON t._FIRN_SEQ = l.SEQ WHERE %s AND l.OP IN ('c', 'u', 'r') AND %s) = 0"
            .formatted(
                layout.target().sql(),
                log.sqlName(),
                within(span),
                layout.own("t.", differs.toString())));
  }

  private static String within(Span span) {
    return "l.SEQ > %s AND l.SEQ <= %s".formatted(span.after(), span.through());
  }
}
