package dev.firn.demo;

import dev.firn.change.ListPartitions;
import dev.firn.demo.database.LocalEngine;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The demo's source database: people, their orders and the orders' lines. */
final class ShopDatabase {

  static final String DATABASE = "shop";

  private static final int PEOPLE = 20_000;
  private static final int ORDERS = 40_000;
  private static final int ROWS_PER_INSERT = 500;
  private static final List<String> NAMES =
      List.of(
          "Ada", "Björn", "Chloé", "Dmitri", "Émeka", "Farah", "Günter", "Hana", "O'Neill", "雪");
  private static final List<String> CITIES =
      List.of("Bern", "Kraków", "Lagos", "Osaka", "São Paulo", "Tromsø");
  private static final List<String> PRODUCTS =
      List.of("crampons", "ice axe", "rope", "snow shovel", "thermos");

  private final Connection connection;
  private final Random random = new Random(2026);
  private int people;
  private int orders;

  ShopDatabase(Connection connection) {
    this.connection = connection;
  }

  /** Makes and fills the tables, and returns how many rows they have. */
  long open(LocalEngine engine) throws SQLException {

    execute(
        "CREATE TABLE people (id int PRIMARY KEY, name varchar(80) NOT NULL, city varchar(80), born date)");
    execute(
        "CREATE TABLE orders (id int PRIMARY KEY, person_id int NOT NULL, status varchar(20) NOT NULL, placed_at "
            + engine.instantType
            + " NOT NULL DEFAULT CURRENT_TIMESTAMP(6))");
    execute(
        "CREATE TABLE order_lines (order_id int, line int, product varchar(80), quantity int, price numeric(10,2), PRIMARY KEY (order_id, line))");
    List<List<Object>> newPeople = Stream.generate(this::person).limit(PEOPLE).toList();
    List<List<Object>> newOrders = Stream.generate(this::order).limit(ORDERS).toList();
    List<List<Object>> lines =
        IntStream.rangeClosed(1, ORDERS).boxed().flatMap(order -> lines(order).stream()).toList();
    connection.setAutoCommit(false);
    insert(newPeople, newOrders, lines);
    connection.commit();
    execute(engine.analyze.formatted("people, orders, order_lines"));
    connection.commit();
    return (long) newPeople.size() + newOrders.size() + lines.size();
  }

  /** One transaction of the shop's day. Returns how many rows it changed. */
  int trade() throws SQLException {
    int someOrder = 1 + random.nextInt(orders);
    int changed =
        switch (random.nextInt(10)) {
          case 0 -> insert(List.of(person()), List.of(), List.of());
          case 1, 2, 3 -> insert(List.of(), List.of(order()), lines(orders));
          case 4, 5, 6 -> execute("UPDATE orders SET status = 'shipped' WHERE id = ?", someOrder);
          case 7, 8 ->
              execute(
                  "UPDATE people SET city = ? WHERE id = ?",
                  pick(CITIES),
                  1 + random.nextInt(people));
          default ->
              execute("DELETE FROM order_lines WHERE order_id = ?", someOrder)
                  + execute("DELETE FROM orders WHERE id = ?", someOrder);
        };
    connection.commit();
    return changed;
  }

  private List<Object> person() {
    return List.of(
        ++people,
        pick(NAMES),
        pick(CITIES),
        LocalDate.of(1950, 1, 1).plusDays(random.nextInt(20_000)));
  }

  private List<Object> order() {
    return List.of(++orders, 1 + random.nextInt(people), "placed");
  }

  private List<List<Object>> lines(int order) {
    return IntStream.rangeClosed(1, 1 + random.nextInt(3))
        .mapToObj(
            line ->
                List.<Object>of(
                    order,
                    line,
                    pick(PRODUCTS),
                    1 + random.nextInt(4),
                    BigDecimal.valueOf(500 + random.nextInt(20_000), 2)))
        .toList();
  }

  private int insert(
      List<List<Object>> newPeople, List<List<Object>> newOrders, List<List<Object>> lines)
      throws SQLException {
    return insert("people", newPeople)
        + insert("orders (id, person_id, status)", newOrders)
        + insert("order_lines", lines);
  }

  private int insert(String into, List<List<Object>> rows) throws SQLException {
    for (List<List<Object>> some : ListPartitions.of(rows, ROWS_PER_INSERT)) {
      String marks = "(" + String.join(", ", Collections.nCopies(some.get(0).size(), "?")) + ")";
      execute(
          "INSERT INTO "
              + into
              + " VALUES "
              + String.join(", ", Collections.nCopies(some.size(), marks)),
          some.stream().flatMap(List::stream).toArray());
    }
    return rows.size();
  }

  private int execute(String sql, Object... values) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setObject(i + 1, values[i]);
      }
      statement.execute();
      return statement.getUpdateCount();
    }
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
