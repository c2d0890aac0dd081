package dev.firn.warehouse.merge;

import dev.firn.change.BulkChange.Outline;
import dev.firn.change.TableId;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.ApplyStateTable;
import dev.firn.warehouse.changelog.CascadeRows;
import java.util.StringJoiner;
import java.util.function.Function;

/**
 * A query of a change log, from its table's watermark to the newest checkpoint of which it has
 * every record. It includes the rows that a round would derive from cascades.
 *
 * @param table the table's name, or a query of it in brackets
 * @param parents names this query for each of the source's parents
 */
record LandedChanges(
    LiveSource source,
    String table,
    QualifiedName log,
    ApplyStateTable state,
    Function<TableId, String> parents) {
  private static final String COLUMNS =
      "SEQ, OP, CHANGED_AT, TX, SCHEMA_VERSION, ROW_KEY, DATA, BEFORE";

  String sql() {
    return source.passes() == 0
        ? "WITH %s\nSELECT * FROM counted".formatted(counted())
        : "WITH %s,\n%s".formatted(counted(), withCascades());
  }

  /** A record that the query cannot follow is not counted, and so ends it too. */
  private String counted() {
    String records = "GET(RECORDS, %s)".formatted(Sql.text(source.table().key()));
    return """
        applied AS (%1$s),
        unapplied AS (
          SELECT %7$s, PARTIAL FROM %2$s
          WHERE SEQ > %3$s AND SEQ > (SELECT MAX(WATERMARK) FROM applied) AND (OP IN ('c', 'u', 'd', 'r', 't', 's')%8$s)),
        tallies AS (
          SELECT SEQ, EXPECTED, SUM(N) OVER (ORDER BY SEQ, N DESC %4$s) AS FOUND FROM (
            SELECT SEQ, 0 AS N, CAST(%5$s AS NUMBER) - (SELECT MAX(RECORDS) FROM applied) AS EXPECTED
            FROM %6$s AND SEQ > %3$s AND %5$s IS NOT NULL
            UNION ALL SELECT DISTINCT SEQ, 1, NULL FROM unapplied)),
        counted AS (
          SELECT * FROM unapplied WHERE SEQ <= (SELECT MAX(SEQ) FROM tallies WHERE FOUND = EXPECTED))"""
        .formatted(
            state.selectWatermark(source.table().key()),
            log.sql(),
            source.after(),
            MergeSource.SO_FAR,
            records,
            state.checkpoints().rows(),
            COLUMNS,
            String.join(
                "", source.bulkChanges().stream().map(LandedChanges::orIs).sorted().toList()));
  }

  private static String orIs(Outline change) {
    return change.rule() == null
        ? " OR (SEQ = %s AND ROW_KEY = %s)".formatted(change.seq(), Sql.text(change.shape()))
        : " OR (OP = '%s' AND ROW_KEY = %s)"
            .formatted(CascadeRows.RECORD, Sql.text(CascadeRows.text(change.rule())));
  }

  /**
   * A round repeats the expansion until nothing changes. Here the parents' rows are final, so each
   * pass settles one more change of every row. It ends before a record whose causes are missing.
   */
  private String withCascades() {
    CascadeSource cascades =
        new CascadeSource(
            "counted",
            table,
            source.layout(),
            source.after(),
            Long.MAX_VALUE,
            source.rules(),
            parents);
    CascadeExpansion expansion = new CascadeExpansion(cascades, source.after());
    StringJoiner queries = new StringJoiner(",\n").add(cascades.queries());
    String derived = cascades.range();
    for (int pass = 1; pass <= source.passes(); pass++) {
      queries.add(
          "pass%s AS (WITH %s\nSELECT * FROM effects)".formatted(pass, expansion.pass(derived)));
      derived = "pass" + pass + " WHERE TRUE";
    }
    StringBuilder sure = new StringBuilder("FOUND = EXPECTED");
    for (TableId parent : source.parents()) {
      sure.append(
          " AND SEQ < (SELECT COALESCE(MIN(r.SEQ), %s) FROM %s)"
              .formatted(Long.MAX_VALUE, cascades.withoutCauses(parent, source.after())));
    }
    return """
        %1$s
        SELECT * FROM (SELECT * FROM counted UNION ALL SELECT %2$s, FALSE FROM %3$s)
        WHERE SEQ <= (SELECT MAX(SEQ) FROM tallies WHERE %4$s)%5$s"""
        .formatted(
            queries,
            COLUMNS,
            derived,
            sure,
            cascades.countOfUnlikeTexts().map(this::failingUnlessNone).orElse(""));
  }

  /** A query can fail only by a cast, whose error then has the text. */
  private String failingUnlessNone(String count) {
    String message =
        "Firn must read %s again after a cascade. Run firn verify --wait 5m"
            .formatted(source.table());
    return " + (SELECT CAST(IFF(COUNT(*) = 0, '0', %s) AS NUMBER) FROM records WHERE (%s) > 0)"
        .formatted(Sql.text(message), count);
  }
}
