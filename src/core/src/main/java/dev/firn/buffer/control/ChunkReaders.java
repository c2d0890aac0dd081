package dev.firn.buffer.control;

import static java.util.stream.Collectors.toMap;

import dev.firn.change.ChunkTally;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** The destinations and kamelets' groups that need a source's chunks, and how far each has come. */
public record ChunkReaders(ControlTopic controlTopic) {
  /** One of them, as the control topic had it at one time. */
  public record Progress(String reader, Instant lastSeen, Map<String, ChunkTally> done) {
    /** The chunks of a table that it needs no more. */
    public ChunkTally of(String topic, int partitions) {
      return IntStream.range(0, partitions)
          .mapToObj(partition -> done.getOrDefault(key(reader, topic, partition), ChunkTally.NONE))
          .min(Comparator.comparingLong(ChunkTally::seq))
          .orElse(ChunkTally.NONE);
    }
  }

  public static String destination(Optional<String> name) {
    return name.map(further -> "destination " + further).orElse("apply");
  }

  public static String kameletGroup(String group) {
    return "group " + group;
  }

  /** From now on, capture keeps each chunk until this reader has it too. */
  public void register(String reader) {
    controlTopic.post(ControlEntry.CHUNK_READERS, reader, Instant.now());
  }

  public void finish(String reader, String topic, IntStream partitions, ChunkTally tally) {
    controlTopic.post(
        ControlEntry.CHUNKS_DONE,
        partitions
            .boxed()
            .collect(toMap(partition -> key(reader, topic, partition), partition -> tally)));
    register(reader);
  }

  public Progress progress(String reader) {
    return new Progress(reader, Instant.now(), controlTopic.read(ControlEntry.CHUNKS_DONE));
  }

  public List<Progress> all() {
    Map<String, ChunkTally> done = controlTopic.read(ControlEntry.CHUNKS_DONE);
    return controlTopic.read(ControlEntry.CHUNK_READERS).entrySet().stream()
        .map(seen -> new Progress(seen.getKey(), seen.getValue(), done))
        .toList();
  }

  private static String key(String reader, String topic, int partition) {
    return reader + "/" + LandedOffset.key(topic, partition);
  }
}
