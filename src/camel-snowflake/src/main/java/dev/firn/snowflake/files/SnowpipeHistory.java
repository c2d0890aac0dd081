package dev.firn.snowflake.files;

import dev.firn.snowflake.IngestException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a pipe loaded too long ago for its reports. Snowflake lets each record of that history be
 * read only a few times, so all channels share what was read, and a scan adds only what is new.
 */
final class SnowpipeHistory {
  /** Within the ten minutes that the pipe's reports cover. */
  private static final Duration SCAN_EVERY = Duration.ofMinutes(3);

  /** Covers the other channels' files, and a load that was recorded late. */
  private static final Duration MARGIN = Duration.ofMinutes(5);

  private final SnowpipeApi api;
  private final String pipe;
  private final Map<String, FileLoadResult> loads = new HashMap<>();
  private Instant readFrom = Instant.MAX;
  private Instant readUntil = Instant.MIN;
  private Instant throttledUntil = Instant.MIN;

  SnowpipeHistory(SnowpipeApi api, String pipe) {
    this.api = api;
    this.pipe = pipe;
  }

  /** Nothing does not prove that the file was not loaded, so ask again later. Blocks. */
  synchronized Optional<FileLoadResult> find(String path, Instant since) {
    Instant now = Instant.now();
    boolean continues = !since.isBefore(readFrom) && since.isBefore(readUntil);
    if (!loads.containsKey(path)
        && now.isAfter(throttledUntil)
        && (!continues || now.isAfter(readUntil.plus(SCAN_EVERY)))) {
      scan((continues ? readUntil : since).minus(MARGIN), continues, now);
    }
    return Optional.ofNullable(loads.get(path));
  }

  private void scan(Instant from, boolean continues, Instant now) {
    try {
      Map<String, FileLoadResult> found = api.loadHistoryScan(pipe, from);
      if (!continues) {
        loads.clear();
        readFrom = from;
      }
      found.forEach((path, loaded) -> loads.merge(path, loaded, FileLoadResult::larger));
      readUntil = now;
    } catch (IngestException e) {
      if (e.reason() != IngestException.Reason.THROTTLED) {
        throw e;
      }
      throttledUntil = now.plus(Collections.max(List.of(SCAN_EVERY, e.retryAfter())));
    }
  }
}
