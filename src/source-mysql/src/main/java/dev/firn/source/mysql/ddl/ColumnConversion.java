package dev.firn.source.mysql.ddl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.firn.change.ValueType;
import dev.firn.source.ColumnChanges;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlDataType.Family;
import java.util.Collections;
import java.util.Set;

/** What a statement that redefines a column does to its values. */
record ColumnConversion(MySqlColumn from, MySqlColumn to, StatementSettings settings) {
  /** By an integer's bytes, the digits of its largest signed and unsigned value. */
  private static final int[] SIGNED_DIGITS = {0, 3, 5, 7, 10, 0, 0, 0, 19};

  private static final int[] UNSIGNED_DIGITS = {0, 3, 5, 8, 10, 0, 0, 0, 20};

  /** Each of their byte sequences is a character that utf8mb4 has. */
  private static final Set<String> WITHIN_UTF8MB4 = Set.of("utf8mb3", "latin1");

  private static final int MOST_BYTES_PER_CHARACTER = 4;

  /** A conversion is one after which each value is sure to be the same number, text or time. */
  void note(ColumnChanges changes) {
    // Even a strict session turns a NULL into the present time.
    boolean keepsNulls =
        to.nullable()
            || !from.nullable()
            || (settings.isStrict() && to.type() != MySqlDataType.TIMESTAMP);
    if (to.generated()) {
      changes.read(to.name(), "is generated, and was altered");
    } else if (to.autoIncrement() && !from.autoIncrement()) {
      changes.read(to.name(), "became AUTO_INCREMENT");
    } else if (!keepsNulls) {
      changes.read(to.name(), "became NOT NULL, which may have replaced its NULLs");
    } else if (!from.fitsIn(to)) {
      if (convertsExactly()) {
        changes.convert(to.name());
      } else {
        changes.read(to.name(), "has a new type, which may have changed its values");
      }
    }
  }

  /** The same value can print with more digits there, and a label can have another number. */
  boolean showsInExpressions() {
    return from.scale() != to.scale()
        || Collections.indexOfSubList(to.labels(), from.labels()) != 0;
  }

  private boolean convertsExactly() {
    Family family = to.type().family;
    if (from.type() == MySqlDataType.JSON_TEXT || to.type() == MySqlDataType.JSON_TEXT) {
      return false;
    }
    // TEXT(n) is whichever type has room for n, which the catalog does not follow.
    if (family == Family.TEXT && !to.type().hasLength() && !settings.isStrict()) {
      return false;
    }
    return switch (from.type().family) {
      case INTEGER ->
          switch (family) {
            case INTEGER -> settings.isStrict();
            case DECIMAL -> holdsDigits(integerDigits());
            // An unsigned one may be ZEROFILL, and then its text has the zeros.
            case TEXT -> !from.unsigned() && holdsCharacters(integerDigits() + 1);
            default -> false;
          };
      case DECIMAL ->
          family == Family.DECIMAL
              && to.scale() >= from.scale()
              && holdsDigits(from.length() - from.scale());
      // Other sessions may put zeros in place of a date that their mode forbids.
      case DATE -> family == Family.DATETIME && settings.isStrict();
      case TEXT -> family == Family.TEXT && keepsCharacters() && holdsText();
      case ENUM ->
          keepsCharacters()
              && keepsLabels()
              && (family == Family.ENUM
                  ? to.labels().containsAll(from.labels())
                  : family == Family.TEXT
                      && from.labels().stream().allMatch(label -> holdsCharacters(label.length())));
      default -> false;
    };
  }

  private int integerDigits() {
    return (from.unsigned() ? UNSIGNED_DIGITS : SIGNED_DIGITS)[from.type().bytes];
  }

  /** A decimal that is too wide for the warehouse is kept by its text, which has the scale. */
  private boolean holdsDigits(int whole) {
    return to.length() - to.scale() >= whole
        && (from.unsigned() || !to.unsigned() || settings.isStrict())
        && ValueType.fitsNumber(to.length(), to.scale());
  }

  private boolean keepsCharacters() {
    return from.charset().equals(to.charset())
        || (to.charset().equals("utf8mb4") && WITHIN_UTF8MB4.contains(from.charset()));
  }

  /** CONVERT TO takes a label's bytes for those of the new character set. */
  private boolean keepsLabels() {
    return !from.blurredLabels()
        && (from.charset().equals(to.charset())
            || from.charset().startsWith("utf8")
            || from.labels().stream().allMatch(US_ASCII.newEncoder()::canEncode));
  }

  /** A CHAR loses the spaces at its end, and can be read with more. */
  private boolean holdsText() {
    boolean wasChar = from.type() == MySqlDataType.CHAR;
    if (wasChar ? settings.padsChar() : to.type() == MySqlDataType.CHAR) {
      return false;
    } else if (from.type().hasLength()) {
      return holdsCharacters(from.length());
    }
    return to.type().bytes >= from.type().bytes + (from.charset().equals("latin1") ? 1 : 0);
  }

  private boolean holdsCharacters(int count) {
    return holdsCharacters(to, count);
  }

  static boolean holdsCharacters(MySqlColumn text, int count) {
    return text.type().hasLength()
        ? text.length() >= count
        : (long) count * MOST_BYTES_PER_CHARACTER < 1L << (Byte.SIZE * text.type().bytes);
  }
}
