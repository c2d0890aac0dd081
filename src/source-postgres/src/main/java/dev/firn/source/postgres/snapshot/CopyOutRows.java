package dev.firn.source.postgres.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.firn.change.ArrayRow;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgType;
import dev.firn.source.postgres.value.PostgresValues;
import java.sql.SQLException;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** A query's rows by COPY, which streams them and is far cheaper than a result set. */
public final class CopyOutRows {

  /** Beside its text, a value in a map costs about this much memory. */
  private static final int BYTES_PER_VALUE = 8;

  private final List<PostgresTable.Column> columns;
  private final ArrayRow.ColumnIndex columnIndex;
  private final ServerEncoding encoding;
  private final CopyOut copy;
  private final PostgresSession session;
  private String place = "";
  private long bytes;

  /**
   * @param place an expression for {@link #place}
   * @param from the rest of the query, after FROM
   */
  public CopyOutRows(
      PostgresSession session, String place, List<PostgresTable.Column> columns, String from) {
    this.session = session;
    this.encoding = session.encoding();
    this.columns = columns;
    this.columnIndex =
        new ArrayRow.ColumnIndex(columns.stream().map(PostgresTable.Column::name).toList());
    String names =
        columns.stream().map(column -> ", " + PostgresSql.name(column.name())).collect(joining());
    String sql =
        "COPY (SELECT %s%s FROM %s) TO STDOUT%s"
            .formatted(place, names, from, encoding.isUtf8() ? "" : " (ENCODING 'SQL_ASCII')");
    this.copy = session.call(open -> open.unwrap(PGConnection.class).getCopyAPI().copyOut(sql));
  }

  /**
   * The next rows, until they weigh {@code maxBytes} or there are no more. Each is parsed when it
   * is got: rows wait for their turn, and as text they take a third of the memory and none of the
   * collector's time.
   */
  public List<Map<String, @Nullable Object>> next(long maxBytes) {
    List<byte[]> lines = session.call(open -> readLines(maxBytes));
    if (!lines.isEmpty()) {
      byte[] last = lines.get(lines.size() - 1);
      place = new String(last, 0, fieldEnd(last, 0), UTF_8);
    }
    return new AbstractList<>() {
      @Override
      public Map<String, @Nullable Object> get(int index) {
        return parse(lines.get(index));
      }

      @Override
      public int size() {
        return lines.size();
      }
    };
  }

  private List<byte[]> readLines(long maxBytes) throws SQLException {
    List<byte[]> lines = new ArrayList<>();
    for (bytes = 0; bytes < maxBytes && copy.isActive(); ) {
      byte[] line = copy.readFromCopy();
      if (line != null) {
        lines.add(line);
        bytes += line.length + (long) BYTES_PER_VALUE * columns.size();
      }
    }
    return lines;
  }

  boolean hasEnded() {
    return !copy.isActive();
  }

  /** Where the last row is. */
  String place() {
    return place;
  }

  /** What the last rows weighed. */
  long bytes() {
    return bytes;
  }

  private Map<String, @Nullable Object> parse(byte[] line) {
    ArrayRow row = columnIndex.newRow();
    int end = fieldEnd(line, 0);
    for (int i = 0; i < columns.size(); i++) {
      int start = end + 1;
      end = start;
      boolean hasEscapes = false;
      for (byte next; (next = line[end]) != '\t' && next != '\n'; end++) {
        hasEscapes |= next == '\\';
      }
      PgType type = columns.get(i).type();
      if (hasEscapes && end - start == 2 && line[start] == '\\' && line[start + 1] == 'N') {
        row.set(i, null);
      } else if (hasEscapes || !encoding.isUtf8()) {
        row.set(i, PostgresValues.parse(type, unescape(line, start, end), encoding));
      } else {
        row.set(i, PostgresValues.parse(type, new String(line, start, end - start, UTF_8)));
      }
    }
    return row;
  }

  private static int fieldEnd(byte[] line, int start) {
    int end = start;
    while (line[end] != '\t' && line[end] != '\n') {
      end++;
    }
    return end;
  }

  private static byte[] unescape(byte[] line, int start, int end) {
    byte[] text = new byte[end - start];
    int to = 0;
    int from = start;
    while (from < end) {
      byte next = line[from++];
      text[to++] = next == '\\' ? escaped(line[from++]) : next;
    }
    return Arrays.copyOf(text, to);
  }

  private static byte escaped(byte letter) {
    int control = "bfnrtv".indexOf(letter);
    return control < 0 ? letter : (byte) "\b\f\n\r\t\013".charAt(control);
  }
}
