package dev.firn.capture.snapshot;

import dev.firn.change.TableId;
import dev.firn.source.ReadReplica;
import dev.firn.source.Source;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.lang3.function.FailableRunnable;
import org.apache.kafka.common.utils.KafkaThread;
import org.jspecify.annotations.Nullable;

/** The threads and connections that read one table. The first failure of any is the task's. */
final class SnapshotThreads {
  private final Source source;
  private final TableId table;
  private final List<Thread> threads = new ArrayList<>();
  private final List<TableReader> readers = new ArrayList<>();
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
  private boolean cancelled;
  private int running;
  private @Nullable ReadReplica replica;

  SnapshotThreads(Source source, TableId table) {
    this.source = source;
    this.table = table;
  }

  /** The work runs even if the task was cancelled, so that it can free what it holds. */
  synchronized Thread start(FailableRunnable<InterruptedException> work) {
    Thread thread =
        KafkaThread.daemon(
            "read " + table,
            () -> {
              try {
                work.run();
              } catch (InterruptedException | RuntimeException | Error e) {
                fail(e);
              } finally {
                ended();
              }
            });
    running++;
    threads.add(thread);
    thread.start();
    if (cancelled) {
      thread.interrupt();
    }
    return thread;
  }

  private synchronized void ended() {
    if (--running == 0 && replica != null) {
      replica.close();
    }
  }

  /** The replica that new readers will read, unless there is none that can have the table. */
  @Nullable ReadReplica chooseReplica(SourceTable definition) {
    ReadReplica found = source.replica().orElse(null);
    setReplica(found);
    if (found == null || found.canHave(definition)) {
      return found;
    }
    found.close();
    setReplica(null);
    return null;
  }

  private synchronized void setReplica(@Nullable ReadReplica chosen) {
    replica = chosen;
  }

  synchronized boolean readReplica() {
    return replica != null;
  }

  /** One that {@link #cancel} closes too. */
  synchronized TableReader newReader() throws InterruptedException {
    if (cancelled) {
      throw new InterruptedException();
    }
    TableReader reader = replica == null ? source.reader() : replica.reader();
    readers.add(reader);
    return reader;
  }

  synchronized boolean areSeveral() {
    return threads.size() > 1;
  }

  void fail(Throwable cause) {
    failure.compareAndSet(null, cause);
  }

  @Nullable Throwable failure() {
    return failure.get();
  }

  void cancel() {
    List<TableReader> open;
    synchronized (this) {
      cancelled = true;
      threads.forEach(Thread::interrupt);
      open = List.copyOf(readers);
      if (replica != null) {
        replica.close();
      }
    }
    open.forEach(TableReader::close);
  }
}
