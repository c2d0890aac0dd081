package dev.firn.buffer.state;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.rename.TableRename;
import dev.firn.change.rename.TableTakeover;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.function.Failable;
import org.jspecify.annotations.Nullable;

/** Capture's own notes beside the source's, which say how tables have changed their names. */
public final class RenameNotes {
  public static final String RENAME = "rename/";
  public static final String TAKEOVER = "takeover/";

  private RenameNotes() {}

  static Map<String, String> without(Map<String, String> notes) {
    Map<String, String> others = new HashMap<>(notes);
    others.keySet().removeIf(name -> name.startsWith(RENAME) || name.startsWith(TAKEOVER));
    return Map.copyOf(others);
  }

  public static Map<String, @Nullable String> of(TableRename rename) {
    return note(RENAME + rename.seq(), rename);
  }

  public static Map<String, @Nullable String> of(TableTakeover takeover) {
    return note(TAKEOVER + takeover.seq(), takeover);
  }

  /** Oldest first. */
  public static List<TableRename> renames(Collection<String> notes) {
    return notes.stream()
        .map(note -> RecordFormat.read(note, TableRename.class))
        .sorted(Comparator.comparingLong(TableRename::seq))
        .toList();
  }

  public static List<TableTakeover> takeovers(Collection<String> notes) {
    return notes.stream().map(note -> RecordFormat.read(note, TableTakeover.class)).toList();
  }

  private static Map<String, @Nullable String> note(String name, Object value) {
    return Map.of(name, Failable.get(() -> RecordFormat.JSON.writeValueAsString(value)));
  }
}
