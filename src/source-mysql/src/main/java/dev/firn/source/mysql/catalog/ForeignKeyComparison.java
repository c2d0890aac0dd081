package dev.firn.source.mysql.catalog;

import dev.firn.source.mysql.catalog.MySqlTable.Cascade;
import dev.firn.source.mysql.connection.MySqlSession;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Says whether the warehouse can find the very rows that a foreign key does. */
record ForeignKeyComparison(MySqlSession session) {

  /**
   * Under these, printable ASCII is equal only if it differs in no more than its letter case and
   * trailing spaces. Apply checks that the values are such, and that none differ so.
   */
  private static final Pattern PLAIN_COLLATION =
      Pattern.compile(
          "latin1_swedish_ci|(utf8(mb[34])?|ascii|latin1)_(bin|general_c[is]|unicode(_520)?_ci|(0900|uca1400(_nopad)?)_(bin|a[is]_c[is]))");

  /** Why it cannot, in words for {@code status}; null if it can. */
  @Nullable String obstacle(MySqlTable parent, MySqlTable child, Cascade key) {
    String unknown = "Firn is not sure of that key's definition";
    if (session.isAtLeast(9, 6)) {
      return "this version of MySQL may log some of them";
    } else if (parent.doubtful()
        || child.doubtful()
        || key.parentColumns().size() != key.columns().size()) {
      return unknown;
    }
    for (int i = 0; i < key.columns().size(); i++) {
      MySqlColumn ours = child.column(key.columns().get(i)).orElse(null);
      MySqlColumn theirs = parent.column(key.parentColumns().get(i)).orElse(null);
      if (ours == null || theirs == null) {
        return unknown;
      } else if (!comparesByValue(child, ours, theirs)) {
        return "Snowflake may compare its column %s otherwise".formatted(ours.name());
      }
    }
    return null;
  }

  /** InnoDB compares the stored bytes, which mean the same only in columns that are alike. */
  private boolean comparesByValue(MySqlTable child, MySqlColumn ours, MySqlColumn theirs) {
    boolean varies = ours.type() == MySqlDataType.VARCHAR || ours.type() == MySqlDataType.VARBINARY;
    boolean alike =
        ours.type() == theirs.type()
            && ours.scale() == theirs.scale()
            && (varies || ours.length() == theirs.length());
    return alike
        && switch (ours.type().family) {
          case INTEGER, DECIMAL, BIT, YEAR, DATE, TIME, DATETIME, TIMESTAMP, BYTES, PRINTED -> true;
          case TEXT -> hasPlainCollation(child, ours);
          case FLOAT, DOUBLE, ENUM, SET, JSON, GEOMETRY -> false;
        };
  }

  /** The present one will do, since it cannot change while the column has a foreign key. */
  private boolean hasPlainCollation(MySqlTable table, MySqlColumn column) {
    List<String> collations =
        session.query(
            "SELECT COALESCE(COLLATION_NAME, '') FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND COLUMN_NAME = ?",
            row -> row.getString(1),
            table.name().database(),
            table.name().table(),
            column.name());
    return collations.stream().anyMatch(PLAIN_COLLATION.asMatchPredicate());
  }
}
