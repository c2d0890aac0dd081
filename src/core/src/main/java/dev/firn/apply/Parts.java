package dev.firn.apply;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import java.time.InstantSource;
import java.util.List;
import java.util.function.Supplier;

/** What all the steps of one source's rounds work with. */
record Parts(
    CaptureState capture,
    Board board,
    Supplier<List<DeadLetter>> deadLetters,
    Lanes lanes,
    Session session,
    Catalog catalog,
    StateStore store,
    Destinations destinations,
    InstantSource clock) {

  /** The same, for work on another of the lanes. */
  Parts on(Session other) {
    return new Parts(
        capture, board, deadLetters, lanes, other, new Catalog(other), store, destinations, clock);
  }

  TableSchema schema(TableState table) {
    return capture
        .schema(table.table(), table.schemaVersion())
        .orElseThrow(() -> new IllegalStateException("Kafka lacks the schema of " + table.table()));
  }

  /** The table's schemas up to its present one, oldest first, as long as column ids have held. */
  List<TableSchema> lineage(TableState table) {
    TableSchema present = schema(table);
    long lineage = present.lineage();
    if (lineage == present.version()) {
      return List.of(present);
    }
    return capture.schemas(table.table()).stream()
        .filter(schema -> schema.lineage() == lineage && schema.version() <= table.schemaVersion())
        .toList();
  }
}
