package dev.firn.standin.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoad;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.StatementTranslator;
import dev.firn.standin.value.CsvSyntax;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.Uncheck;

/** Reads the CSV files of one COPY. Each is unpacked and its syntax checked; DuckDB reads that. */
final class CsvFileReader implements CopyFileReader {
  private static final long LEAST_BUFFER_BYTES = 1 << 20;

  private final OpenTransaction transaction;
  private final SessionContext context;
  private final SqlStatement.Copy copy;
  private final CatalogObject table;
  private final FileFormat format;
  private final Deque<StagedChange> loaded = new ArrayDeque<>();

  CsvFileReader(
      OpenTransaction transaction,
      SessionContext context,
      SqlStatement.Copy copy,
      CatalogObject table,
      FileFormat format) {
    this.transaction = transaction;
    this.context = context;
    this.copy = copy;
    this.table = table;
    this.format = format;
  }

  /** Refuses a COPY that could load no file at all. */
  static void check(SqlStatement.Copy copy, CatalogObject table, StatementTranslator translator) {
    if (copy.matchesByName() || "CONTINUE".equals(copy.options().get("ON_ERROR"))) {
      throw SqlError.unsupported("CSV with MATCH_BY_COLUMN_NAME or ON_ERROR = CONTINUE");
    }
    translator.copy(copy, table, records(copy, "records", "", columns(copy, table)));
  }

  @Override
  public FileLoad load(FileLoad file, byte[] content, String onError) {
    CsvSyntax syntax = new CsvSyntax();
    Path text = transaction.store().stages().newScratchFile();
    try {
      unpack(file, content, syntax, text);
      if (syntax.records() > 0) {
        read(file, syntax, text);
      }
      return file.ended(FileLoad.Status.LOADED, syntax.records(), syntax.records(), 0, null);
    } catch (SqlError e) {
      if (!e.sqlState().startsWith("22")) {
        throw e;
      } else if (onError.equals("ABORT_STATEMENT")) {
        throw CopyFileReader.inFile(e, file);
      }
      return file.ended(FileLoad.Status.LOAD_FAILED, syntax.records(), 0, 1, e.text());
    } finally {
      FileUtils.deleteQuietly(text.toFile());
    }
  }

  private void unpack(FileLoad file, byte[] content, CsvSyntax syntax, Path text) {
    byte[] buffer = new byte[1 << 17];
    try (InputStream in = format.decoded(content);
        OutputStream out = Uncheck.get(() -> Files.newOutputStream(text))) {
      for (int read; (read = in.readNBytes(buffer, 0, buffer.length)) > 0; ) {
        syntax.accept(buffer, read);
        Uncheck.accept(length -> out.write(buffer, 0, length), Integer.valueOf(read));
      }
    } catch (IOException e) {
      throw CopyFileReader.undecodable(file);
    }
    syntax.end();
  }

  private void read(FileLoad file, CsvSyntax syntax, Path text) {
    if (copy.items().isEmpty() && syntax.fields() != columns(copy, table)) {
      throw CsvSyntax.mismatch(syntax.fields(), columns(copy, table));
    }
    String columns =
        IntStream.rangeClosed(1, syntax.fields())
            .mapToObj(i -> "f" + i + ": 'VARCHAR'")
            .collect(joining(", "));
    String sql =
        """
        (SELECT *, row_number() OVER () AS number FROM read_csv(%s, columns = {%s},
          auto_detect = false, header = false, delim = ',', quote = '"', escape = '"',
          new_line = '\\n', allow_quoted_nulls = false, strict_mode = true, parallel = false,
          hive_partitioning = false, max_line_size = %3$s, buffer_size = %3$s))"""
            .formatted(
                DuckDbSql.literal(text.toString().replaceAll("[*?\\[]", "[$0]")),
                columns,
                Math.max(LEAST_BUFFER_BYTES, 2 * syntax.longestRecord()));
    ParsedQuery.StagedRecords records = records(copy, sql, file.path(), syntax.fields());
    StagedChange rows =
        transaction.stage(transaction.translator(context).copy(copy, table, records));
    loaded.add(rows);
    if (rows.rows() != syntax.records()) {
      throw SqlError.internal("DuckDB misread the file '" + file.path() + "'");
    }
  }

  private static int columns(SqlStatement.Copy copy, CatalogObject table) {
    return copy.columns().isEmpty() ? table.columns().size() : copy.columns().size();
  }

  private static ParsedQuery.StagedRecords records(
      SqlStatement.Copy copy, String sql, String file, int fields) {
    return new ParsedQuery.StagedRecords(sql, file, fields, SqlType.TEXT, copy.alias());
  }

  @Override
  public void keep() {
    while (!loaded.isEmpty()) {
      transaction.add(loaded.remove());
    }
  }

  @Override
  public void close() {
    loaded.forEach(rows -> rows.drop(transaction.duckDb()));
  }
}
