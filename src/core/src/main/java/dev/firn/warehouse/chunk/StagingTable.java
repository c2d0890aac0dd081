package dev.firn.warehouse.chunk;

import static java.util.stream.Collectors.joining;

import dev.firn.change.TableSchema;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogRow;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The table in which the rows of one source table's chunks wait, unseen by readers, until a round
 * takes them. Its cells are the change log's texts, each in a column that is named by its id.
 */
public record StagingTable(QualifiedName name) {
  /** Has the cells that overflow, as the change log's DATA would. */
  public static final String OVERFLOW_CELLS = "OVERFLOW_CELLS";

  private static final String FILE_FORMAT =
      "TYPE = CSV COMPRESSION = ZSTD FIELD_OPTIONALLY_ENCLOSED_BY = '\"' ESCAPE_UNENCLOSED_FIELD = NONE NULL_IF = () EMPTY_FIELD_AS_NULL = TRUE";

  public static StagingTable of(ChangeLog log, String database) {
    return new StagingTable(log.beside("CHUNKS_", database));
  }

  /** The column that has a source column's value, or its approximation where that overflows. */
  public static String column(int id) {
    return "C" + id;
  }

  /** A column's cell as the change log has it, if it overflows; otherwise NULL. */
  private static String overflowCell(int id) {
    return "GET(%s, '%s')".formatted(OVERFLOW_CELLS, ChangeLog.cellName(id));
  }

  /**
   * The DDL that readies it for rows of a schema. Its rows can be read again, so it keeps no past.
   *
   * @param existing its columns; none if it is absent
   */
  public List<String> prepare(TableSchema schema, List<String> existing) {
    List<String> missing =
        cellColumns(schema).stream()
            .filter(column -> !existing.contains(column))
            .map(column -> column + " VARCHAR")
            .toList();
    if (!existing.isEmpty()) {
      return missing.stream()
          .map(column -> "ALTER TABLE %s ADD COLUMN %s".formatted(name.sql(), column))
          .toList();
    }
    return List.of(
        """
        CREATE TRANSIENT TABLE IF NOT EXISTS %s (
          SEQ NUMBER(38,0), CHANGED_AT TIMESTAMP_TZ(6), SCHEMA_VERSION NUMBER(38,0), ROW_KEY VARCHAR,
          OVERFLOWS NUMBER(38,0), OVERFLOW_CELLS VARIANT, %s
        ) DATA_RETENTION_TIME_IN_DAYS = 0 %s COMMENT = 'Firn staging table, format 1'"""
            .formatted(name.sql(), String.join(", ", missing), SnowflakeTypes.UNCOLLATED));
  }

  /** Removes what an earlier COPY of these files left, so that each row is there once. */
  public String deleteRowsOf(List<ChunkFile> files) {
    return files.stream()
        .map(file -> "SEQ BETWEEN %s AND %s".formatted(file.firstSeq(), file.lastSeq()))
        .collect(joining(" OR ", "DELETE FROM " + name.sql() + " WHERE ", ""));
  }

  /**
   * The COPY of some files.
   *
   * @param folder as statements name it
   * @param files all of the schema's version
   */
  public String copy(String folder, TableSchema schema, List<ChunkFile> files) {
    int cells = schema.columns().size();
    return """
        COPY INTO %s (%s, ROW_KEY, OVERFLOWS, OVERFLOW_CELLS, SEQ, CHANGED_AT, SCHEMA_VERSION)
        FROM (SELECT %s, PARSE_JSON($%s), %s, %s, %s FROM %s)
        FILES = (%s) FILE_FORMAT = (%s) FORCE = TRUE ON_ERROR = ABORT_STATEMENT"""
        .formatted(
            name.sql(),
            String.join(", ", cellColumns(schema)),
            IntStream.rangeClosed(1, cells + 2)
                .mapToObj(field -> "$" + field)
                .collect(joining(", ")),
            cells + 3,
            ChunkFile.SEQ,
            ChunkFile.TIME,
            schema.version(),
            folder,
            Sql.list(files, file -> Sql.text(file.name())),
            FILE_FORMAT);
  }

  /** What follows FROM to read the rows in {@code after < SEQ <= through}. */
  public String between(long after, long through) {
    return "%s WHERE SEQ > %s AND SEQ <= %s".formatted(name.sql(), after, through);
  }

  /** A query for each schema version there: it, its rows, overflows and approximations. */
  public String count(long after, long through) {
    return "SELECT SCHEMA_VERSION, COUNT(*), SUM(OVERFLOWS), SUM(CAST(GET(OVERFLOW_CELLS, '%s') AS NUMBER(38,0))) FROM %s GROUP BY SCHEMA_VERSION"
        .formatted(ChangeLogRow.APPROXIMATIONS, between(after, through));
  }

  /**
   * Adds one schema's rows to the change log, as the records that they stand for.
   *
   * @param overflows whether any of them has one
   */
  public String insertInto(
      ChangeLog log, TableSchema schema, long after, long through, boolean overflows) {
    String cells =
        Sql.list(
            schema.columns(),
            column ->
                Sql.text(ChangeLog.cellName(column.id()))
                    + ", "
                    + (overflows
                        ? "COALESCE(%s, TO_VARIANT(%s))"
                            .formatted(overflowCell(column.id()), column(column.id()))
                        : column(column.id())));
    String approximations =
        overflows
            ? ", '%1$s', GET(OVERFLOW_CELLS, '%1$s')".formatted(ChangeLogRow.APPROXIMATIONS)
            : "";
    return """
        INSERT INTO %s (SEQ, OP, CHANGED_AT, SCHEMA_VERSION, ROW_KEY, DATA, PARTIAL, OVERFLOWS)
        SELECT SEQ, 'r', CHANGED_AT, %s, ROW_KEY, TO_VARIANT(OBJECT_CONSTRUCT_KEEP_NULL(%s%s)), %s, COALESCE(OVERFLOWS, 0)
        FROM %s AND SCHEMA_VERSION = %s"""
        .formatted(
            log.sqlName(),
            schema.tableVersion(),
            cells,
            approximations,
            schema.lacksColumns() ? "TRUE" : "FALSE",
            between(after, through),
            schema.version());
  }

  public String delete(long after, long through) {
    return "DELETE FROM " + between(after, through);
  }

  private static List<String> cellColumns(TableSchema schema) {
    return schema.columns().stream().map(column -> column(column.id())).toList();
  }
}
