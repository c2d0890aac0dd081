package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoad;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.DmlPlan;
import dev.firn.standin.translate.StatementTranslator;
import dev.firn.standin.value.CanonicalJson;
import dev.firn.standin.value.VariantScanner;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.duckdb.DuckDBAppender;

/** Reads the JSON files of one COPY. */
final class JsonFileReader implements CopyFileReader {
  /** As JSON. */
  private static final String DEFAULT_NULL_IF = "\"\\\\N\"";

  private final DuckDbConnection duckDb;
  private final SqlStatement.Copy copy;
  private final CatalogObject table;
  private final SessionContext context;
  private final OpenTransaction transaction;
  private final FileFormat format;

  private final List<SqlError> errors = new ArrayList<>();
  private long nextRow;

  JsonFileReader(
      OpenTransaction transaction,
      SessionContext context,
      SqlStatement.Copy copy,
      CatalogObject table,
      FileFormat format) {
    this.duckDb = transaction.duckDb();
    this.copy = copy;
    this.table = table;
    this.context = context;
    this.transaction = transaction;
    this.format = format;

    duckDb.execute(
        "CREATE OR REPLACE TEMPORARY TABLE loaded AS FROM "
            + table.storedAs()
            + " LIMIT 0;"
            + "CREATE OR REPLACE TEMPORARY TABLE documents (id BIGINT, document VARCHAR)");
  }

  /** Refuses a COPY that could load no file at all. */
  static void check(SqlStatement.Copy copy, CatalogObject table, StatementTranslator translator) {
    if (!copy.matchesByName()) {
      translator.copy(copy, table, records(copy, "documents", ""));
    }
  }

  private static ParsedQuery.StagedRecords records(
      SqlStatement.Copy copy, String sql, String file) {
    return new ParsedQuery.StagedRecords(sql, file, 1, SqlType.VARIANT, copy.alias());
  }

  /** A syntax error in JSON costs the rest of the file, even with CONTINUE. */
  @Override
  public FileLoad load(FileLoad file, byte[] content, String onError) {
    errors.clear();
    long first = nextRow;
    boolean continues = onError.equals("CONTINUE");
    try (DuckDBAppender appender =
            duckDb.temporaryAppender(copy.matchesByName() ? "loaded" : "documents");
        InputStream in = format.decoded(content)) {
      StreamedRows rows =
          new StreamedRows(
              table,
              Map.of(),
              context.parameters().zone(),
              format.get("BINARY_FORMAT", "HEX").replace("UTF8", "UTF-8"),
              "CASE_SENSITIVE".equals(copy.options().get("MATCH_BY_COLUMN_NAME")));
      CanonicalJson.documents(
          in,
          format.get("STRIP_OUTER_ARRAY", "FALSE").equals("TRUE"),
          document -> append(appender, rows, document));
    } catch (SqlError e) {
      errors.add(e);
      nextRow++;
    } catch (IOException e) {
      errors.add(CopyFileReader.undecodable(file));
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
      throw CopyFileReader.inFile(error, file);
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

  @Override
  public void keep() {
    String rows =
        "SELECT %s, NULL, %s FROM loaded".formatted(StagedChange.INSERT, table.storedColumns());
    transaction.add(new DmlPlan(table, rows, DmlPlan.Shape.INSERTS));
  }

  private void append(DuckDBAppender appender, StreamedRows rows, String document) {
    long id = nextRow++;
    try {
      if (!copy.matchesByName()) {
        appender.beginRow().append(id).append(document).endRow();
      } else if (document.startsWith("{")) {
        Map<String, String> members = VariantScanner.members(document);
        if (!format.has("NULL_IF")) {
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
        "(SELECT document AS f1, id - %s + 1 AS number FROM documents WHERE id >= %s AND id < %s)"
            .formatted(first, from, to);
    String rows =
        OpenTransaction.typed(
            transaction
                .translator(context)
                .copy(copy, table, records(copy, documents, file.path())));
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

  @Override
  public void close() {
    duckDb.execute("DROP TABLE loaded; DROP TABLE documents");
  }
}
