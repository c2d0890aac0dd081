package dev.firn.source.mysql.ddl;

import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.catalog.Partitioning;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.ddl.PartitionCommand.Verb;
import java.util.List;
import java.util.Optional;

/**
 * Asks the server for the bounds of a partition that is exchanged before the catalog has them, as
 * when a job adds one and loads it. They held at the statement unless later DDL has moved them.
 */
public record PartitionLookup(
    MySqlSession session, MySqlCatalog catalog, UnparsedDdlResolver resolver) {

  /**
   * Before the statement is applied.
   *
   * @param position where it ends
   */
  public void learnBounds(QueryEventStatement statement, BinlogPosition position) {
    PartitionCommand command = PartitionCommand.of(statement.sql());
    if (command.verb() == Verb.EXCHANGE) {
      DdlTargets.of(statement, catalog).tables().stream()
          .findFirst()
          .filter(catalog::selects)
          .map(catalog::find)
          .ifPresent(
              table -> MySqlSession.errorCodeOf(() -> learn(table, command.names(), position)));
    }
  }

  private void learn(MySqlTable table, List<String> names, BinlogPosition position) {
    MySqlTableName name = table.name();
    Optional<Partitioning> known = Optional.ofNullable(table.partitioning());
    if (known.flatMap(all -> all.only(names)).isPresent()
        || !new InformationSchemaReader(session).awaitDdl(name)) {
      return;
    }
    // In this order, since DDL is in the binlog before it is in the catalog.
    Partitioning found =
        Optional.ofNullable(
                Partitioning.read(session, name.database(), name.table()).get(name.table()))
            .flatMap(all -> all.only(names))
            .orElse(null);
    List<QueryEventStatement> later =
        found == null ? null : resolver.ddlAfter(position, catalog.fold(name));
    if (found != null
        && later != null
        && later.stream().allMatch(each -> keeps(each, found, known))) {
      catalog.put(table.withPartitioning(known.map(found::and).orElse(found)));
    }
  }

  /** A range grows when the one before it is dropped. */
  private static boolean keeps(
      QueryEventStatement later, Partitioning found, Optional<Partitioning> known) {
    PartitionCommand command = PartitionCommand.of(later.sql());
    return switch (command.verb()) {
      case ADD, TRUNCATE, EXCHANGE -> true;
      case DROP ->
          known
              .flatMap(all -> all.only(command.names()))
              .filter(dropped -> dropped.overlapping(found).isEmpty())
              .isPresent();
      case REORGANIZE, REPARTITION, OTHER -> false;
    };
  }
}
