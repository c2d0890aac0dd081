package dev.firn.buffer.state;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where capture stands, written last in each of its transactions.
 *
 * @param seq the last number given out
 * @param checkpointSeq the last {@code seq} that ended a source transaction. Stored tables stand
 *     there
 * @param open while a source transaction is only partly written, the tables as it has left them so
 *     far; null between transactions
 * @param toleratedNames names in rules and steps that matched nothing when the pipeline was
 *     upgraded to a release that refuses those; null before that
 * @see Checkpoint
 */
public record CapturePosition(
    long epoch,
    long seq,
    long checkpointSeq,
    Instant sourceTime,
    long urgentSeq,
    Map<String, Long> answers,
    @Nullable List<StoredTable> open,
    @Nullable Set<String> toleratedNames) {}
