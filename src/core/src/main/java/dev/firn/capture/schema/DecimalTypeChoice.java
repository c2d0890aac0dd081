package dev.firn.capture.schema;

import dev.firn.change.Column;
import dev.firn.change.ValueType;
import dev.firn.source.SourceColumn;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Chooses between a decimal's or a vector's default type and the one that its column has, which may
 * be from a setting that has gone or from a release that made such columns text.
 *
 * @param rewritten whether the source may have changed the column's values
 * @param replacesText whether the user has asked for numbers in place of text
 */
record DecimalTypeChoice(boolean rewritten, boolean replacesText) {

  private static final Pattern DECIMAL = Pattern.compile("(numeric|decimal)(\\(.*)?");

  ValueType typeOf(@Nullable Column former, SourceColumn now) {
    if (!now.type().defaulted()) {
      return now.type();
    }
    ValueType fresh = replacesText ? now.type().requested() : now.type();
    if (former == null || former.type().natural() != null) {
      return fresh;
    }
    boolean same = former.sourceType().equals(now.sourceType());
    // A domain has a name of its own, but text never becomes a number without a rewrite.
    boolean heldDecimals = same || !rewritten || DECIMAL.matcher(former.sourceType()).matches();
    boolean keeps =
        former.type().kind() == ValueType.Kind.TEXT
            ? heldDecimals && !replacesText
            : same && !former.type().widensTo(fresh);
    return keeps ? former.type() : fresh;
  }
}
