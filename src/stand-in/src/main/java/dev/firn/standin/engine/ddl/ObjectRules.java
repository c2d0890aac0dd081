package dev.firn.standin.engine.ddl;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.LastRefresh;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.Schedules;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.UserProperties;
import dev.firn.standin.engine.OpenTransaction;
import dev.firn.standin.engine.PipeQueues;
import dev.firn.standin.engine.TableStreams;
import dev.firn.standin.sql.DdlStatement;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** What Snowflake demands of the objects that are made of options. */
final class ObjectRules {
  private static final Duration LEAST_LAG = Duration.ofSeconds(60);

  private final OpenTransaction transaction;
  private final Catalog catalog;
  private final Privileges access;
  private final SessionContext context;
  private final TaskRules tasks;

  ObjectRules(OpenTransaction transaction, SessionContext context) {
    this.transaction = transaction;
    this.context = context;
    this.catalog = transaction.store().catalog();
    this.access = context.access(catalog);
    this.tasks = new TaskRules(catalog, context);
  }

  CatalogObject created(CatalogObject entry) {
    checked(entry);
    return switch (entry.kind()) {
      case PIPE -> {
        PipeQueues.copyOf(entry, transaction);
        yield entry;
      }
      case STREAM -> {
        CatalogObject table =
            access.get(
                ObjectKind.TABLE,
                context.qualify(ObjectName.parse(entry.property("ON")), 3),
                "SELECT");
        if (table.kind() != ObjectKind.TABLE) {
          throw SqlError.unsupported("a stream on a " + table.kind().keywords());
        }
        yield TableStreams.following(entry.withProperty("ON", String.valueOf(table.id())), table);
      }
      case TABLE -> {
        String inherited =
            catalog.get(ObjectKind.SCHEMA, entry.name().parent()).property(DdlStatement.COLLATION);
        if (!entry.property(DdlStatement.COLLATION, inherited).isEmpty()) {
          throw SqlError.unsupported("a table with a collation");
        }
        yield entry;
      }
      case TASK -> tasks.created(entry);
      case DYNAMIC_TABLE -> entry.withProperty(Schedules.STATE, Schedules.STARTED);
      default -> entry;
    };
  }

  CatalogObject altered(CatalogObject entry, DdlStatement.Alteration alteration) {
    if (alteration instanceof DdlStatement.SetPredecessors after) {
      return tasks.altered(entry, tasks.linked(entry, after.tasks(), after.adds()), false);
    }
    DdlStatement.SetProperties change = (DdlStatement.SetProperties) alteration;
    Map<String, String> properties = new HashMap<>(entry.properties());
    properties.putAll(change.set());
    change.unset().forEach(properties::remove);
    String comment = properties.remove("COMMENT");
    CatalogObject after =
        entry
            .withProperties(properties)
            .withComment(
                comment != null || change.unset().contains("COMMENT") ? comment : entry.comment());
    boolean onlyState = change.set().containsKey(Schedules.STATE);
    if (entry.kind() == ObjectKind.STREAM && !properties.equals(entry.properties())) {
      throw SqlError.invalid("Only the comment of a stream can be altered.");
    } else if (!after.property(LastRefresh.MODE).equals(entry.property(LastRefresh.MODE))) {
      throw SqlError.invalid("The REFRESH_MODE of a dynamic table cannot be altered.");
    } else if (!onlyState) {
      checked(after);
    }
    return entry.kind() == ObjectKind.TASK ? tasks.altered(entry, after, onlyState) : after;
  }

  void dropping(CatalogObject entry) {
    if (entry.kind() == ObjectKind.TASK) {
      tasks.dropping(entry);
    } else if (entry.kind() == ObjectKind.NETWORK_POLICY
        && catalog.all(ObjectKind.USER).stream()
            .anyMatch(user -> UserProperties.policy(catalog, user).equals(Optional.of(entry)))) {
      throw new SqlError(
          1492,
          "42601",
          "Cannot drop network policy " + entry.name() + ": it is attached to a user.");
    } else if (InitialObjects.needs(entry)) {
      throw SqlError.unsupported("dropping a system role or the sandbox's own user or role");
    }
  }

  private void checked(CatalogObject entry) {
    StorageRules.checked(entry);
    UserProperties.KEYS.forEach(option -> UserProperties.key(entry, option));
    UserProperties.ADDRESS_LISTS.forEach(option -> UserProperties.lists(entry, option, "0.0.0.0"));
    if (!entry.property("NETWORK_POLICY").isEmpty()) {
      catalog.get(
          ObjectKind.NETWORK_POLICY,
          ObjectName.of(ObjectName.resolve(entry.property("NETWORK_POLICY"))));
    }
    String warehouse = entry.property("WAREHOUSE");
    if (!warehouse.isEmpty()) {
      access.get(
          ObjectKind.WAREHOUSE, ObjectName.of(ObjectName.resolve(warehouse)), Privileges.USAGE);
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
