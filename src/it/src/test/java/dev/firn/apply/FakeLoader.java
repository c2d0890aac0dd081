package dev.firn.apply;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.LandedOffset;
import dev.firn.buffer.control.RewindRequest;
import dev.firn.buffer.control.StageReport;
import dev.firn.change.TableId;
import dev.firn.snowflake.files.InternalStage;
import dev.firn.snowflake.files.StageName;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.ChunkFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Lands records as the load stage does, rewinds included. */
public final class FakeLoader {

  private final ApplyFixture fixture;
  private final SnowflakeSessionPool sessions;
  private final Map<String, LandedOffset> landed = new HashMap<>();

  /** How many more times Snowflake skips the row of a seq, or loses the chunk that ends there. */
  private final Map<Long, Integer> skips = new HashMap<>();

  private final Set<TableId> stuck = new HashSet<>();
  private final Set<ChangeLog> created = new HashSet<>();

  FakeLoader(ApplyFixture fixture) {
    this.fixture = fixture;
    this.sessions =
        new SnowflakeSessionPool(null, () -> fixture.account.connect("apply-test-loader"));
  }

  public void skip(long seq, int times) {
    skips.put(seq, times);
  }

  public void stick(FakeTable table, boolean on) {
    if (on) {
      stuck.add(table.id);
    } else {
      stuck.remove(table.id);
    }
  }

  void land() {
    for (FakeTable table : fixture.capture.tables()) {
      if (!stuck.contains(table.id)) {
        land(table);
      }
    }
    fixture.controlTopic.post(ControlEntry.LANDED, landed);
    fixture.controlTopic.post(
        ControlEntry.STAGES, "load", new StageReport(fixture.now(), true, 0, null, false));
  }

  private void land(FakeTable table) {
    RewindRequest rewind =
        fixture
            .controlTopic
            .read(ControlEntry.REWINDS)
            .getOrDefault(table.id.key(), new RewindRequest("", 0, 0));
    List<FakeTable.Sent> due = new ArrayList<>();
    for (FakeTable.Sent sent : table.topic) {
      String key = LandedOffset.key(table.id.key(), sent.partition());
      LandedOffset last = landed.get(key);
      if (last == null || last.generation() != rewind.generation() || last.seq() < sent.seq()) {
        landed.put(key, new LandedOffset("topic", 0, sent.seq(), rewind.generation()));
        if (sent.seq() > rewind.afterSeq()) {
          due.add(sent);
        }
      }
    }
    deliver(table, due);
  }

  /** Lands a table's last records a second time. */
  void repeat(FakeTable table, int records) {
    deliver(
        table, table.topic.subList(Math.max(0, table.topic.size() - records), table.topic.size()));
  }

  private void deliver(FakeTable table, List<FakeTable.Sent> records) {
    ChangeLog log = ChangeLog.of(fixture.name, table.id);
    if (!records.isEmpty() && created.add(log)) {
      fixture.sql(log.createSchema());
      fixture.sql(log.createTable());
      fixture.sql("USE SCHEMA " + fixture.schema);
    }
    List<String> rows = new ArrayList<>();
    for (FakeTable.Sent sent : records) {
      if (sent.logRow() == null) {
        table.chunks.stream()
            .filter(chunk -> sent.partition() == 0 && chunk.tally().seq() == sent.seq())
            .forEach(chunk -> stage(table, log.in(fixture.account.database()), chunk));
      } else if (!isSkipped(sent.seq())) {
        rows.add("(" + Sql.text(sent.logRow()) + ")");
      }
    }
    if (!rows.isEmpty()) {
      insert(log, rows);
    }
  }

  private boolean isSkipped(long seq) {
    return skips.merge(seq, -1, Integer::sum) >= 0;
  }

  private void stage(FakeTable table, QualifiedName log, FakeTable.SentChunk chunk) {
    if (!isSkipped(chunk.tally().seq())) {
      new InternalStage(sessions, StageName.of(null, log))
          .put(chunk.content().file(), ChunkFile.folder(log), chunk.file().name());
    }
    fixture.controlTopic.post(ControlEntry.CHUNKS_STAGED, table.id.key(), chunk.tally());
  }

  void close() {
    sessions.close();
  }

  private void insert(ChangeLog log, List<String> rows) {
    fixture.sql(
        """
        INSERT INTO %s SELECT R:SEQ::NUMBER, R:OP::VARCHAR, R:CHANGED_AT::VARCHAR::TIMESTAMP_TZ, R:TX::VARCHAR,
          R:POSITION::VARCHAR, R:SCHEMA_VERSION::NUMBER, R:ROW_KEY::VARCHAR, R:DATA, R:BEFORE, R:PARTIAL::BOOLEAN, R:OVERFLOWS::NUMBER
        FROM (SELECT PARSE_JSON(COLUMN1) AS R FROM VALUES %s)"""
            .formatted(log.sqlName(), String.join(", ", rows)));
  }
}
