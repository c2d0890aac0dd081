package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Entry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The stored tables as one session sees them. */
public interface Tables {
  /** What can follow FROM: the row id and the stored columns, with the session's own changes. */
  String rows(Entry table);

  long committedRowCount(Entry table);

  /** The committed offset token of each streaming channel of the table, by the channel's name. */
  Map<String, Optional<String>> offsetTokens(Entry table);

  /** What has been noted about an object since then, oldest first. */
  <T> List<T> notes(Entry entry, String topic, Instant since, Class<T> type);
}
