package dev.firn.sandbox.engine;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Refresh;
import dev.firn.sandbox.catalog.Schedules;
import dev.firn.sandbox.catalog.Users;
import dev.firn.sandbox.sql.Definition;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** What Snowflake demands of the objects that are made of options. */
final class ObjectRules {
  private static final Duration LEAST_LAG = Duration.ofSeconds(60);

  private final Store store;
  private final Link link;
  private final Catalog catalog;
  private final Access access;
  private final Context context;
  private final TaskRules tasks;

  ObjectRules(Store store, Link link, Catalog catalog, Context context) {
    this.store = store;
    this.link = link;
    this.access = new Access(catalog, context.role());
    this.context = context;
    this.catalog = catalog;
    this.tasks = new TaskRules(catalog, context);
  }

  Entry created(Entry entry) {
    checked(entry);
    return switch (entry.kind()) {
      case PIPE -> {
        Pipes.copying(store, link, new Transaction(store, link), entry);
        yield entry;
      }
      case STREAM -> {
        Entry table =
            access.get(
                ObjectKind.TABLE, context.qualify(Name.parse(entry.property("ON")), 3), "SELECT");
        if (table.kind() != ObjectKind.TABLE) {
          throw SqlError.unsupported("a stream on a " + table.kind().keywords());
        }
        yield Streams.following(entry.withProperty("ON", String.valueOf(table.id())), table);
      }
      case TABLE -> {
        String inherited =
            catalog.get(ObjectKind.SCHEMA, entry.name().parent()).property(Definition.COLLATION);
        if (!entry.property(Definition.COLLATION, inherited).isEmpty()) {
          throw SqlError.unsupported("a table with a collation");
        }
        yield entry;
      }
      case TASK -> tasks.created(entry);
      case DYNAMIC_TABLE -> entry.withProperty(Schedules.STATE, Schedules.STARTED);
      default -> entry;
    };
  }

  Entry altered(Entry entry, Definition.Alteration alteration) {
    if (alteration instanceof Definition.SetPredecessors after) {
      return tasks.altered(entry, tasks.linked(entry, after.tasks(), after.adds()), false);
    }
    Definition.SetProperties change = (Definition.SetProperties) alteration;
    Map<String, String> properties = new HashMap<>(entry.properties());
    properties.putAll(change.set());
    change.unset().forEach(properties::remove);
    String comment = properties.remove("COMMENT");
    Entry after =
        entry
            .withProperties(properties)
            .withComment(
                comment != null || change.unset().contains("COMMENT") ? comment : entry.comment());
    boolean onlyState = change.set().containsKey(Schedules.STATE);
    if (entry.kind() == ObjectKind.STREAM && !properties.equals(entry.properties())) {
      throw SqlError.invalid("Only the comment of a stream can be altered.");
    } else if (!after.property(Refresh.MODE).equals(entry.property(Refresh.MODE))) {
      throw SqlError.invalid("The REFRESH_MODE of a dynamic table cannot be altered.");
    } else if (!onlyState) {
      checked(after);
    }
    return entry.kind() == ObjectKind.TASK ? tasks.altered(entry, after, onlyState) : after;
  }

  void dropping(Entry entry) {
    if (entry.kind() == ObjectKind.TASK) {
      tasks.dropping(entry);
    } else if (entry.kind() == ObjectKind.NETWORK_POLICY
        && catalog.all(ObjectKind.USER).stream()
            .anyMatch(user -> Users.policy(catalog, user).equals(Optional.of(entry)))) {
      throw new SqlError(
          1492,
          "42601",
          "Cannot drop network policy " + entry.name() + ": it is attached to a user.");
    } else if (Founding.needs(entry)) {
      throw SqlError.unsupported("dropping a system role or the sandbox's own user or role");
    }
  }

  private void checked(Entry entry) {
    Users.KEYS.forEach(option -> Users.key(entry, option));
    Users.ADDRESS_LISTS.forEach(option -> Users.lists(entry, option, "0.0.0.0"));
    if (!entry.property("NETWORK_POLICY").isEmpty()) {
      catalog.get(
          ObjectKind.NETWORK_POLICY, Name.of(Name.resolve(entry.property("NETWORK_POLICY"))));
    }
    String warehouse = entry.property("WAREHOUSE");
    if (!warehouse.isEmpty()) {
      access.get(ObjectKind.WAREHOUSE, Name.of(Name.resolve(warehouse)), Access.USAGE);
    }
    if (entry.kind() == ObjectKind.DYNAMIC_TABLE
        && (warehouse.isEmpty()
            || Schedules.period(entry.property("TARGET_LAG", "0 S")).compareTo(LEAST_LAG) < 0)) {
      throw SqlError.compilation(
          2755,
          "22023",
          "A dynamic table needs a WAREHOUSE, and a TARGET_LAG of at least 60 seconds.");
    }
  }
}
