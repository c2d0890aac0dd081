package dev.firn.source.postgres.slot;

import dev.firn.change.NewerFormat;
import dev.firn.change.TableId;
import dev.firn.source.SourceException;
import dev.firn.source.SourceStateJson;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.Publication;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The source state that Kafka keeps: the offset, the slot, the publication and the tables. */
public record PostgresSourceState(Map<String, String> entries) {

  public static final String POSITION = "postgres/1/position";

  public static final String MADE_SLOT = "postgres/1/made-slot";
  public static final String SLOT = "postgres/1/slot";
  public static final String PUBLICATION = "postgres/1/publication";

  /** The version of the publication of inserts that the stream asks for. */
  public static final String INSERTS = "postgres/1/inserts";

  /** Followed by a table's oid. */
  public static final String WRITES = "postgres/1/writes/";

  private static final String ENGINE = "postgres/";
  private static final String FORMAT = ENGINE + "1/";
  private static final String TABLE = FORMAT + "table/";

  private static final String LABELS = FORMAT + "labels/";

  /** By attnum, the enum labels that a table's rows have lately had in the log. */
  public record Labels(Map<Integer, Set<String>> columns) {}

  public PostgresSourceState {
    for (String name : entries.keySet()) {
      if (name.startsWith(ENGINE) && !name.startsWith(FORMAT)) {
        // As a gap, it would let capture discard the state and read every table again.
        throw SourceException.refused(
            NewerFormat.refusal("The stored position", name.split("/", -1)[1], 1));
      }
    }
    if (!entries.keySet().stream().allMatch(name -> name.startsWith(FORMAT))) {
      throw SourceException.gap("The stored position is another kind of database's.");
    }
  }

  /** After a gap. The state of another kind of database is one too, and is left out. */
  public static PostgresSourceState afterGap(Map<String, String> entries) {
    Map<String, String> own = new HashMap<>(entries);
    own.keySet().removeIf(name -> !name.startsWith(ENGINE));
    return new PostgresSourceState(own);
  }

  public Optional<WalOffset> position() {
    return find(POSITION, WalOffset.class);
  }

  /** The slot that was being read. Release 0.1.0 stored only one that it had made. */
  public Optional<String> slot() {
    return find(SLOT, String.class).or(() -> find(MADE_SLOT, String.class));
  }

  public boolean madeSlot(String slot) {
    return find(MADE_SLOT, String.class).filter(slot::equals).isPresent();
  }

  public Optional<Publication.Id> publication() {
    return find(PUBLICATION, Publication.Id.class);
  }

  public Optional<String> inserts() {
    return find(INSERTS, String.class);
  }

  /** The entries whose names start with {@link #WRITES}. */
  public Map<String, String> writes() {
    Map<String, String> writes = new HashMap<>(entries);
    writes.keySet().removeIf(name -> !name.startsWith(WRITES));
    return writes;
  }

  public List<PostgresTable> tables() {
    return entries.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(TABLE))
        .map(entry -> SourceStateJson.read(entry.getValue(), PostgresTable.class))
        .toList();
  }

  /** By the table's oid. */
  public Map<Long, Labels> labels() {
    Map<Long, Labels> labels = new HashMap<>();
    entries.forEach(
        (name, json) -> {
          if (name.startsWith(LABELS)) {
            labels.put(
                Long.valueOf(name.substring(LABELS.length())),
                SourceStateJson.read(json, Labels.class));
          }
        });
    return labels;
  }

  public static String labelsKeyOf(long table) {
    return LABELS + table;
  }

  public static String keyOf(TableId table) {
    return TABLE + table.key();
  }

  private <T> Optional<T> find(String name, Class<T> type) {
    return Optional.ofNullable(entries.get(name)).map(json -> SourceStateJson.read(json, type));
  }
}
