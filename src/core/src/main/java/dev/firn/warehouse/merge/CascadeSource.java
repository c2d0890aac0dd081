package dev.firn.warehouse.merge;

import static dev.firn.warehouse.changelog.CascadeRows.CASCADE;
import static dev.firn.warehouse.changelog.CascadeRows.CAUSE;
import static dev.firn.warehouse.changelog.CascadeRows.DEPTH;
import static dev.firn.warehouse.changelog.CascadeRows.EFFECT;
import static dev.firn.warehouse.changelog.CascadeRows.SINCE;

import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.change.TableId;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.CascadeRows;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * The cascades' records in a range of a change log, as the query {@code records}. For each rule,
 * {@code wanted<number>} has the values that its records look for, as {@code M<column's id>}.
 *
 * @param log the name of the change log, or of a query of it
 * @param table the table's name, or a query of it in brackets
 * @param logs gives the same as {@code log} for each parent
 */
public record CascadeSource(
    String log,
    String table,
    TableLayout layout,
    long after,
    long through,
    List<CascadeRule> rules,
    Function<TableId, String> logs) {

  static final String CHANGED_ROW =
      "OP IN ('%s', '%s', '%s')"
          .formatted(CascadeRows.DELETED, CascadeRows.UPDATED, CascadeRows.REKEYED);

  /** A record can have landed twice. */
  static final String ONCE = "QUALIFY ROW_NUMBER() OVER (PARTITION BY SEQ, OP ORDER BY SEQ) = 1";

  /** InnoDB refuses a deeper cascade. The limit ends the search where rows refer to each other. */
  private static final int MAX_DEPTH = 16;

  /** What follows FROM to read the range. */
  String range() {
    return ChangeLog.between(log, after, through);
  }

  TargetColumn slot(int id) {
    return layout.slot(id).orElseThrow();
  }

  List<Integer> ruleNumbers() {
    return IntStream.range(0, rules.size()).boxed().toList();
  }

  String queries() {
    StringJoiner queries = new StringJoiner(",\n").add(records());
    ruleNumbers().forEach(rule -> queries.add("wanted%s AS (%s)".formatted(rule, wanted(rule))));
    return queries.toString();
  }

  private String records() {
    StringJoiner cases = new StringJoiner(" ", "CASE ROW_KEY ", " END");
    for (int rule : ruleNumbers()) {
      cases.add("WHEN %s THEN %s".formatted(Sql.text(CascadeRows.text(rules.get(rule))), rule));
    }
    return """
        records AS (
          SELECT SEQ, CHANGED_AT, TX, SCHEMA_VERSION, DATA, BEFORE, %s AS RULE_NUMBER,
            %s AS CASCADE_ID, %s AS EFFECT, %s AS CAUSE, %s AS SINCE, TRUNCATED
          FROM (
            SELECT *, MAX(IFF(OP = 't', SEQ, 0)) OVER (ORDER BY SEQ %s) AS TRUNCATED FROM %s AND OP IN ('t', '%s'))
          WHERE OP <> 't' %s)"""
        .formatted(
            cases,
            number("BEFORE", CASCADE),
            number("BEFORE", EFFECT),
            number("BEFORE", CAUSE),
            number("BEFORE", SINCE),
            MergeSource.SO_FAR,
            range(),
            CascadeRows.RECORD,
            ONCE);
  }

  /** A record has the values itself, or else the rows that its cause changed in the parent do. */
  private String wanted(int number) {
    CascadeRule rule = rules.get(number);
    TableId parent = rule.parent();
    StringJoiner values = new StringJoiner(", ");
    for (int i = 0; i < rule.columns().size(); i++) {
      TargetColumn slot = slot(rule.columns().get(i));
      String cell =
          parent == null
              ? "GET(GET(GET(r.BEFORE, '%s'), 0), 0)".formatted(ChangeLog.cellName(slot.id()))
              : "GET(p.BEFORE, '%s')".formatted(ChangeLog.cellName(rule.parentColumns().get(i)));
      values.add(comparable(slot, cell) + " AS M" + slot.id());
    }
    return "SELECT r.SEQ, r.CASCADE_ID, GREATEST(r.SINCE, r.TRUNCATED) AS SINCE, %s AS DEPTH, %s FROM records r%s WHERE r.RULE_NUMBER = %s"
        .formatted(
            parent == null ? "1" : "p.DEPTH + 1",
            values,
            parent == null
                ? ""
                : " JOIN %s AND p.DEPTH < %s".formatted(causes(parent, CHANGED_ROW), MAX_DEPTH),
            number);
  }

  /** What follows JOIN, for the derived rows {@code p} of the causes of the records {@code r}. */
  private String causes(TableId parent, String kind) {
    return """
        (
          SELECT BEFORE, %s AS CASCADE_ID, %s AS EFFECT, %s AS DEPTH FROM %s
          WHERE %s AND SEQ > (SELECT MIN(CASCADE_ID) FROM records)
        ) p ON p.CASCADE_ID = r.CASCADE_ID AND p.EFFECT = r.CAUSE"""
        .formatted(
            number("BEFORE", CASCADE),
            number("BEFORE", EFFECT),
            number("BEFORE", DEPTH),
            logs.apply(parent),
            kind);
  }

  /** Holds if this parent's log has all the rows on which the records after a seq depend. */
  public TransactionStep causesAreComplete(TableId parent, long since) {
    return TransactionStep.requiring(
        "(WITH %s\nSELECT COUNT(*) FROM %s) = 0"
            .formatted(records(), withoutCauses(parent, since)));
  }

  /** What follows FROM to read the records {@code r} for which that does not hold. */
  String withoutCauses(TableId parent, long since) {
    List<Integer> dependent =
        ruleNumbers().stream().filter(rule -> parent.equals(rules.get(rule).parent())).toList();
    return "records r LEFT JOIN %s\nWHERE r.RULE_NUMBER IN (%s) AND r.SEQ > %s AND p.EFFECT IS NULL"
        .formatted(
            causes(parent, "OP = '" + CascadeRows.COMPLETE + "'"),
            Sql.list(dependent, String::valueOf),
            since);
  }

  /**
   * Holds if the source's collation matches the same rows as Snowflake does. Among printable ASCII,
   * the collations that capture lets through ignore at most the letter case and trailing spaces.
   */
  public Optional<TransactionStep> textComparesAlike() {
    return countOfUnlikeTexts()
        .map(count -> TransactionStep.requiring("(WITH %s\n%s) = 0".formatted(queries(), count)));
  }

  /** A query for how many values stand against that; empty where no key has text. */
  Optional<String> countOfUnlikeTexts() {
    List<String> values = new ArrayList<>();
    for (int rule : ruleNumbers()) {
      for (int id : rules.get(rule).columns()) {
        TargetColumn slot = slot(id);
        if (slot.type().kind() == ValueType.Kind.TEXT) {
          String select = "SELECT " + id + " AS ID, %s AS WANTED, %s AS V FROM %s";
          String rows = table + " t WHERE " + layout.liveRow("t.");
          values.add(select.formatted(1, "M" + id, "wanted" + rule));
          values.add(select.formatted(0, comparable(slot), rows));
          values.add(select.formatted(0, comparable(slot, slot.cell("DATA")), range()));
        }
      }
    }
    String query =
        """
        SELECT COUNT(*) FROM (
          SELECT ID FROM (%s) WHERE V IS NOT NULL GROUP BY ID, LOWER(RTRIM(V, ' '))
          HAVING MIN(IFF(V RLIKE '[ -~]*', 1, 0)) = 0 OR (MAX(WANTED) = 1 AND MIN(V) <> MAX(V)))"""
            .formatted(String.join("\nUNION ALL ", values.stream().distinct().toList()));
    return values.isEmpty() ? Optional.empty() : Optional.of(query);
  }

  /** What is equal for two cells exactly if their values are, those that overflow included. */
  static String comparable(TargetColumn slot, String cell) {
    String value = SnowflakeTypes.value(slot.type(), cell);
    return comparable(slot, value, SnowflakeTypes.overflow(cell));
  }

  /** The same in a row of the table that is called {@code t}. */
  static String comparable(TargetColumn slot) {
    return comparable(slot, "t." + slot.sql(), slot.storedOverflow());
  }

  private static String comparable(TargetColumn slot, String value, String overflow) {
    return SnowflakeTypes.overflowsAsKey(slot.type())
        ? "COALESCE(%s, %s)".formatted(overflow, SnowflakeTypes.text(slot.type(), value))
        : value;
  }

  private static String number(String object, String name) {
    return "CAST(GET(%s, '%s') AS %s)".formatted(object, name, SnowflakeTypes.INTEGER);
  }
}
