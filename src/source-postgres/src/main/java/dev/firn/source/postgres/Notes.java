package dev.firn.source.postgres;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.change.NewerFormat;
import dev.firn.change.TableId;
import dev.firn.source.SourceException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The stored form of the position and of the tables. */
final class Notes {

  static final String POSITION = "postgres/1/position";

  static final String MADE_SLOT = "postgres/1/made-slot";
  static final String SLOT = "postgres/1/slot";
  static final String PUBLICATION = "postgres/1/publication";
  private static final String ENGINE = "postgres/";
  private static final String FORMAT = ENGINE + "1/";
  private static final String TABLE = FORMAT + "table/";
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Map<String, String> notes;

  Notes(Map<String, String> notes) {
    for (String name : notes.keySet()) {
      if (name.startsWith(ENGINE) && !name.startsWith(FORMAT)) {
        // As a gap, it would let capture discard the notes and read every table again.
        throw new SourceException(
            SourceException.Kind.REFUSED,
            NewerFormat.refusal("The stored position", name.split("/", -1)[1], 1));
      }
    }
    if (!notes.keySet().stream().allMatch(name -> name.startsWith(FORMAT))) {
      throw Server.gap("The stored position is another kind of database's.");
    }
    this.notes = notes;
  }

  /** After a gap, which notes of another kind of database are too. */
  static Notes leftFrom(Map<String, String> notes) {
    Map<String, String> own = new HashMap<>(notes);
    own.keySet().removeIf(name -> !name.startsWith(ENGINE));
    return new Notes(own);
  }

  Optional<Position> position() {
    return find(POSITION, Position.class);
  }

  /** The slot that was being read. Release 0.1.0 noted only one that it had made. */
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
        .map(note -> read(note.getValue(), Table.class))
        .toList();
  }

  static String nameOf(TableId table) {
    return TABLE + table.key();
  }

  static String write(Object value) {
    return JSON.valueToTree(value).toString();
  }

  private <T> Optional<T> find(String name, Class<T> type) {
    return Optional.ofNullable(notes.get(name)).map(json -> read(json, type));
  }

  private static <T> T read(String json, Class<T> type) {
    try {
      return JSON.readValue(json, type);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
