package dev.firn.source.postgres.snapshot;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;

import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** A query's rows by COPY, which streams them and is far cheaper than a result set. */
public final class CopyOutRows {
  private final PostgresSession session;
  private final CopyDecoder decoder;
  private final CopyOut copy;
  private byte[] lastLine = {};
  private long rows;

  /**
   * @param place an expression for {@link #place}, if that is wanted
   * @param from the rest of the query, after FROM
   */
  public CopyOutRows(
      PostgresSession session,
      @Nullable String place,
      List<PostgresTable.Column> columns,
      String from) {
    ServerEncoding encoding = session.encoding();
    this.session = session;
    this.decoder = new CopyDecoder(columns, encoding);
    String selected =
        Stream.concat(
                columns.stream().map(column -> PostgresSql.name(column.name())),
                Stream.ofNullable(place))
            .collect(joining(", "));
    String sql =
        "COPY (SELECT %s FROM %s) TO STDOUT%s"
            .formatted(selected, from, encoding.isUtf8() ? "" : " (ENCODING 'SQL_ASCII')");
    this.copy = session.call(open -> open.unwrap(PGConnection.class).getCopyAPI().copyOut(sql));
  }

  /** The next rows, until they weigh {@code maxBytes} or there are no more. */
  public List<Map<String, @Nullable Object>> next(long maxBytes) {
    CopyTarget.Maps maps = new CopyTarget.Maps();
    fill(maps, maxBytes);
    return maps;
  }

  /** Adds rows until all in the target weigh {@code maxBytes}, or there are no more. */
  void fill(CopyTarget target, long maxBytes) {
    rows += session.call(open -> readLines(target, maxBytes));
  }

  private int readLines(CopyTarget target, long maxBytes) throws SQLException {
    int count = 0;
    // Asking whether the copy is active takes a lock, as each read does.
    if (!hasEnded()) {
      for (byte[] line; target.bytes() < maxBytes && (line = copy.readFromCopy()) != null; ) {
        lastLine = line;
        target.add(decoder, line);
        count++;
      }
    }
    return count;
  }

  boolean hasEnded() {
    return !copy.isActive();
  }

  /** How many have been read. */
  long rows() {
    return rows;
  }

  /** Where the last row is. */
  String place() {
    int from = ArrayUtils.lastIndexOf(lastLine, (byte) '\t') + 1;
    return new String(lastLine, from, lastLine.length - 1 - from, US_ASCII);
  }
}
