package dev.firn.source.postgres.log;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.firn.change.Op;
import dev.firn.source.postgres.connection.DebeziumConnections;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.slot.WalOffset;
import io.debezium.connector.common.CdcSourceTaskContext;
import io.debezium.connector.postgresql.PostgresSchema;
import io.debezium.connector.postgresql.PostgresType;
import io.debezium.connector.postgresql.TypeRegistry;
import io.debezium.connector.postgresql.connection.MessageDecoderContext;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import io.debezium.connector.postgresql.connection.ReplicationMessage;
import io.debezium.connector.postgresql.connection.pgoutput.PgOutputMessageDecoder;
import io.debezium.relational.Column;
import io.debezium.relational.CustomConverterRegistry;
import io.debezium.relational.TableEditor;
import io.debezium.relational.TableId;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.Oid;

/**
 * Debezium's decoder of pgoutput, told that every column is text. Its own conversions alter or drop
 * many values, and it takes a table's columns from today's catalog, garbles names that are not
 * ASCII and refuses columns that differ only in case. So Relation messages are read here.
 */
final class PgOutputDecoder {

  /** An insert, update, delete or truncation. */
  record Change(ReplicationMessage message) {
    /** Null for a truncation. */
    @Nullable Op op() {
      return switch (message.getOperation()) {
        case INSERT -> Op.CREATE;
        case UPDATE -> Op.UPDATE;
        case DELETE -> Op.DELETE;
        default -> null;
      };
    }

    @Nullable Tuple oldTuple() {
      return message.getOldTupleList() == null ? null : new Tuple(message.getOldTupleList());
    }

    Tuple newTuple() {
      return new Tuple(message.getNewTupleList());
    }
  }

  /** A row's values, in the order of its {@link RelationMessage}'s columns. */
  record Tuple(List<ReplicationMessage.Column> columns) {
    /** Whether it is a large value that has not changed, which the log leaves out. */
    boolean isUnchanged(int place) {
      return columns.get(place).isToastedColumn();
    }

    /** For {@link TupleText}; null for NULL. */
    @Nullable String text(int place) {
      return (String) columns.get(place).getValue(null, true);
    }
  }

  private static final int COMMIT_END_OFFSET = 10;
  private static final int TRUNCATED_OIDS_OFFSET = 6;

  private final TupleText texts;
  private final TextTables tables;
  private final TypeRegistry types;
  private final PgOutputMessageDecoder decoder;

  PgOutputDecoder(DebeziumConnections debezium, ServerEncoding encoding) {
    this.texts = new TupleText(encoding);
    try (PostgresConnection connection = debezium.connection("types")) {
      this.types = new TextTypes(connection);
    }
    this.tables = new TextTables(debezium);
    this.decoder =
        new PgOutputMessageDecoder(new MessageDecoderContext(debezium.config(), tables), null);
  }

  void decode(ByteBuffer message, TransactionAssembler transactions)
      throws SQLException, InterruptedException {
    int start = message.position();
    int bytes = message.remaining();
    switch (message.get(start)) {
      // Debezium does not hand on the LSNs in these two.
      case 'B' -> {
        long commit = message.getLong(start + 1);
        decoder.processMessage(
            message, begin -> transactions.begin(transaction(commit, begin)), types);
      }
      case 'C' -> transactions.commit(message.getLong(start + COMMIT_END_OFFSET));
      case 'R' -> {
        RelationMessage relation =
            RelationMessage.parse(message.position(start + 1), texts.encoding());
        tables.add(relation);
        transactions.describe(relation);
      }
      case 'I', 'U', 'D' -> decodeChanges(texts.forDecoder(message), bytes, transactions);
      case 'T' -> {
        transactions.truncating(
            IntStream.range(0, message.getInt(start + 1))
                .map(i -> message.getInt(start + TRUNCATED_OIDS_OFFSET + i * Integer.BYTES))
                .mapToObj(Integer::toUnsignedLong)
                .collect(toSet()));
        decodeChanges(message, bytes, transactions);
      }
      default -> {
        // Types and origins say nothing that the catalog does not.
      }
    }
  }

  private void decodeChanges(ByteBuffer message, int bytes, TransactionAssembler transactions)
      throws SQLException, InterruptedException {
    decoder.processMessage(
        message,
        change -> transactions.change(oidIn(change.getTable()), new Change(change), bytes),
        types);
  }

  private static WalOffset.Transaction transaction(long commit, ReplicationMessage begin) {
    long micros = ChronoUnit.MICROS.between(Instant.EPOCH, begin.getCommitTime());
    return new WalOffset.Transaction(commit, begin.getTransactionId().orElseThrow(), micros, 0);
  }

  private static long oidIn(String quoted) {
    return Long.parseLong(quoted, 1, quoted.length() - 1, 10);
  }

  /**
   * Answers at once that a column is text. Debezium asks for each value, with a name that it
   * builds.
   */
  private static final class TextTypes extends TypeRegistry {
    private final PostgresType text = get(Oid.TEXT);

    TextTypes(PostgresConnection connection) {
      super(connection, Set.of("pg_catalog"));
    }

    @Override
    public PostgresType get(String schema, String name) {
      return text;
    }
  }

  /** Each table under its oid for a name. */
  private static final class TextTables extends PostgresSchema {

    private final Map<Integer, io.debezium.relational.Table> byOid = new HashMap<>();

    TextTables(DebeziumConnections debezium) {
      super(
          new CdcSourceTaskContext<>(debezium.options(), debezium.config(), Map.of()),
          null,
          null,
          null,
          new CustomConverterRegistry(List.of()));
    }

    void add(RelationMessage relation) {
      TableId id = new TableId(null, null, Long.toString(relation.oid()));
      TableEditor table = io.debezium.relational.Table.editor().tableId(id);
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
