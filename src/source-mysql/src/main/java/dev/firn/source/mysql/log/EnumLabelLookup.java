package dev.firn.source.mysql.log;

import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.ddl.UnparsedDdlResolver;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Learns the members of an ENUM or SET that the catalog blurs, from any row that has them. The
 * binlog has only their numbers, which mean the same in every row until DDL changes them.
 */
final class EnumLabelLookup {

  /** Short enough for a migration that waits behind it. */
  private static final String SAMPLE =
      MySqlSqlText.timeLimited(
          1000, "SELECT CAST(%1$s AS UNSIGNED), %1$s FROM %2$s WHERE %3$s LIMIT 1");

  /** A member that no row has is looked for during at most this share of the time. */
  private static final int INTERVAL_PER_QUERY_TIME = 50;

  private record Member(MySqlTableName table, String column, int index) {}

  private record Sample(long number, String text) {}

  private final MySqlSession session;
  private final UnparsedDdlResolver unparsedDdl;
  private final BinlogOffsetTracker offsets;
  private final Map<Member, String> labels = new HashMap<>();
  private final Map<Member, Long> nextAttemptNanos = new HashMap<>();

  EnumLabelLookup(
      MySqlSession session, UnparsedDdlResolver unparsedDdl, BinlogOffsetTracker offsets) {
    this.session = session;
    this.unparsedDdl = unparsedDdl;
    this.offsets = offsets;
  }

  /** After DDL for these folded names. */
  void forget(Set<MySqlTableName> tables) {
    labels.keySet().removeIf(member -> tables.contains(member.table()));
    nextAttemptNanos.keySet().removeIf(member -> tables.contains(member.table()));
  }

  /**
   * Null if it cannot be told.
   *
   * @param table a folded name
   * @param index from 0
   */
  @Nullable String label(MySqlTableName table, MySqlColumn column, int index) {
    Member member = new Member(table, column.name(), index);
    long start = System.nanoTime();
    if (!labels.containsKey(member) && start - nextAttemptNanos.getOrDefault(member, start) >= 0) {
      MySqlSession.errorCodeOf(() -> learn(member, column.type() == MySqlDataType.SET));
      nextAttemptNanos.put(member, start + (System.nanoTime() - start) * INTERVAL_PER_QUERY_TIME);
    }
    return labels.get(member);
  }

  private void learn(Member member, boolean ofSet) {
    String column = MySqlTableName.quote(member.column());
    String condition =
        ofSet ? column + " >> " + member.index() + " & 1" : column + " = " + (member.index() + 1);
    for (Sample sample :
        session.query(
            SAMPLE.formatted(column, member.table().sql(), condition),
            row -> new Sample(Long.parseUnsignedLong(row.getString(1)), row.getString(2)))) {
      // A set prints its members in their order.
      List<String> parts = ofSet ? List.of(sample.text().split(",", -1)) : List.of(sample.text());
      long earlier = ofSet ? sample.number() & ((1L << member.index()) - 1) : 0;
      if ((!ofSet || parts.size() == Long.bitCount(sample.number()))
          && unparsedDdl.keepsItsColumnsAfter(offsets.read(), member.table())) {
        labels.put(member, parts.get(Long.bitCount(earlier)));
      }
    }
  }
}
