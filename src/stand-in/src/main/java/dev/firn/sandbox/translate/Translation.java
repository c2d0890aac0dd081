package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Type;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What all parts of one statement's translation share. */
final class Translation {
  private final Catalog account;
  private final Catalog catalog;
  private final Set<Entry> read = new LinkedHashSet<>();
  private final Context session;
  private final Tables tables;
  private final Casts casts;
  private final Operators operators;
  private final Instant now = Instant.now();
  private final Map<String, Relation> owners = new HashMap<>();
  private final Map<String, Relation> holders = new HashMap<>();
  private int names;
  private boolean readsTables;

  Translation(Catalog catalog, Context session, Tables tables) {
    this.account = catalog;
    this.catalog = new Access(catalog, session.role()).visible();
    this.session = session;
    this.tables = tables;
    this.casts = new Casts(session.parameters());
    this.operators = new Operators(casts);
  }

  /** All objects, whoever may see them. */
  Catalog account() {
    return account;
  }

  Access access(Context context) {
    return new Access(account, context.role());
  }

  /** The stored tables and streams that the statement reads. */
  Set<Entry> read() {
    return read;
  }

  /** What the session's role sees. */
  Catalog catalog() {
    return catalog;
  }

  Context session() {
    return session;
  }

  Tables tables() {
    return tables;
  }

  Casts casts() {
    return casts;
  }

  Operators operators() {
    return operators;
  }

  Instant now() {
    return now;
  }

  String newName() {
    return "x" + ++names;
  }

  void own(Term column, Relation relation) {
    owners.put(column.sql(), relation);
  }

  /** The relation of which this term is a bare column, if it is one. */
  @Nullable Relation ownerOf(Term term) {
    return owners.get(term.sql());
  }

  /** One member of a VARIANT that is a bare column of the relation. */
  Term member(Relation owner, Term column, String key) {
    Term member = new Term(owner.member(column, key), Type.VARIANT);
    holders.put(member.sql(), owner);
    return member;
  }

  /** Such a member as text. Any other term stays as it is. */
  Term textIfMember(Term term) {
    Relation holder = holders.get(term.sql());
    return holder == null || !term.is(Type.Kind.VARIANT)
        ? term
        : new Term(holder.textOf(term), Type.TEXT);
  }

  /** The columns that a relation has added for this term. */
  List<String> derivedFrom(Term term) {
    Relation relation = owners.getOrDefault(term.sql(), holders.get(term.sql()));
    return relation == null ? List.of() : relation.derivedFrom(term);
  }

  void noteTableRead() {
    readsTables = true;
  }

  boolean readsTables() {
    return readsTables;
  }
}
