package dev.firn.capture.steps;

import dev.firn.capture.state.CaptureStore;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.warehouse.chunk.Chunk;
import dev.firn.warehouse.chunk.ChunkWriter;
import dev.firn.warehouse.chunk.NumberedChunk;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Sends one batch's changes and chunks in their order, and counts them. Rows that a snapshot has
 * read for steps to see are gathered into chunks here.
 */
final class BatchSender implements AutoCloseable {
  /** Rows that follow each other in their table. They are numbered anew, without the gaps. */
  private record Run(Change first, List<String> columns, ChunkWriter writer) {}

  private final CaptureStore store;
  private final PendingCaptureState state;
  private final int chunkBytes;
  private final Map<CapturedTable, Run> runs = new LinkedHashMap<>();

  BatchSender(CaptureStore store, PendingCaptureState state, int chunkBytes) {
    this.store = store;
    this.state = state;
    this.chunkBytes = chunkBytes;
  }

  void send(CaptureBatch batch) {
    Deque<NumberedChunk> chunks = new ArrayDeque<>(batch.chunks);
    for (Change change : batch.changes) {
      state.renames().countedUpTo(change.seq());
      while (!chunks.isEmpty() && chunks.getFirst().firstSeq() < change.seq()) {
        send(chunks.removeFirst());
      }
      CapturedTable table = state.table(change.schema().table());
      if (change.op() == Op.READ && table.gathersReads()) {
        gather(table, change);
      } else {
        send(table, change);
      }
    }
    state.renames().countedUpTo(Long.MAX_VALUE);
    chunks.forEach(this::send);
    List.copyOf(runs.keySet()).forEach(this::endRun);
  }

  private void gather(CapturedTable table, Change change) {
    Run run = runs.get(table);
    if (run == null || !run.first.origin().equals(change.origin())) {
      endRun(table);
      run =
          new Run(
              change, change.schema().columnNames(), new ChunkWriter(change.schema(), chunkBytes));
      runs.put(table, run);
    }
    run.writer.row(run.columns, change.row());
    if (!run.writer.takeRowsApart().isEmpty()) {
      send(table, change);
    }
  }

  private void endRun(CapturedTable table) {
    Run run = runs.isEmpty() ? null : runs.remove(table);
    if (run != null) {
      long seq = run.first.seq();
      for (Chunk chunk : run.writer.takeChunks()) {
        send(new NumberedChunk(run.first.schema(), seq, run.first.origin().time(), chunk));
        seq += chunk.rows();
      }
    }
  }

  private void send(CapturedTable table, Change change) {
    endRun(table);
    table.count(store.send(change, table), change.seq());
  }

  private void send(NumberedChunk chunk) {
    CapturedTable table = state.table(chunk.schema().table());
    table.count(chunk, store.send(chunk, table));
  }

  @Override
  public void close() {
    runs.values().forEach(run -> run.writer.close());
  }
}
