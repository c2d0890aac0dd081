package dev.firn.apply.storage;

import dev.firn.apply.round.MergePlan;
import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.TableFootprint;
import dev.firn.change.TableId;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.storage.ListedTable;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Posts what the merged tables store and rewrite, for {@code status}. It needs no warehouse. */
public final class FootprintRecorder {
  private static final Logger LOG = LoggerFactory.getLogger(FootprintRecorder.class);
  private static final Duration LISTING_INTERVAL = Duration.ofHours(1);

  private final ApplySessionPool sessions;
  private final ApplyStateStore store;
  private final ControlTopic controlTopic;
  private final Map<QualifiedName, ListedTable> listed = new ConcurrentHashMap<>();
  private final Map<String, Instant> nextListings = new HashMap<>();

  public FootprintRecorder(
      ApplySessionPool sessions, ApplyStateStore store, ControlTopic controlTopic) {
    this.sessions = sessions;
    this.store = store;
    this.controlTopic = controlTopic;
  }

  /** After the round's transactions. */
  public void record(Round round, Instant now) throws SQLException {
    if (round.plans().isEmpty()) {
      return;
    }
    Map<TableId, QualifiedName> targets = new HashMap<>();
    for (TableId id : round.checkpoint().tables().keySet()) {
      TableLayout layout = store.watermarkOf(id).layout();
      if (layout != null) {
        targets.put(id, layout.target());
      }
    }
    Map<String, TableFootprint> posted = controlTopic.read(ControlEntry.FOOTPRINTS);
    Map<String, QualifiedName> outdated = new HashMap<>();
    targets.forEach(
        (id, target) -> {
          MergePlan plan = round.plans().get(id);
          boolean isDue = now.isAfter(nextListings.getOrDefault(target.schemaSql(), Instant.MIN));
          // A quiet table keeps its size, and there may be thousands of schemas.
          if (plan == null
              ? isDue && !posted.containsKey(id.key())
              : isDue || !plan.keepsLayout()) {
            outdated.put(target.schemaSql(), target);
          }
        });
    sessions.spread(List.copyOf(outdated.values()), QualifiedName::schemaSql, this::listSchemaOf);
    outdated.keySet().forEach(schema -> nextListings.put(schema, now.plus(LISTING_INTERVAL)));
    Map<String, TableFootprint> changed = new HashMap<>();
    targets.forEach(
        (id, target) -> {
          ListedTable table = listed.get(target);
          if (table != null) {
            TableFootprint before = posted.get(id.key());
            TableFootprint after =
                add(
                    TableFootprint.of(target, table, before, now),
                    round.plans().get(id),
                    table,
                    now);
            if (!after.equals(before)) {
              changed.put(id.key(), after);
            }
          }
        });
    controlTopic.post(ControlEntry.FOOTPRINTS, changed);
  }

  private static TableFootprint add(
      TableFootprint footprint, @Nullable MergePlan plan, ListedTable table, Instant now) {
    long rewritten =
        plan == null
            ? 0
            : plan.window().keys().spread().rewrittenBytes(table.rows(), table.bytes());
    return rewritten == 0 ? footprint : footprint.plus(rewritten, now);
  }

  private void listSchemaOf(ApplySession session, QualifiedName any) {
    try {
      for (ListedTable table :
          session.queryUnlessAbsent("SHOW TABLES IN SCHEMA " + any.schemaSql(), ListedTable::of)) {
        listed.put(new QualifiedName(any.database(), any.schema(), table.name()), table);
      }
    } catch (SQLException e) {
      // The round has committed, and an estimate is no reason to do it again.
      LOG.debug("The tables of {} could not be listed for the bill", any.schemaSql(), e);
    }
  }
}
