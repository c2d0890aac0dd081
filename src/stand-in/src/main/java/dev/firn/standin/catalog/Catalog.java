package dev.firn.standin.catalog;

import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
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

  private record Key(ObjectKind namespace, ObjectName name) {}

  private final Map<Long, CatalogObject> byId;
  private final Map<Key, CatalogObject> byName;

  public Catalog() {
    this(Map.of(), Map.of());
  }

  private Catalog(Map<Long, CatalogObject> byId, Map<Key, CatalogObject> byName) {
    this.byId = new HashMap<>(byId);
    this.byName = new HashMap<>(byName);
  }

  /** A catalog without some entries and with others. A changed entry is in both. */
  public Catalog replace(Collection<CatalogObject> removed, Collection<CatalogObject> added) {
    Catalog next = new Catalog(byId, byName);
    for (CatalogObject entry : removed) {
      next.byId.remove(entry.id());
      next.byName.remove(new Key(entry.kind().namespace(), entry.name()));
    }
    for (CatalogObject entry : added) {
      next.byId.put(entry.id(), entry);
      if (next.byName.put(new Key(entry.kind().namespace(), entry.name()), entry) != null) {
        throw SqlError.exists(entry.name());
      }
    }
    return next;
  }

  public Optional<CatalogObject> find(long id) {
    return Optional.ofNullable(byId.get(id));
  }

  /** Asked for a table, it finds a view too, and the other way round. */
  public Optional<CatalogObject> find(ObjectKind kind, ObjectName fullName) {
    return Optional.ofNullable(byName.get(new Key(kind.namespace(), fullName)));
  }

  /** Like {@link #find}, but names the outermost thing that is missing. */
  public CatalogObject get(ObjectKind kind, ObjectName fullName) {
    requireParent(fullName);
    return find(kind, fullName).orElseThrow(() -> SqlError.missing(kind.title(), fullName));
  }

  /** A schema's full name, or only its database, or nothing: as much of it as exists. */
  public ObjectName existingPartOf(ObjectName schema) {
    if (find(ObjectKind.SCHEMA, schema).isPresent()) {
      return schema;
    }
    return find(ObjectKind.DATABASE, schema.parent())
        .map(CatalogObject::name)
        .orElse(ObjectName.of());
  }

  /** Empty once the stream's table has been dropped or replaced. */
  public Optional<CatalogObject> sourceOf(CatalogObject stream) {
    return find(Long.parseLong(stream.property("ON")));
  }

  public void requireParent(ObjectName fullName) {
    int depth = fullName.parts().size();
    if (depth > 1) {
      get(depth == 2 ? ObjectKind.DATABASE : ObjectKind.SCHEMA, fullName.parent());
    }
  }

  public Catalog only(Predicate<CatalogObject> wanted) {
    return new Catalog().replace(List.of(), byId.values().stream().filter(wanted).toList());
  }

  public List<CatalogObject> all() {
    return sorted(entry -> true);
  }

  /** The entries of one kind, by name. */
  public List<CatalogObject> all(ObjectKind kind) {
    return sorted(entry -> entry.kind() == kind);
  }

  /** The databases, schemas and objects in them whose name starts so, by name. */
  public List<CatalogObject> within(ObjectName scope) {
    return sorted(entry -> !entry.kind().outsideDatabases() && entry.name().startsWith(scope));
  }

  private List<CatalogObject> sorted(Predicate<CatalogObject> wanted) {
    return byId.values().stream()
        .filter(wanted)
        .sorted(Comparator.comparing(entry -> String.join("\0", entry.name().parts())))
        .toList();
  }
}
