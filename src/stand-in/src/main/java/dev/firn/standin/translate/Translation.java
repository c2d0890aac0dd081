package dev.firn.standin.translate;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlType;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What all parts of one statement's translation share. */
public final class Translation {
  private final Catalog account;
  private final Catalog catalog;
  private final Set<CatalogObject> read = new LinkedHashSet<>();
  private final SessionContext session;
  private final VisibleTables tables;
  private final CastTranslator casts;
  private final OperatorTranslator operators;
  private final Instant now = Instant.now();
  private final Map<String, FromItem> owners = new HashMap<>();
  private int names;
  private boolean readsTables;

  Translation(Catalog catalog, SessionContext session, VisibleTables tables) {
    this.account = catalog;
    this.catalog = session.access(catalog).visible();
    this.session = session;
    this.tables = tables;
    this.casts = new CastTranslator(session.parameters());
    this.operators = new OperatorTranslator(casts);
  }

  /** All objects, whoever may see them. */
  public Catalog account() {
    return account;
  }

  public Privileges access() {
    return session.access(account);
  }

  DuckDbQuery query(ParsedQuery query, NameScope outer) {
    return new QueryTranslator(this).translate(query, outer);
  }

  /** The stored tables and streams that the statement reads. */
  Set<CatalogObject> read() {
    return read;
  }

  /** What the session's role sees. */
  public Catalog catalog() {
    return catalog;
  }

  public SessionContext session() {
    return session;
  }

  public VisibleTables tables() {
    return tables;
  }

  public CastTranslator casts() {
    return casts;
  }

  public OperatorTranslator operators() {
    return operators;
  }

  public Instant now() {
    return now;
  }

  public String newName() {
    return "x" + ++names;
  }

  void own(TypedSql column, FromItem relation) {
    owners.put(column.sql(), relation);
  }

  /** The relation of which this term is a bare column, if it is one. */
  public @Nullable FromItem ownerOf(TypedSql term) {
    return owners.get(term.sql());
  }

  /** One member of a VARIANT that is a bare column of the relation. */
  public TypedSql member(FromItem owner, TypedSql column, String key) {
    return new TypedSql(owner.member(column, key), SqlType.VARIANT);
  }

  /** The columns that a relation has added for this term. */
  List<String> derivedFrom(TypedSql term) {
    FromItem relation = ownerOf(term);
    return relation == null ? List.of() : relation.derivedFrom(term);
  }

  public void markTableRead() {
    readsTables = true;
  }

  boolean readsTables() {
    return readsTables;
  }
}
