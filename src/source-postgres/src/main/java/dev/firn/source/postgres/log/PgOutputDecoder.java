package dev.firn.source.postgres.log;

import dev.firn.change.Op;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.slot.WalOffset;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads pgoutput's messages, and leaves each value where it is. Debezium's decoder makes several
 * objects of every value, alters or drops many, takes a table's columns from today's catalog,
 * garbles names that are not ASCII and refuses columns that differ only in case.
 */
final class PgOutputDecoder {
  /**
   * An insert, update or delete; with none of its parts, a truncation.
   *
   * @param oldTuple an update has one only if its key changed, or whole rows are logged
   */
  record Change(@Nullable Op op, @Nullable Tuple oldTuple, @Nullable Tuple newTuple) {}

  /**
   * A row's values, in the order of its {@link RelationMessage}'s columns.
   *
   * @param starts where each is in the message, for a {@link TupleValueDecoder}
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and too many to copy.
  record Tuple(byte[] message, int[] starts) {
    private static final int NULL = -1;
    private static final int UNCHANGED = -2;

    /** Whether it is a large value that has not changed, which the log leaves out. */
    boolean isUnchanged(int place) {
      return starts[place] == UNCHANGED;
    }

    boolean isNull(int place) {
      return starts[place] == NULL;
    }

    /** Null for NULL. */
    byte @Nullable [] bytes(int place) {
      return isNull(place) ? null : TupleValueDecoder.bytes(message, starts[place]);
    }
  }

  private static final Change TRUNCATION = new Change(null, null, null);

  /** The log counts its microseconds from 2000. */
  private static final long EPOCH_MICROS = 946_684_800_000_000L;

  private final ServerEncoding encoding;

  PgOutputDecoder(ServerEncoding encoding) {
    this.encoding = encoding;
  }

  /** Rows keep the message's array, which the driver makes anew each time. */
  void decode(ByteBuffer message, TransactionAssembler transactions) {
    int bytes = message.remaining();
    byte kind = message.get();
    switch (kind) {
      case 'B' -> {
        long commit = message.getLong();
        long micros = message.getLong() + EPOCH_MICROS;
        transactions.begin(new WalOffset.Transaction(commit, unsigned(message), micros, 0));
      }
      // After its flags and its own LSN.
      case 'C' -> transactions.commit(message.getLong(message.position() + 1 + Long.BYTES));
      case 'R' -> transactions.describe(RelationMessage.parse(message, encoding));
      case 'I', 'U', 'D' -> transactions.change(unsigned(message), change(kind, message), bytes);
      case 'T' -> truncate(message, bytes, transactions);
      default -> {
        // Types and origins say nothing that the catalog does not.
      }
    }
  }

  private static Change change(byte kind, ByteBuffer message) {
    boolean hasOld = message.get() != 'N';
    Tuple first = tuple(message);
    if (kind == 'D') {
      return new Change(Op.DELETE, first, null);
    }
    if (!hasOld) {
      return new Change(kind == 'I' ? Op.CREATE : Op.UPDATE, null, first);
    }
    message.get();
    return new Change(Op.UPDATE, first, tuple(message));
  }

  private static Tuple tuple(ByteBuffer message) {
    int[] starts = new int[message.getShort()];
    byte[] bytes = message.array();
    int at = message.arrayOffset() + message.position();
    for (int place = 0; place < starts.length; place++) {
      switch (bytes[at++]) {
        case 'n' -> starts[place] = Tuple.NULL;
        case 'u' -> starts[place] = Tuple.UNCHANGED;
        case 't' -> {
          starts[place] = at + Integer.BYTES;
          at = starts[place] + TupleValueDecoder.length(bytes, starts[place]);
        }
        default -> throw new IllegalStateException("The log has a value of an unknown kind");
      }
    }
    message.position(at - message.arrayOffset());
    return new Tuple(bytes, starts);
  }

  private static void truncate(ByteBuffer message, int bytes, TransactionAssembler transactions) {
    int count = message.getInt();
    // Whether it was with CASCADE or RESTART IDENTITY.
    message.get();
    List<Long> relations = Stream.generate(() -> unsigned(message)).limit(count).toList();
    transactions.truncating(Set.copyOf(relations));
    relations.forEach(relation -> transactions.change(relation, TRUNCATION, bytes));
  }

  private static long unsigned(ByteBuffer message) {
    return Integer.toUnsignedLong(message.getInt());
  }
}
