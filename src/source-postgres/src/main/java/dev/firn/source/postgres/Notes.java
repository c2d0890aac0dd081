package dev.firn.source.postgres;

import dev.firn.change.NewerFormat;
import dev.firn.change.TableId;
import dev.firn.source.SourceException;
import dev.firn.source.SourceStateJson;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The source state that Kafka keeps: the offset, the slot, the publication and the tables. */
record Notes(Map<String, String> notes) {

  static final String POSITION = "postgres/1/position";

  static final String MADE_SLOT = "postgres/1/made-slot";
  static final String SLOT = "postgres/1/slot";
  static final String PUBLICATION = "postgres/1/publication";
  private static final String ENGINE = "postgres/";
  private static final String FORMAT = ENGINE + "1/";
  private static final String TABLE = FORMAT + "table/";

  Notes {
    for (String name : notes.keySet()) {
      if (name.startsWith(ENGINE) && !name.startsWith(FORMAT)) {
        // As a gap, it would let capture discard the state and read every table again.
        throw SourceException.refused(
            NewerFormat.refusal("The stored position", name.split("/", -1)[1], 1));
      }
    }
    if (!notes.keySet().stream().allMatch(name -> name.startsWith(FORMAT))) {
      throw SourceException.gap("The stored position is another kind of database's.");
    }
  }

  /** After a gap. The state of another kind of database is one too, and is left out. */
  static Notes leftFrom(Map<String, String> notes) {
    Map<String, String> own = new HashMap<>(notes);
    own.keySet().removeIf(name -> !name.startsWith(ENGINE));
    return new Notes(own);
  }

  Optional<Position> position() {
    return find(POSITION, Position.class);
  }

  /** The slot that was being read. Release 0.1.0 stored only one that it had made. */
  Optional<String> slot() {
    return find(SLOT, String.class).or(() -> find(MADE_SLOT, String.class));
  }

  boolean madeSlot(String slot) {
    return find(MADE_SLOT, String.class).filter(slot::equals).isPresent();
  }

  Optional<Publication.Id> publication() {
    return find(PUBLICATION, Publication.Id.class);
  }

  List<Table> tables() {
    return notes.entrySet().stream()
        .filter(note -> note.getKey().startsWith(TABLE))
        .map(note -> SourceStateJson.read(note.getValue(), Table.class))
        .toList();
  }

  static String nameOf(TableId table) {
    return TABLE + table.key();
  }

  private <T> Optional<T> find(String name, Class<T> type) {
    return Optional.ofNullable(notes.get(name)).map(json -> SourceStateJson.read(json, type));
  }
}
