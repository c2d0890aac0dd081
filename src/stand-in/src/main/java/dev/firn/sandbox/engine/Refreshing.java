package dev.firn.sandbox.engine;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.PolicyReference;
import dev.firn.sandbox.catalog.Refresh;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.translate.Change;
import dev.firn.sandbox.translate.Translator;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;

/** One refresh of a dynamic table: all of its rows anew, unless none of its sources has changed. */
final class Refreshing {
  private final Refresh refresh;

  /** Made before the rows are read, so that no change is missed. */
  Refreshing(Store store, Translator translated) {
    if (translated.read().stream().anyMatch(source -> source.kind() == ObjectKind.STREAM)) {
      throw SqlError.invalid("A dynamic table cannot read a stream.");
    }
    long now = System.currentTimeMillis();
    this.refresh =
        new Refresh(
            now,
            translated.read().stream()
                .map(source -> source.id() + ":" + store.version(source) + policies(store, source))
                .collect(joining(" ")));
  }

  /** The caller holds the table's lock. Returns the count of its rows if they were computed. */
  static Optional<Long> run(Store store, Transaction transaction, Entry table, Output output) {
    Translator translator = new Translator(store.catalog(), Context.ofOwner(table), transaction);
    Change fill = translator.fill(table, Parser.query(requireNonNull(table.query())));
    Refreshing refreshing = new Refreshing(store, translator);
    Optional<Long> rows = Optional.empty();
    if (transaction
        .notes()
        .find(table, Refresh.TOPIC, "", Instant.EPOCH, Refresh.class)
        .filter(last -> last.sources().equals(refreshing.refresh.sources()))
        .isEmpty()) {
      output.useWarehouse();
      String sql =
          "%s UNION ALL SELECT %s, id, %s FROM %s"
              .formatted(
                  fill.sql(),
                  Change.code(Statement.Action.DELETE),
                  table.columns().stream().map(Column::storedAs).collect(joining(", ")),
                  table.storedAs());
      rows =
          Optional.ofNullable(transaction.add(new Change(table, sql)).get(Statement.Action.INSERT));
    }
    refreshing.noteOn(table, transaction);
    return rows;
  }

  /** A change of a source's policies makes Snowflake compute the table anew. */
  private static String policies(Store store, Entry source) {
    return PolicyReference.on(store.catalog(), source).stream()
        .map(
            reference ->
                ":"
                    + Objects.hash(
                        reference.policy().query(),
                        reference.arguments().stream().map(Column::id).toList()))
        .collect(joining());
  }

  void noteOn(Entry table, Transaction transaction) {
    transaction.notes().put(table, Refresh.TOPIC, "", refresh);
  }
}
