package dev.firn.standin.api;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoad;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The rate limit of loadHistoryScan, which lets each record be read only a handful of times. */
final class HistoryScanLimit {
  private static final int MOST_READS = 5;
  private static final Duration PERIOD = Duration.ofHours(1);

  private record LoadedFile(long pipe, String path) {}

  private final Map<LoadedFile, Integer> reads = new HashMap<>();
  private Instant countedSince = Instant.now();

  synchronized void admit(CatalogObject pipe, List<FileLoad> loads) {
    if (Instant.now().isAfter(countedSince.plus(PERIOD))) {
      reads.clear();
      countedSince = Instant.now();
    }
    List<LoadedFile> files =
        loads.stream().map(load -> new LoadedFile(pipe.id(), load.path())).toList();
    if (files.stream().anyMatch(file -> reads.getOrDefault(file, 0) >= MOST_READS)) {
      throw new HttpError(429, "ERR_TOO_MANY_REQUESTS", "The history is read too often.");
    }
    files.forEach(file -> reads.merge(file, 1, Integer::sum));
  }
}
