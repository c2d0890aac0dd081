package dev.firn.warehouse;

import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogListing;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps load and apply out of a warehouse that was filled before capture lost its state, which is a
 * gap. As nothing is written meanwhile, Firn can still go back to that state if it turns up.
 */
public final class LostStateCheck {
  private static final Logger LOG = LoggerFactory.getLogger(LostStateCheck.class);

  private final String pipelineName;
  private final SourceSettings source;

  /** The last epoch that was judged. Judging can wake a warehouse, and so is done once. */
  private long checkedEpoch;

  /** The warehouse's last change, while that is an earlier epoch's and no consent covers it. */
  private long orphanedSeq;

  public LostStateCheck(Settings settings, String source) {
    this.pipelineName = settings.name();
    this.source = settings.source(source);
  }

  /**
   * Why the checkpoint's epoch may not write to the warehouse, if it may not.
   *
   * @param consent the {@code seq} below which a person has let that epoch follow
   */
  public synchronized Optional<String> refusal(
      Checkpoint checkpoint, LongSupplier consent, SnowflakeSession session) throws SQLException {

    if (isExempt() || checkpoint.tables().isEmpty()) {
      return Optional.empty();
    }
    long epoch = checkpoint.epoch();
    boolean isNew = checkedEpoch != epoch;
    if (isNew) {
      long last = consent.getAsLong() >= epoch ? 0 : lastSeq(checkpoint, session);
      orphanedSeq = last < epoch ? last : 0;
      checkedEpoch = epoch;
    }
    if (orphanedSeq == 0 || orphanedSeq < consent.getAsLong()) {
      orphanedSeq = 0;
      return Optional.empty();
    } else if (isNew) {
      LOG.warn("{}", message());
    }
    return Optional.of(message());
  }

  /** The same from a listing alone, for a state that has never reached the warehouse. */
  public Optional<String> refusalOfNewState(Collection<TableId> tables, SnowflakeSession session)
      throws SQLException {
    if (isExempt()) {
      return Optional.empty();
    }
    Map<String, ChangeLogListing.ListedTable> listed =
        ChangeLogListing.tables(ChangeLog.schemaOf(pipelineName), session);
    List<String> logs =
        tables.stream()
            .map(table -> ChangeLog.of(pipelineName, table).name())
            .filter(listed::containsKey)
            .toList();
    boolean wasFilled =
        !logs.isEmpty()
            && Stream.concat(logs.stream(), Stream.of(ApplyStateTable.NAME))
                .map(listed::get)
                .anyMatch(table -> table != null && table.rows() > 0);
    return wasFilled ? Optional.of(message()) : Optional.empty();
  }

  /** Debezium's topics are read again from their start, and show their own gaps. */
  private boolean isExempt() {
    return source.snapshotsOnGap() || source.readsTopics();
  }

  /** The source's last change in the warehouse, or 0. A first start needs only a listing. */
  private long lastSeq(Checkpoint checkpoint, SnowflakeSession session) throws SQLException {
    String schema = ChangeLog.schemaOf(pipelineName);
    Map<String, ChangeLogListing.ListedTable> listed = ChangeLogListing.tables(schema, session);
    Predicate<String> hasRows = name -> listed.containsKey(name) && listed.get(name).rows() > 0;
    List<ChangeLog> logs =
        checkpoint.tables().keySet().stream()
            .map(table -> ChangeLog.of(pipelineName, table))
            .filter(log -> listed.containsKey(log.name()))
            .toList();
    long last = 0;
    if (!logs.isEmpty() && hasRows.test(ApplyStateTable.NAME)) {
      String query = new ApplyStateTable(schema, source.name()).selectLastWatermark();
      last = session.queryOne(query, row -> row.getLong(1));
    }
    for (ChangeLog log : logs) {
      if (last < checkpoint.epoch() && hasRows.test(log.name())) {
        String query = "SELECT MAX(SEQ) FROM " + log.sqlName();
        last = Math.max(last, session.queryOne(query, row -> row.getLong(1)));
      }
    }
    return last;
  }

  private String message() {
    return "Snowflake has changes of %1$s that Kafka's state knows nothing of, so going on would leave a gap. Most likely Firn was started in another working folder, or with another data.dir or kafka.brokers: start it with the former one, and nothing is lost. If that state is gone, run `firn snapshot '%1$s.*.*'` (source.%1$s.on-gap = snapshot goes on unasked)."
        .formatted(source.name());
  }
}
