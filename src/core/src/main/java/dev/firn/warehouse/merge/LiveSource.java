package dev.firn.warehouse.merge;

import dev.firn.change.BulkChange.CascadeRule;
import dev.firn.change.BulkChange.Outline;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.change.ValueType;
import dev.firn.warehouse.changelog.BulkShape;
import dev.firn.warehouse.changelog.CascadeRows;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table and its change log, as a {@link LiveQuery} reads them. Part of a stored format.
 *
 * @param layout it may have columns that no round has added yet
 * @param after a watermark that the table has reached. Snowflake prunes only by constants
 * @param bulkChanges those that the query follows, generalized. It stops before any other
 */
public record LiveSource(TableId table, TableLayout layout, long after, Set<Outline> bulkChanges) {
  /** Each of these makes the query longer, and scans the table once more. */
  private static final int MAX_CUTS = 4;

  private static final int MAX_PASSES = 8;

  public LiveSource with(Set<Outline> others) {
    return new LiveSource(table, layout, after, others);
  }

  /** Whether it follows all that capture has had for the table since a watermark. */
  public boolean covers(TableState state, long watermark) {
    Set<Outline> due = state.bulkChanges().after(watermark);
    return state.schemaVersion() <= Math.max(watermark, layout.version())
        && due != null
        && bulkChanges.containsAll(due)
        && plainTexts(state, watermark).containsAll(textKeys(due.stream()));
  }

  /**
   * The foreign keys' columns that a round has checked for a cascade, without then having the table
   * read again. Any other may have texts that would make the query fail.
   */
  private Set<Integer> plainTexts(TableState state, long watermark) {
    return state.lostVersions() != null
        ? Set.of()
        : textKeys(state.bulkChanges().outlines().stream().filter(each -> each.seq() <= watermark));
  }

  private Set<Integer> textKeys(Stream<Outline> changes) {
    return changes
        .map(Outline::rule)
        .filter(Objects::nonNull)
        .flatMap(rule -> rule.columns().stream())
        .flatMap(id -> layout.slot(id).stream())
        .filter(slot -> slot.type().kind() == ValueType.Kind.TEXT)
        .map(TargetColumn::id)
        .collect(Collectors.toSet());
  }

  /** Whether one query can follow its bulk changes. */
  public boolean fitsAQuery() {
    List<BulkRecord> cuts = cuts();
    return cuts.size() <= MAX_CUTS
        && passes() <= MAX_PASSES
        && cuts.stream().allMatch(cut -> cut.obstacle(layout) == null)
        && (passes() == 0 || CascadeExpansion.isPossible(layout, rules(), cuts));
  }

  /** The tables through whose rows its cascades pass. */
  public List<TableId> parents() {
    return rules().stream().map(CascadeRule::parent).filter(Objects::nonNull).distinct().toList();
  }

  List<BulkRecord> cuts() {
    return bulkChanges.stream()
        .filter(change -> change.rule() == null)
        .map(change -> new BulkRecord(change.seq(), Op.BULK, BulkShape.parse(change.shape())))
        .sorted(Comparator.comparingLong(BulkRecord::seq))
        .toList();
  }

  List<CascadeRule> rules() {
    return bulkChanges.stream()
        .map(Outline::rule)
        .filter(Objects::nonNull)
        .distinct()
        .sorted(Comparator.comparing(CascadeRows::text))
        .toList();
  }

  /**
   * How often cascades can change one row in a row: once to delete it, once to make each foreign
   * key NULL, which then matches nothing, and once for each record that sets another value.
   */
  long passes() {
    return bulkChanges.stream()
        .map(change -> change.rule() == null ? null : List.of(change.seq(), change.rule().set()))
        .filter(Objects::nonNull)
        .distinct()
        .count();
  }
}
