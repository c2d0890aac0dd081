package dev.firn.source.mysql.log;

import com.github.shyiko.mysql.binlog.GtidSet;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.GtidEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.GtidEventDataDeserializer;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** MySQL's GTIDs, which form sets. */
public record MySqlBinlog() implements BinlogDialect {

  @Override
  public @Nullable TransactionStart transactionStart(BinlogEvent event) {
    if (event.type() != EventType.GTID && event.type() != EventType.ANONYMOUS_GTID) {
      return null;
    }
    GtidEventData data = event.parse(new GtidEventDataDeserializer());
    long micros =
        data.getOriginalCommitTimestamp() != 0
            ? data.getOriginalCommitTimestamp()
            : data.getImmediateCommitTimestamp();
    String gtid =
        event.type() == EventType.GTID
            ? data.getMySqlGtid().getServerId() + ":" + data.getMySqlGtid().getTransactionId()
            : null;
    return new TransactionStart(
        gtid, Instant.EPOCH.plus(micros, ChronoUnit.MICROS), false, null, false);
  }

  @Override
  public Gtids gtids(String text) {
    return new Executed(new GtidSet(untagged(text)));
  }

  @Override
  public boolean hasGtidSets() {
    return true;
  }

  @Override
  public boolean isGtid(String transaction) {
    return BinlogOffset.isGtid(transaction);
  }

  @Override
  public End end(MySqlSession session) {
    return session.binlogStatus(
        row ->
            new End(
                new BinlogPosition(row.getString("File"), row.getLong("Position")),
                untagged(row.getString("Executed_Gtid_Set"))));
  }

  @Override
  public boolean findsGtids(MySqlSession session) {
    String executed = session.text("SELECT @@global.gtid_executed").replace("\n", "");
    return session.text("SELECT @@global.gtid_mode").equals("ON")
        && untagged(executed).equals(executed);
  }

  @Override
  public String notExecuted(String gtids, MySqlSession session) {
    return session.text("SELECT GTID_SUBTRACT(?, @@global.gtid_executed)", gtids).replace("\n", "");
  }

  @Override
  public String purgedBeyond(String gtids, MySqlSession session) {
    return session.text("SELECT GTID_SUBTRACT(@@global.gtid_purged, ?)", gtids).replace("\n", "");
  }

  /** Firn does not track the GTIDs that have a tag, as they can since MySQL 8.3. */
  private static String untagged(String gtids) {
    return Arrays.stream(gtids.replace("\n", "").split(",", -1))
        .map(set -> set.replaceFirst(":[A-Za-z_].*", ""))
        .filter(set -> set.contains(":"))
        .collect(Collectors.joining(","));
  }

  private record Executed(GtidSet set) implements Gtids {
    @Override
    public void add(String gtid) {
      set.add(gtid);
    }

    @Override
    public boolean contains(String gtid) {
      int colon = gtid.indexOf(':');
      long number = Long.parseLong(gtid.substring(colon + 1));
      GtidSet.UUIDSet own = set.getUUIDSet(gtid.substring(0, colon));
      return own != null
          && own.getIntervals().stream()
              .anyMatch(run -> run.getStart() <= number && number <= run.getEnd());
    }

    @Override
    public String text() {
      return set.toString();
    }
  }
}
