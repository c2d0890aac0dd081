package dev.firn.apply;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Landed;
import dev.firn.buffer.state.Rewind;
import dev.firn.buffer.state.Section;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What the loaders have said that Snowflake has committed to the change logs. */
record Arrivals(Map<String, Landed> landed, Map<String, Rewind> rewinds) {

  static Arrivals read(Board board) {
    return new Arrivals(board.read(Section.LANDED), board.read(Section.REWINDS));
  }

  /** Whether all of the table's records after a {@code seq} have landed. */
  boolean covers(TableState table, long after) {
    Rewind rewind = rewinds.get(table.table().key());
    long unneeded = Math.max(after, rewind == null ? 0 : rewind.afterSeq());
    List<Long> reached = of(table);
    return IntStream.range(0, reached.size())
        .allMatch(
            partition ->
                table.lastSeqs().get(partition) <= Math.max(unneeded, reached.get(partition)));
  }

  /** For each partition, the last {@code seq} that has landed since the table's last rewind. */
  List<Long> of(TableState table) {
    return IntStream.range(0, table.lastSeqs().size())
        .mapToObj(partition -> landed.get(Landed.key(table.topic(), partition)))
        .map(
            last -> last != null && last.generation() == generation(table.table()) ? last.seq() : 0)
        .toList();
  }

  long generation(TableId table) {
    Rewind rewind = rewinds.get(table.key());
    return rewind == null ? 0 : rewind.generation();
  }
}
