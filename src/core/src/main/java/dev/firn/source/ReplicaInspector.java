package dev.firn.source;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes definitions from the primary, and rows from the source's replica once that has caught up.
 * Without a replica, it takes both from the primary.
 */
public final class ReplicaInspector implements SourceInspector {
  private final Source source;
  private final SourceInspector primary;
  private final @Nullable ReadReplica replica;
  private final SourceInspector ofReplica;
  private Duration patience = Duration.ofSeconds(30);
  private boolean caughtUp;
  private boolean gaveUp;

  public ReplicaInspector(Source source) {
    this.source = source;
    this.primary = source.inspector();
    this.replica = source.replica().orElse(null);
    this.ofReplica = replica == null ? primary : replica.inspector();
  }

  /**
   * Has the next read wait for all that is committed by then.
   *
   * @param limit after which that read fails with {@code REPLICA_BEHIND}
   */
  public synchronized void refresh(Duration limit) {
    caughtUp = false;
    patience = limit;
  }

  public boolean hasReplica() {
    return replica != null;
  }

  /** Null for the primary. Once one wait has run out, the other tables do not each wait as long. */
  private synchronized @Nullable ReadReplica serverOf(SourceTable table) {
    if (replica == null || !replica.canHave(table)) {
      return null;
    }
    Instant deadline = Instant.now().plus(gaveUp ? Duration.ZERO : patience);
    caughtUp = caughtUp || replica.catchUp(List.of(table), awaited -> mayWait(deadline, awaited));
    gaveUp = false;
    return replica;
  }

  private boolean mayWait(Instant deadline, String awaited) {
    gaveUp = Instant.now().isAfter(deadline);
    if (gaveUp) {
      throw new SourceException(
          SourceException.Kind.REPLICA_BEHIND, "It cannot be read until " + awaited);
    }
    return true;
  }

  private SourceInspector inspectorOf(SourceTable table) {
    return serverOf(table) == null ? primary : ofReplica;
  }

  /** A reader on the server that scans this table. */
  public TableReader reader(SourceTable table) {
    ReadReplica server = serverOf(table);
    return server == null ? source.reader() : server.reader();
  }

  @Override
  public List<SourceTable> tables() {
    return primary.tables();
  }

  @Override
  public void scan(SourceTable table, String condition, Consumer<List<@Nullable Object>> rows) {
    inspectorOf(table).scan(table, condition, rows);
  }

  @Override
  public List<Part> parts(SourceTable table, int most, int leastBytes) {
    return inspectorOf(table).parts(table, most, leastBytes);
  }

  @Override
  public long count(SourceTable table) {
    return inspectorOf(table).count(table);
  }

  @Override
  public void close() {
    primary.close();
    if (replica != null) {
      ofReplica.close();
      replica.close();
    }
  }
}
