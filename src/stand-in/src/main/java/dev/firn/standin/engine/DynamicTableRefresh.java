package dev.firn.standin.engine;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.AttachedPolicy;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.LastRefresh;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.StatementParser;
import dev.firn.standin.translate.DmlPlan;
import dev.firn.standin.translate.StatementTranslator;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;

/** One refresh of a dynamic table: all of its rows anew, unless none of its sources has changed. */
final class DynamicTableRefresh {
  private final LastRefresh refresh;

  /** Made before the rows are read, so that no change is missed. */
  DynamicTableRefresh(AccountStore store, StatementTranslator translated) {
    if (translated.read().stream().anyMatch(source -> source.kind() == ObjectKind.STREAM)) {
      throw SqlError.invalid("A dynamic table cannot read a stream.");
    }
    long now = System.currentTimeMillis();
    this.refresh =
        new LastRefresh(
            now,
            translated.read().stream()
                .map(source -> source.id() + ":" + store.version(source) + policies(store, source))
                .collect(joining(" ")));
  }

  /** The caller holds the table's lock. Returns the count of its rows if they were computed. */
  static Optional<Long> run(
      OpenTransaction transaction, CatalogObject table, StatementListener listener) {
    StatementTranslator translator = transaction.translator(SessionContext.ofOwner(table));
    DmlPlan fill = translator.fill(table, StatementParser.query(requireNonNull(table.query())));
    DynamicTableRefresh next = new DynamicTableRefresh(transaction.store(), translator);
    Optional<Long> rows = Optional.empty();
    if (transaction
        .metadata()
        .find(table, LastRefresh.TOPIC, "", Instant.EPOCH)
        .filter(last -> last.sources().equals(next.refresh.sources()))
        .isEmpty()) {
      listener.useWarehouse();
      String sql =
          "%s UNION ALL SELECT %s, id, %s FROM %s"
              .formatted(
                  fill.sql(),
                  DmlPlan.code(SqlStatement.Action.DELETE),
                  table.storedColumns(),
                  table.storedAs());
      rows =
          Optional.ofNullable(
              transaction.add(new DmlPlan(table, sql)).get(SqlStatement.Action.INSERT));
    }
    next.recordOn(table, transaction);
    return rows;
  }

  /** A change of a source's policies makes Snowflake compute the table anew. */
  private static String policies(AccountStore store, CatalogObject source) {
    return AttachedPolicy.on(store.catalog(), source).stream()
        .map(
            each ->
                ":"
                    + Objects.hash(
                        each.policy().query(),
                        each.arguments().stream().map(CatalogColumn::id).toList()))
        .collect(joining());
  }

  void recordOn(CatalogObject table, OpenTransaction transaction) {
    transaction.metadata().put(table, LastRefresh.TOPIC, "", refresh);
  }
}
