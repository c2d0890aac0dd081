package dev.firn.source.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.debezium.connector.common.CdcSourceTaskContext;
import io.debezium.connector.postgresql.PostgresSchema;
import io.debezium.connector.postgresql.TypeRegistry;
import io.debezium.connector.postgresql.connection.MessageDecoderContext;
import io.debezium.connector.postgresql.connection.ReplicationMessage;
import io.debezium.connector.postgresql.connection.pgoutput.PgOutputMessageDecoder;
import io.debezium.relational.Column;
import io.debezium.relational.CustomConverterRegistry;
import io.debezium.relational.TableEditor;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Debezium's decoder of pgoutput, told that every column is text. Its own conversions alter or drop
 * many values, and it takes a table's shape from today's catalog, garbles names that are not ASCII
 * and refuses columns that differ only in case. So Relation messages are read here.
 */
final class PgOutput {

  /** Takes the log's messages in order. */
  interface Listener {
    void begin(Position.Transaction transaction) throws SQLException;

    void describe(Relation relation) throws SQLException;

    /** Comes before the changes of a truncation, which are one for each of these. */
    void truncating(Set<Long> relations);

    /** An insert, update, delete or truncation. */
    void change(long table, ReplicationMessage message) throws SQLException;

    /** Takes the LSN after the commit record. */
    void commit(long end);
  }

  private static final int COMMIT_END_OFFSET = 10;
  private static final int TRUNCATED_OIDS_OFFSET = 6;

  private final LoggedText texts;
  private final TextTables tables;
  private final TypeRegistry types;
  private final PgOutputMessageDecoder decoder;

  PgOutput(Server server) throws SQLException {
    try (Connection connection = server.connect("encoding")) {
      this.texts = new LoggedText(ServerEncoding.of(connection));
    }
    this.types = TextTypeRegistry.load(server);
    this.tables = new TextTables(server);
    this.decoder =
        new PgOutputMessageDecoder(new MessageDecoderContext(server.config(), tables), null);
  }

  void decode(ByteBuffer message, Listener listener) throws SQLException, InterruptedException {
    int start = message.position();
    switch (message.get(start)) {
      // Debezium does not hand on the LSNs in these two.
      case 'B' -> {
        long commit = message.getLong(start + 1);
        decoder.processMessage(
            message,
            begin ->
                listener.begin(
                    new Position.Transaction(
                        commit,
                        begin.getTransactionId().orElseThrow(),
                        ChronoUnit.MICROS.between(Instant.EPOCH, begin.getCommitTime()),
                        0)),
            types);
      }
      case 'C' -> listener.commit(message.getLong(start + COMMIT_END_OFFSET));
      case 'R' -> {
        Relation relation = Relation.parse(message.position(start + 1), texts.encoding());
        tables.add(relation);
        listener.describe(relation);
      }
      case 'I', 'U', 'D' -> decodeChanges(texts.forDecoder(message), listener);
      case 'T' -> {
        listener.truncating(
            IntStream.range(0, message.getInt(start + 1))
                .map(i -> message.getInt(start + TRUNCATED_OIDS_OFFSET + i * Integer.BYTES))
                .mapToObj(Integer::toUnsignedLong)
                .collect(toSet()));
        decodeChanges(message, listener);
      }
      default -> {
        // Types and origins say nothing that the catalog does not.
      }
    }
  }

  private void decodeChanges(ByteBuffer message, Listener listener)
      throws SQLException, InterruptedException {
    decoder.processMessage(
        message, change -> listener.change(oidIn(change.getTable()), change), types);
  }

  /**
   * A column's text, for {@link LoggedText}; null for NULL, and for a large value that is
   * unchanged.
   */
  static @Nullable String text(ReplicationMessage.Column column) {
    return column.isToastedColumn() ? null : (String) column.getValue(null, true);
  }

  private static long oidIn(String quoted) {
    return Long.parseLong(quoted, 1, quoted.length() - 1, 10);
  }

  /** Each table under its oid for a name. */
  private static final class TextTables extends PostgresSchema {

    private final Map<Integer, io.debezium.relational.Table> byOid = new HashMap<>();

    TextTables(Server server) {
      super(
          new CdcSourceTaskContext<>(server.options(), server.config(), Map.of()),
          null,
          null,
          null,
          new CustomConverterRegistry(List.of()));
    }

    void add(Relation relation) {
      TableEditor table =
          io.debezium.relational.Table.editor()
              .tableId(
                  new io.debezium.relational.TableId(null, null, Long.toString(relation.oid())));
      for (int i = 0; i < relation.columns().size(); i++) {
        table.addColumn(Column.editor().name("c" + i).type("text").create());
      }
      byOid.put((int) relation.oid(), table.create());
    }

    @Override
    public io.debezium.relational.Table tableFor(int oid) {
      return requireNonNull(byOid.get(oid), "the log describes a table before its first change");
    }
  }
}
