package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoad;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.translate.DmlPlan;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.StatementTranslator;
import dev.firn.standin.value.CanonicalJson;
import dev.firn.standin.value.VariantScanner;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.duckdb.DuckDBAppender;

/** Turns the files of one COPY into rows, which wait in a temporary table until it has read all. */
final class CopyFileReader implements AutoCloseable {
  /** As JSON. */
  private static final String DEFAULT_NULL_IF = "\"\\\\N\"";

  private final DuckDbConnection duckDb;
  private final SqlStatement.Copy copy;
  private final CatalogObject table;
  private final SessionContext context;
  private final OpenTransaction transaction;
  private final Map<String, String> format;

  private final List<SqlError> errors = new ArrayList<>();
  private long nextRow;

  CopyFileReader(
      OpenTransaction transaction,
      SessionContext context,
      SqlStatement.Copy copy,
      CatalogObject table,
      CatalogObject stage) {
    this.duckDb = transaction.duckDb();
    this.copy = copy;
    this.table = table;
    this.context = context;
    this.transaction = transaction;
    this.format = format(copy, stage);

    duckDb.execute(
        "CREATE OR REPLACE TEMPORARY TABLE loaded AS FROM "
            + table.storedAs()
            + " LIMIT 0;"
            + "CREATE OR REPLACE TEMPORARY TABLE documents (id BIGINT, document VARCHAR)");
  }

  /** Refuses a COPY that could load no file at all. */
  static void check(
      SqlStatement.Copy copy,
      CatalogObject table,
      CatalogObject stage,
      StatementTranslator translator) {
    if (!format(copy, stage).containsKey("FILE_FORMAT.TYPE")) {
      throw SqlError.unsupported("COPY of CSV, the default FILE_FORMAT");
    } else if (!copy.matchesByName()) {
      translator.copy(copy, table, "documents");
    }
  }

  private static Map<String, String> format(SqlStatement.Copy copy, CatalogObject stage) {
    return copy.options().keySet().stream().anyMatch(name -> name.startsWith("FILE_FORMAT."))
        ? copy.options()
        : stage.properties();
  }

  /** A syntax error in JSON costs the rest of the file, even with CONTINUE. */
  FileLoad load(FileLoad file, byte[] content, String onError) {
    errors.clear();
    long first = nextRow;
    boolean continues = onError.equals("CONTINUE");
    try (DuckDBAppender appender =
            duckDb.temporaryAppender(copy.matchesByName() ? "loaded" : "documents");
        InputStream in = decoded(content)) {
      StreamedRows rows =
          new StreamedRows(
              table,
              Map.of(),
              context.parameters().zone(),
              format.getOrDefault("FILE_FORMAT.BINARY_FORMAT", "HEX").replace("UTF8", "UTF-8"),
              "CASE_SENSITIVE".equals(copy.options().get("MATCH_BY_COLUMN_NAME")));
      CanonicalJson.documents(
          in,
          "TRUE".equals(format.get("FILE_FORMAT.STRIP_OUTER_ARRAY")),
          document -> append(appender, rows, document));
    } catch (SqlError e) {
      errors.add(e);
      nextRow++;
    } catch (IOException e) {
      errors.add(
          new SqlError(
              100076,
              "22000",
              "Invalid data encountered during decompression for file: '" + file.path() + "'"));
    } catch (SQLException e) {
      throw DuckDbConnection.translated(e);
    }
    if (!copy.matchesByName()) {
      select(file, first, first, nextRow, continues);
      duckDb.execute("DELETE FROM documents");
    }
    if (errors.isEmpty()) {
      return file.ended(FileLoad.Status.LOADED, nextRow - first, nextRow - first, 0, null);
    }
    SqlError error = errors.get(0);
    if (onError.equals("ABORT_STATEMENT")) {
      throw new SqlError(
          error.code(), error.sqlState(), error.text() + "\n  File '" + file.path() + "'");
    } else if (!continues) {
      duckDb.execute("DELETE FROM loaded WHERE id >= " + first);
    }
    long loaded = duckDb.number("SELECT count(*) FROM loaded WHERE id >= " + first);
    return file.ended(
        loaded > 0 ? FileLoad.Status.PARTIALLY_LOADED : FileLoad.Status.LOAD_FAILED,
        nextRow - first,
        loaded,
        errors.size(),
        error.text());
  }

  /** The rows of all files so far. */
  DmlPlan change() {
    int insert = DmlPlan.code(SqlStatement.Action.INSERT);
    return new DmlPlan(
        table, "SELECT %s, NULL, %s FROM loaded".formatted(insert, table.storedColumns()));
  }

  private void append(DuckDBAppender appender, StreamedRows rows, String document) {
    long id = nextRow++;
    try {
      if (!copy.matchesByName()) {
        appender.beginRow().append(id).append(document).endRow();
      } else if (document.startsWith("{")) {
        Map<String, String> members = VariantScanner.members(document);
        if (!format.containsKey("FILE_FORMAT.NULL_IF")) {
          members.values().removeIf(DEFAULT_NULL_IF::equals);
        }
        rows.append(appender, id, members);
      } else {
        errors.add(
            new SqlError(100069, "22P02", "MATCH_BY_COLUMN_NAME needs each row to be an object"));
      }
    } catch (SqlError e) {
      errors.add(e);
    } catch (SQLException e) {
      throw DuckDbConnection.translated(e);
    }
  }

  /** Finds the rows that fail by halving, because DuckDB fails a statement as a whole. */
  private void select(FileLoad file, long first, long from, long to, boolean continues) {
    String documents =
        "(SELECT document, %s AS file, id - %s + 1 AS number FROM documents WHERE id >= %s AND id < %s)"
            .formatted(DuckDbSql.literal(file.path()), first, from, to);
    String rows =
        OpenTransaction.typed(transaction.translator(context).copy(copy, table, documents));
    try {
      duckDb.executeCancelable(
          "INSERT INTO loaded SELECT %s, %s FROM (%s)"
              .formatted(from, table.storedColumns(), rows));
    } catch (SqlError e) {
      if (!e.sqlState().startsWith("22")) {
        throw e;
      } else if (to - from <= 1 || !continues) {
        errors.add(e);
      } else {
        select(file, first, from, (from + to) / 2, true);
        select(file, first, (from + to) / 2, to, true);
      }
    }
  }

  private InputStream decoded(byte[] content) throws IOException {
    String compression = format.getOrDefault("FILE_FORMAT.COMPRESSION", "AUTO");
    boolean looksGzipped = content.length > 1 && content[0] == 0x1f && content[1] == (byte) 0x8b;
    InputStream raw = new ByteArrayInputStream(content);
    return compression.equals("GZIP") || (compression.equals("AUTO") && looksGzipped)
        ? new GZIPInputStream(raw, 1 << 16)
        : raw;
  }

  @Override
  public void close() {
    duckDb.execute("DROP TABLE loaded; DROP TABLE documents");
  }
}
