package dev.firn.sandbox.catalog;

import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Every object of the account at one moment. It never changes; DDL makes a new one. */
public final class Catalog {
  /** The read-only schema that every database has. */
  public static final String INFORMATION_SCHEMA = "INFORMATION_SCHEMA";

  private record Key(ObjectKind namespace, Name name) {}

  private final Map<Long, Entry> byId;
  private final Map<Key, Entry> byName;

  public Catalog() {
    this(Map.of(), Map.of());
  }

  private Catalog(Map<Long, Entry> byId, Map<Key, Entry> byName) {
    this.byId = new HashMap<>(byId);
    this.byName = new HashMap<>(byName);
  }

  /** A catalog without some entries and with others. A changed entry is in both. */
  public Catalog replace(Collection<Entry> removed, Collection<Entry> added) {
    Catalog next = new Catalog(byId, byName);
    for (Entry entry : removed) {
      next.byId.remove(entry.id());
      next.byName.remove(new Key(entry.kind().namespace(), entry.name()));
    }
    for (Entry entry : added) {
      next.byId.put(entry.id(), entry);
      if (next.byName.put(new Key(entry.kind().namespace(), entry.name()), entry) != null) {
        throw SqlError.exists(entry.name());
      }
    }
    return next;
  }

  public Optional<Entry> find(long id) {
    return Optional.ofNullable(byId.get(id));
  }

  /** Asked for a table, it finds a view too, and the other way round. */
  public Optional<Entry> find(ObjectKind kind, Name fullName) {
    return Optional.ofNullable(byName.get(new Key(kind.namespace(), fullName)));
  }

  /** Like {@link #find}, but names the outermost thing that is missing. */
  public Entry get(ObjectKind kind, Name fullName) {
    requireParent(fullName);
    return find(kind, fullName).orElseThrow(() -> SqlError.missing(kind.title(), fullName));
  }

  /** A schema's full name, or only its database, or nothing: as much of it as exists. */
  public Name existingPartOf(Name schema) {
    if (find(ObjectKind.SCHEMA, schema).isPresent()) {
      return schema;
    }
    return find(ObjectKind.DATABASE, schema.parent()).map(Entry::name).orElse(Name.of());
  }

  public void requireParent(Name fullName) {
    int depth = fullName.parts().size();
    if (depth > 1) {
      get(depth == 2 ? ObjectKind.DATABASE : ObjectKind.SCHEMA, fullName.parent());
    }
  }

  public Catalog only(Predicate<Entry> wanted) {
    return new Catalog().replace(List.of(), byId.values().stream().filter(wanted).toList());
  }

  public List<Entry> all() {
    return sorted(entry -> true);
  }

  /** The entries of one kind, by name. */
  public List<Entry> all(ObjectKind kind) {
    return sorted(entry -> entry.kind() == kind);
  }

  /** The databases, schemas and objects in them whose name starts so, by name. */
  public List<Entry> within(Name scope) {
    return sorted(entry -> !entry.kind().outsideDatabases() && entry.name().startsWith(scope));
  }

  private List<Entry> sorted(Predicate<Entry> wanted) {
    return byId.values().stream()
        .filter(wanted)
        .sorted(Comparator.comparing(entry -> String.join("\0", entry.name().parts())))
        .toList();
  }
}
