package dev.firn.source.postgres;

import static java.util.stream.Collectors.joining;

import dev.firn.source.Concern;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.Catalog.Candidate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The publication: made or adopted, and kept to the tables that can be streamed. */
final class Publication {

  /** Tells a publication from one that was made later under its name. */
  record Id(String name, long oid) {}

  private record State(long oid, boolean complete, boolean owned, String comment) {
    boolean ours() {
      return comment.startsWith(MARK);
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(Publication.class);
  private static final String MARK = "Made and kept by Firn";
  private static final int HAS_GENERATED_COLUMNS = 18;

  private static final String STATE =
      """
      SELECT oid, pubinsert AND pubupdate AND pubdelete AND pubtruncate,
        pg_has_role(pubowner, 'USAGE') AND NOT puballtables, coalesce(obj_description(oid, 'pg_publication'), '')
      FROM pg_publication WHERE pubname = ?""";

  private final PostgresSession session;
  private final Catalog catalog;
  private final String name;
  private final PublicationEditor editor;
  private @Nullable Id followed;

  Publication(PostgresSession session) {
    this.session = session;
    this.catalog = new Catalog(session);
    this.name = session.settings().publication();
    this.editor = new PublicationEditor(session, name);
  }

  void createIfAbsent() {
    if (state().isPresent()) {
      return;
    }

    try {
      session.execute(
          "CREATE PUBLICATION %s%s COMMENT ON PUBLICATION %s IS %s"
              .formatted(Sql.name(name), options(), Sql.name(name), Sql.literal(MARK)));
      LOG.info("Made the publication {}", name);
    } catch (SourceException e) {
      if (!e.sqlState().equals("42501")) {
        throw e;
      }
      throw new SourceException(notCreatable(catalog.read()));
    }
  }

  /** What keeps tables from being streamed, now or once Firn has done all that it may. */
  List<Concern> concerns(List<Catalog.Entry> entries) {
    List<Concern> concerns = new ArrayList<>();
    State state = state().orElse(null);
    if (state == null) {
      if (!session.isTrue("SELECT has_database_privilege(current_database(), 'CREATE')")) {
        concerns.add(notCreatable(entries));
      } else if (entries.stream()
          .map(Catalog.Entry::own)
          .anyMatch(own -> own.publishable() && !own.owned())) {
        concerns.add(
            Concern.warning(
                "Only a table's owner can publish it, so those that the user in %s does not own would be kept by snapshots. Have an administrator run:"
                    .formatted(session.setting("url")),
                creation(entries)));
      }
    } else if (!state.complete()) {
      concerns.add(incomplete());
    }
    for (Catalog.Entry entry : entries) {
      Table table = entry.table();
      Candidate own = entry.own();
      boolean seenTo = own.isMissing() && (state == null || (state.owned() && own.owned()));
      if (table.advice() != null && !seenTo) {
        concerns.add(Concern.warning(table.id() + ": " + table.advice()));
      }
    }
    return concerns;
  }

  /** Whether Firn made the publication; empty if there is none. */
  Optional<Boolean> isFirns() {
    return state().map(State::ours);
  }

  /** Whether {@link #noteReadThrough} has recorded this slot. */
  boolean wasReadThrough(String slot) {
    return state().filter(state -> state.comment().equals(comment(slot))).isPresent();
  }

  /** Records the slot, or with null none, in the comment of a publication that is Firn's. */
  void noteReadThrough(@Nullable String slot) {
    State state = state().orElse(null);
    if (state != null && state.ours() && state.owned() && !state.comment().equals(comment(slot))) {
      session.execute(
          "COMMENT ON PUBLICATION %s IS %s".formatted(Sql.name(name), Sql.literal(comment(slot))));
    }
  }

  private static String comment(@Nullable String slot) {
    return slot == null ? MARK : MARK + ", which has read it through the slot " + slot;
  }

  /**
   * From now on, any other publication of this name is a gap.
   *
   * @param stored the one that was read before, if that is known
   */
  Id follow(@Nullable Id stored) {
    followed = stored != null && stored.name().equals(name) ? stored : null;
    Id present = new Id(name, requireFollowed().oid());
    followed = present;
    return present;
  }

  private State requireFollowed() {
    State state = state().orElse(null);
    if (state == null) {
      throw SourceException.gap(
          "The publication %s was dropped, so the log has no changes since.".formatted(name));
    }
    if (followed != null && followed.oid() != state.oid()) {
      throw SourceException.gap(
          "The publication %s was dropped and made again, so the log lacks the changes in between."
              .formatted(name));
    }
    return state;
  }

  /** How long {@link #update} has spent on altering the publication so far. */
  Duration timeEditing() {
    return editor.spent();
  }

  private Concern notCreatable(List<Catalog.Entry> entries) {
    return Concern.fault(
        "The user in %s may not create the publication %s. Name another in %s, or have an administrator run:"
            .formatted(session.setting("url"), name, session.setting("publication")),
        creation(entries));
  }

  private String creation(List<Catalog.Entry> entries) {
    String tables =
        names(entries, Candidate::publishable).stream()
            .map(table -> "ONLY " + table)
            .collect(joining(", "));
    return "CREATE PUBLICATION "
        + Sql.name(name)
        + (tables.isEmpty() ? "" : " FOR TABLE " + tables)
        + options();
  }

  private String options() {
    return session.majorVersion() >= HAS_GENERATED_COLUMNS
        ? " WITH (publish_via_partition_root = true, publish_generated_columns = stored);"
        : " WITH (publish_via_partition_root = true);";
  }

  private Concern incomplete() {
    return Concern.fault(
        "The publication %s leaves out some kinds of change. Run:".formatted(name),
        "ALTER PUBLICATION %s SET (publish = 'insert, update, delete, truncate');"
            .formatted(Sql.name(name)));
  }

  /** Adds and removes tables as far as Firn may, and returns the catalog as it then is. */
  List<Catalog.Entry> update() {
    State state = requireFollowed();
    if (!state.complete()) {
      throw new SourceException(incomplete());
    }
    List<Catalog.Entry> entries = catalog.read();
    if (!state.owned()) {
      return entries;
    }
    List<String> added = names(entries, table -> table.isMissing() && table.owned());
    List<String> removed =
        new ArrayList<>(names(entries, table -> table.member().listed() && !table.identified()));
    if (state.ours()) {
      removed.addAll(unselected(entries));
    }
    return editor.edit(removed, added) ? catalog.read() : entries;
  }

  private List<String> unselected(List<Catalog.Entry> entries) {
    String selected = Sql.oids(candidates(entries).map(Candidate::oid));
    return session.queryEncoded(
        "SELECT {prrelid::regclass} AS prrelid FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE pubname = ? AND prrelid NOT IN (SELECT unnest(?::oid[]))",
        row -> session.encoding().name(row, "prrelid"),
        name,
        selected);
  }

  private static List<String> names(List<Catalog.Entry> entries, Predicate<Candidate> wanted) {
    return candidates(entries)
        .filter(wanted)
        .map(table -> Sql.name(table.id()))
        .distinct()
        .toList();
  }

  /** A child comes once for each parent, and so is published if any of them can be. */
  private static Stream<Candidate> candidates(List<Catalog.Entry> entries) {
    return entries.stream().flatMap(entry -> entry.candidates().stream());
  }

  private Optional<State> state() {
    return session.queryFirst(
        STATE,
        row -> new State(row.getLong(1), row.getBoolean(2), row.getBoolean(3), row.getString(4)),
        name);
  }
}
