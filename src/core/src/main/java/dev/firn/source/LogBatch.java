package dev.firn.source;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of the log after which reading can resume with nothing lost or repeated. It either ends
 * between transactions, or holds only a part of one large transaction.
 *
 * @param sourceState what the source must remember to resume here, as far as it changed: its
 *     offset, its catalog. They are stored together with the events; null removes one
 * @param sourceTime all that was committed before this time has been delivered; null if no news
 * @param passedMark the highest {@link ChangeStream#mark} that the stream has passed, or 0
 */
public record LogBatch(
    List<SourceEvent> events,
    Map<String, @Nullable String> sourceState,
    boolean betweenTransactions,
    @Nullable Instant sourceTime,
    long passedMark) {}
