package dev.firn.standin.api;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.firn.standin.Faults;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.engine.StoredChannel;
import dev.firn.standin.engine.StreamedRowWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every streaming channel: who may append to it, and what waits to commit. */
public final class OpenChannels implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(OpenChannels.class);
  private static final long MAX_WAITING_BYTES = 64 << 20;
  private static final long TEXT_BYTES_PER_COMMIT = 32 << 20;
  private static final int MAX_CHANNELS_PER_PIPE = 2_000;

  /** Without a continuation token, the channel must be opened again. */
  record Status(StoredChannel state, @Nullable String continuationToken) {}

  private record Key(long table, String name) {}

  private record Waiting(Key key, AppendedRowset rows, boolean skipFirst) {}

  private final StreamedRowWriter rowWriter;

  /** Held while storage is written, before the monitor. Fair, so that commits starve no open. */
  private final Lock storage = new ReentrantLock(true);

  private final Map<Key, StoredChannel> states = new HashMap<>();
  private final Map<Key, String> continuationTokens = new HashMap<>();
  private final Map<Key, ChannelRate> rates = new HashMap<>();
  private final Deque<Waiting> waiting = new ArrayDeque<>();

  public OpenChannels(StreamedRowWriter rowWriter) {
    this.rowWriter = rowWriter;
    rowWriter.channels().forEach(state -> states.put(new Key(state.table(), state.name()), state));
  }

  /** Fences the earlier writer and discards what it has not committed. */
  Status open(
      CatalogObject table, String name, @Nullable String offsetToken, boolean failOnUncommitted) {
    Key key = new Key(table.id(), name);
    storage.lock();
    try {
      Optional<StoredChannel> before = fence(key, failOnUncommitted);
      StoredChannel state = before.orElseGet(() -> create(table, name)).advanced(offsetToken, 0);
      if (!before.equals(Optional.of(state))) {
        rowWriter.commit(Set.of(), () -> List.of(state));
      }
      synchronized (this) {
        states.put(key, state);
        return new Status(state, nextToken(key));
      }
    } finally {
      storage.unlock();
    }
  }

  void drop(CatalogObject table, String name, boolean failOnUncommitted) {
    Key key = new Key(table.id(), name);
    storage.lock();
    try {
      rowWriter.remove(List.of(fence(key, failOnUncommitted).orElseThrow(OpenChannels::missing)));
      synchronized (this) {
        states.remove(key);
        rates.remove(key);
      }
    } finally {
      storage.unlock();
    }
  }

  /** Returns the token for the next append. */
  synchronized String append(
      CatalogObject table,
      String name,
      String continuationToken,
      AppendedRowset rows,
      ServerContext server) {
    Key key = new Key(table.id(), name);
    if (!states.containsKey(key)) {
      throw missing();
    } else if (!continuationToken.equals(continuationTokens.get(key))) {
      throw new HttpError(
          400,
          "STALE_CONTINUATION_TOKEN_SEQUENCER",
          "The continuation token is stale. Open the channel again.");
    } else if (waiting.stream().mapToLong(each -> each.rows().body().length).sum()
        > MAX_WAITING_BYTES) {
      throw new HttpError(
          429, "ERR_TOO_MANY_REQUESTS", "Too many rows wait to commit. Retry later.");
    } else if (server.faults().limitsChannels()
        && !rates
            .computeIfAbsent(key, unused -> new ChannelRate())
            .admits(rows.arrival(), rows.size())) {
      server.meter().limited();
      throw new HttpError(
          429,
          "ERR_TOO_MANY_REQUESTS",
          "A channel takes 20 MB and ten requests a second. Retry later.");
    }
    waiting.add(new Waiting(key, rows, server.faults().strikes(Faults.Fault.SKIPPED_ROW)));
    return nextToken(key);
  }

  synchronized Optional<Status> status(CatalogObject table, String name) {
    Key key = new Key(table.id(), name);
    return Optional.ofNullable(states.get(key))
        .map(state -> new Status(state, continuationTokens.get(key)));
  }

  public void invalidateAll() {
    storage.lock();
    try {
      synchronized (this) {
        continuationTokens.clear();
        waiting.clear();
      }
    } finally {
      storage.unlock();
    }
  }

  /** Commits appends that have waited so long, each with its offset token. */
  public void commitOlderThan(Duration delay) {
    List<Waiting> due = List.of();
    storage.lock();
    try {
      due = due(Instant.now().minus(delay));
      if (!due.isEmpty()) {
        commit(due);
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      LOG.error(
          "The stand-in could not commit streamed rows; their channels must be opened again", e);
      due.forEach(each -> fence(each.key(), false));
    } finally {
      storage.unlock();
    }
  }

  private synchronized List<Waiting> due(Instant arrivedBy) {
    List<Waiting> due = new ArrayList<>();
    long bytes = 0;
    for (Waiting each : waiting) {
      if (each.rows().arrival().isAfter(arrivedBy) || bytes > TEXT_BYTES_PER_COMMIT) {
        break;
      }
      due.add(each);
      bytes += each.rows().size();
    }
    return due;
  }

  private void commit(List<Waiting> due) {
    Map<Key, StoredChannel> next = new HashMap<>();
    synchronized (this) {
      due.forEach(each -> next.put(each.key(), requireNonNull(states.get(each.key()))));
    }
    rowWriter.commit(
        next.keySet().stream().map(Key::table).collect(toSet()),
        () -> {
          for (Waiting each : due) {
            AppendedRowset rows = each.rows();
            next.computeIfPresent(
                each.key(),
                (key, state) ->
                    rowWriter.append(state, rows.lines(), rows.offsetToken(), each.skipFirst()));
          }
          return next.values();
        });
    synchronized (this) {
      states.putAll(next);
      due.forEach(each -> waiting.removeFirst());
    }
  }

  private synchronized Optional<StoredChannel> fence(Key key, boolean failOnUncommitted) {
    if (failOnUncommitted && waiting.stream().anyMatch(each -> each.key().equals(key))) {
      throw new HttpError(
          409,
          "ERR_CHANNEL_HAS_UNCOMMITTED_DATA",
          "The channel has rows that are not committed yet.");
    }
    waiting.removeIf(each -> each.key().equals(key));
    continuationTokens.remove(key);
    return Optional.ofNullable(states.get(key));
  }

  private synchronized StoredChannel create(CatalogObject table, String name) {
    if (states.keySet().stream().filter(key -> key.table() == table.id()).count()
        >= MAX_CHANNELS_PER_PIPE) {
      throw new HttpError(
          400, "ERR_CHANNEL_LIMIT_EXCEEDED", "A pipe may have 2,000 channels at most.");
    }
    return StoredChannel.of(table, name);
  }

  private String nextToken(Key key) {
    String token = UUID.randomUUID().toString();
    continuationTokens.put(key, token);
    return token;
  }

  private static HttpError missing() {
    return new HttpError(
        404,
        "ERR_CHANNEL_DOES_NOT_EXIST_OR_IS_NOT_AUTHORIZED",
        "The channel does not exist or is not authorized.");
  }

  @Override
  public void close() {
    storage.lock();
    try {
      invalidateAll();
      rowWriter.close();
    } finally {
      storage.unlock();
    }
  }
}
