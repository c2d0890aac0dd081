package dev.firn.source.postgres.catalog;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.firn.change.TableId;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.catalog.PostgresCatalog.Candidate;
import dev.firn.source.postgres.catalog.PublicationEditor.Edit;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The publication: made or adopted, and kept to the tables that can be streamed. */
public final class Publication {

  /** Tells a publication from one that was made later under its name. */
  public record Id(String name, long oid) {}

  private record State(long oid, boolean complete, boolean owned, String comment) {
    boolean isMadeByFirn() {
      return comment.startsWith(COMMENT_PREFIX);
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(Publication.class);
  private static final String COMMENT_PREFIX = "Made and kept by Firn";
  private static final int HAS_GENERATED_COLUMNS = 18;

  private static final String STATE =
      """
      SELECT oid, pubinsert AND pubupdate AND pubdelete AND pubtruncate,
        pg_has_role(pubowner, 'USAGE') AND NOT puballtables, coalesce(obj_description(oid, 'pg_publication'), '')
      FROM pg_publication WHERE pubname = ?""";

  private static final String OTHER_MEMBERS =
      """
      SELECT c.oid, {c.oid::regclass} AS name
      FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid JOIN pg_class c ON c.oid = prrelid
      WHERE pubname = ? AND c.oid NOT IN (SELECT unnest(?::oid[])) AND\s""";

  /** Whether the server refuses updates of the published {@code c}, or of a partition of it. */
  private static final String REFUSES_UPDATES =
      """
      EXISTS (WITH RECURSIVE tree (oid) AS (
          SELECT c.oid UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = tree.oid WHERE c.relkind = 'p')
        SELECT FROM tree JOIN pg_class c USING (oid) WHERE relkind <> 'p' AND %s)"""
          .formatted(IdentityIndex.NEEDED);

  private final PostgresSession session;
  private final PostgresCatalog catalog;
  private final String name;
  private final PublicationEditor editor;
  private final InsertPublication inserts;
  private @Nullable Id followed;

  /** The version of the publication of inserts that the stream asks for. */
  private @Nullable String followedInserts;

  /** Whether, at the last update, a table would have gained by the publication of inserts. */
  private boolean wantsInserts;

  public Publication(PostgresSession session) {
    this(new PostgresCatalog(session));
  }

  public Publication(PostgresCatalog catalog) {
    this.session = catalog.session();
    this.catalog = catalog;
    this.name = session.settings().publication();
    this.editor = new PublicationEditor(session);
    this.inserts = new InsertPublication(session);
  }

  /** Says which tables a wildcard skips, and which it would if they were not being copied. */
  public void logUnnamedTables() {
    List<TableId> unnamed = catalog.unnamed();
    List<TableId> kept = unnamed.stream().filter(catalog.copied()::contains).toList();
    List<TableId> skipped = unnamed.stream().filter(table -> !kept.contains(table)).toList();
    String tables = session.setting("tables");
    if (!kept.isEmpty()) {
      LOG.warn(
          "{} belong to PostGIS or the managed service, and are copied only because they were before. Name them in {}, so that `firn verify` compares them, or in {}.",
          kept,
          tables,
          session.setting("exclude-tables"));
    }
    if (!skipped.isEmpty()) {
      LOG.info(
          "{} belong to PostGIS or the managed service, and are not copied unless {} names them.",
          skipped,
          tables);
    }
  }

  public void createIfAbsent() {
    if (state().isPresent()) {
      return;
    }

    try {
      session.execute(creation(List.of()) + " " + commenting(name, null));
      LOG.info("Made the publication {}", name);
    } catch (SourceException e) {
      if (!e.sqlState().equals("42501")) {
        throw e;
      }
      throw new SourceException(notCreatable(catalog.read()));
    }
  }

  /** Only beside a publication that Firn keeps itself. */
  public void createInsertsIfAbsent() {
    if (state(inserts.name()).isEmpty()
        && state().filter(State::owned).isPresent()
        && mayCreate()) {
      session.execute(inserts.creation() + " " + commenting(inserts.name(), null));
      LOG.info("Made the publication {}", inserts.name());
    }
  }

  private boolean mayCreate() {
    return session.isTrue("SELECT has_database_privilege(current_database(), 'CREATE')");
  }

  /** What keeps tables from being streamed, now or once Firn has done all that it may. */
  public List<CheckupFinding> findings(List<PostgresCatalog.Entry> entries) {
    List<CheckupFinding> findings = new ArrayList<>();
    State state = state().orElse(null);
    if (state == null) {
      if (!mayCreate()) {
        findings.add(notCreatable(entries));
      } else if (entries.stream()
          .map(PostgresCatalog.Entry::own)
          .anyMatch(own -> own.publishable() && !own.owned())) {
        findings.add(
            CheckupFinding.warning(
                "Only a table's owner can publish it, so those that the user in %s does not own would be synced by periodic snapshots. Have an administrator run:"
                    .formatted(session.setting("url")),
                creation(entries)));
      }
    } else if (!state.complete()) {
      findings.add(incomplete());
    }
    PublicationAccess access = PublicationAccess.find(session, name).orElse(null);
    List<Candidate> missing = candidates(entries).filter(Candidate::isMissing).toList();
    List<Candidate> addable = access == null ? List.of() : access.addable(missing);
    if (state != null) {
      ScriptRerunAdvice.of(session, access, addable.size() < missing.size())
          .ifPresent(findings::add);
    }
    for (PostgresCatalog.Entry entry : entries) {
      PostgresTable table = entry.table();
      Candidate own = entry.own();
      boolean seenTo = own.isMissing() && (state == null || addable.contains(own));
      if (table.advice() != null && !seenTo) {
        findings.add(CheckupFinding.warning(table.id() + ": " + table.advice()));
      }
    }
    return findings;
  }

  /** Whether Firn made this one of the source's publications; empty if there is none. */
  public Optional<Boolean> isMadeByFirn(String publication) {
    return state(publication).map(State::isMadeByFirn);
  }

  /** Whether {@link #recordSlot} has recorded this slot. */
  public boolean hasRecordedSlot(String slot) {
    return state().filter(state -> state.comment().equals(comment(slot))).isPresent();
  }

  /** Records the slot, or with null none, in the comment of a publication that is Firn's. */
  public void recordSlot(@Nullable String slot) {
    State state = state().orElse(null);
    if (state != null
        && state.isMadeByFirn()
        && state.owned()
        && !state.comment().equals(comment(slot))) {
      session.execute(commenting(name, slot));
    }
  }

  private static String commenting(String publication, @Nullable String slot) {
    return "COMMENT ON PUBLICATION %s IS %s"
        .formatted(PostgresSql.name(publication), PostgresSql.literal(comment(slot)));
  }

  private static String comment(@Nullable String slot) {
    return slot == null
        ? COMMENT_PREFIX
        : COMMENT_PREFIX + ", which has read it through the slot " + slot;
  }

  /**
   * From now on, any other publication of this name is a gap.
   *
   * @param stored the one that was read before, if that is known
   */
  public Id follow(@Nullable Id stored) {
    followed = stored != null && stored.name().equals(name) ? stored : null;
    Id present = new Id(name, requireFollowed().oid());
    followed = present;
    return present;
  }

  /** Takes the version of the publication of inserts that the stream asks for; null for none. */
  public void followInserts(@Nullable String version) {
    followedInserts = version;
  }

  /** Whether a new stream of the slot on that server would have inserts that this one lacks. */
  public boolean hasUnreadInserts(PostgresSession slotSession) {
    return wantsInserts
        && !readsInserts()
        && new InsertPublication(slotSession).readableVersion(null).isPresent();
  }

  private boolean readsInserts() {
    return followedInserts != null && inserts.version().equals(Optional.of(followedInserts));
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
  public Duration timeEditing() {
    return editor.spent();
  }

  private CheckupFinding notCreatable(List<PostgresCatalog.Entry> entries) {
    return CheckupFinding.fault(
        "The user in %s may not create the publication %s. Name another in %s, or have an administrator run:"
            .formatted(session.setting("url"), name, session.setting("publication")),
        creation(entries));
  }

  private String creation(List<PostgresCatalog.Entry> entries) {
    String tables =
        names(entries, Candidate::publishable).stream()
            .map(table -> "ONLY " + table)
            .collect(joining(", "));
    return "CREATE PUBLICATION "
        + PostgresSql.name(name)
        + (tables.isEmpty() ? "" : " FOR TABLE " + tables)
        + options();
  }

  private String options() {
    return session.majorVersion() >= HAS_GENERATED_COLUMNS
        ? " WITH (publish_via_partition_root = true, publish_generated_columns = stored);"
        : " WITH (publish_via_partition_root = true);";
  }

  private CheckupFinding incomplete() {
    return CheckupFinding.fault(
        "The publication %s leaves out some kinds of change. Run:".formatted(name),
        "ALTER PUBLICATION %s SET (publish = 'insert, update, delete, truncate');"
            .formatted(PostgresSql.name(name)));
  }

  /** Adds and removes tables as far as Firn may, and returns the catalog as it then is. */
  public List<PostgresCatalog.Entry> update() {
    State state = requireFollowed();
    if (!state.complete()) {
      throw new SourceException(incomplete());
    }
    boolean readsInserts = readsInserts();
    List<PostgresCatalog.Entry> entries = catalog.read(readsInserts);
    List<Candidate> tables = candidates(entries).toList();
    wantsInserts = tables.stream().anyMatch(Candidate::wantsInserts);

    List<Edit> edits = new ArrayList<>();
    edits.addAll(
        edits(
            name,
            tables.stream().filter(table -> table.member().listed() && !table.identified()),
            tables.stream().filter(Candidate::isMissing)));
    // Another's publication may have further readers, which select other tables.
    boolean exclusive = state.isMadeByFirn() && state.owned();
    if (exclusive) {
      edits.addAll(removalsOfUnselected(name, tables, "true"));
    } else if (!state.owned()) {
      edits.addAll(removalsOfUnselected(name, tables, REFUSES_UPDATES));
    }
    if (readsInserts) {
      Set<Long> wanted =
          tables.stream().filter(Candidate::wantsInserts).map(Candidate::oid).collect(toSet());
      edits.addAll(
          edits(
              inserts.name(),
              tables.stream()
                  .filter(table -> table.hasInsertsPublished() && !wanted.contains(table.oid())),
              tables.stream()
                  .filter(table -> table.wantsInserts() && !table.hasInsertsPublished())));
      if (exclusive) {
        edits.addAll(removalsOfUnselected(inserts.name(), tables, "true"));
      }
    }
    return editor.edit(edits) ? catalog.read(readsInserts) : entries;
  }

  private List<Edit> edits(String publication, Stream<Candidate> removed, Stream<Candidate> added) {
    List<Candidate> out = removed.toList();
    List<Candidate> in = added.toList();
    if (out.isEmpty() && in.isEmpty()) {
      return List.of();
    }
    return PublicationAccess.find(session, publication).stream()
        .flatMap(
            access ->
                Stream.concat(
                    out.stream().map(table -> edit(access, table, false)),
                    access.addable(in).stream().map(table -> edit(access, table, true))))
        .distinct()
        .toList();
  }

  private static Edit edit(PublicationAccess access, Candidate table, boolean adds) {
    return new Edit(access, table.oid(), PostgresSql.name(table.id()), adds);
  }

  /** Of those that meet a condition on the pg_class {@code c}. */
  private List<Edit> removalsOfUnselected(
      String publication, List<Candidate> selected, String condition) {
    return PublicationAccess.find(session, publication).stream()
        .flatMap(
            access ->
                session
                    .queryEncoded(
                        OTHER_MEMBERS + condition,
                        row ->
                            new Edit(
                                access,
                                row.getLong(1),
                                session.encoding().name(row, "name"),
                                false),
                        publication,
                        PostgresSql.oids(selected.stream().map(Candidate::oid)))
                    .stream())
        .toList();
  }

  private static List<String> names(
      List<PostgresCatalog.Entry> entries, Predicate<Candidate> wanted) {
    return candidates(entries)
        .filter(wanted)
        .map(table -> PostgresSql.name(table.id()))
        .distinct()
        .toList();
  }

  /** A child comes once for each parent, and so is published if any of them can be. */
  private static Stream<Candidate> candidates(List<PostgresCatalog.Entry> entries) {
    return entries.stream().flatMap(entry -> entry.candidates().stream());
  }

  private Optional<State> state() {
    return state(name);
  }

  private Optional<State> state(String publication) {
    return session.queryFirst(
        STATE,
        row -> new State(row.getLong(1), row.getBoolean(2), row.getBoolean(3), row.getString(4)),
        publication);
  }
}
