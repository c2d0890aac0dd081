package dev.firn.apply.schedule;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.LandedOffset;
import dev.firn.buffer.control.RewindRequest;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What the loaders have said that Snowflake has committed to the change logs. */
public record LandedProgress(Map<String, LandedOffset> landed, Map<String, RewindRequest> rewinds) {

  public static LandedProgress read(ControlTopic controlTopic) {
    return new LandedProgress(
        controlTopic.read(ControlEntry.LANDED), controlTopic.read(ControlEntry.REWINDS));
  }

  /** Whether all of the table's records after a {@code seq} have landed. */
  public boolean covers(TableState table, long after) {
    RewindRequest rewind = rewinds.get(table.table().key());
    long unneeded = Math.max(after, rewind == null ? 0 : rewind.afterSeq());
    List<Long> reached = of(table);
    return IntStream.range(0, reached.size())
        .allMatch(
            partition ->
                table.lastSeqs().get(partition) <= Math.max(unneeded, reached.get(partition)));
  }

  /** The same for those since its last snapshot began. */
  public boolean coversBaseline(TableState table) {
    return covers(table, table.baseline() == null ? 0 : table.baseline().startSeq());
  }

  /** For each partition, the last {@code seq} that has landed since the table's last rewind. */
  public List<Long> of(TableState table) {
    return IntStream.range(0, table.lastSeqs().size())
        .mapToObj(partition -> landed.get(LandedOffset.key(table.topic(), partition)))
        .map(
            last -> last != null && last.generation() == generation(table.table()) ? last.seq() : 0)
        .toList();
  }

  long generation(TableId table) {
    RewindRequest rewind = rewinds.get(table.key());
    return rewind == null ? 0 : rewind.generation();
  }
}
