package dev.firn.warehouse.kind;

import dev.firn.change.Digests;
import dev.firn.warehouse.layout.TableLayout;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A target that is a query of its change log. Firn knows its own by their comments. */
interface DerivedTarget {
  TableLayout layout();

  long epoch();

  String query();

  /** How the comment of this table's target begins, whatever its epoch and query. */
  String commentPrefix();

  /** Differs whenever the target must be made again. */
  default String comment() {
    return commentPrefix() + epoch() + ", query " + Digests.hex(query()).substring(0, 16);
  }

  default boolean mayReplace(String comment) {
    return comment.startsWith(commentPrefix());
  }

  /** Of a comment that Firn {@link #mayReplace}. Release 0.1.0 ended a view's with the epoch. */
  default long epochOf(String comment) {
    Matcher digits =
        Pattern.compile("\\d{1,19}").matcher(comment.substring(commentPrefix().length()));
    return digits.lookingAt() ? Long.parseUnsignedLong(digits.group()) : 0;
  }
}
