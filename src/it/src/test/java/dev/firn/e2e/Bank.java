package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;

/**
 * Moves money between two tables, so that their total never changes. Each move has a number, which
 * goes into a journal without a key and into a counter whose history is kept.
 */
final class Bank {
  static final int ACCOUNTS = 100;
  static final String TOTAL =
      "SELECT (SELECT SUM(BALANCE) FROM CHECKING) + (SELECT SUM(BALANCE) FROM SAVINGS)";

  private static final int CHANGES_PER_MOVE = 4;

  private final Rig rig;
  private final Random random;
  private int bulks;

  Bank(Rig rig, long seed) {
    this.rig = rig.rule("counter", "mode", "history");
    this.random = new Random(seed);
    Database db = rig.source;
    for (String table : List.of("checking", "savings")) {
      db.execute(
          "CREATE TABLE %s (id int PRIMARY KEY, balance int); INSERT INTO %1$s SELECT n, 0 FROM %s"
              .formatted(table, db.numbers(ACCOUNTS)));
    }
    db.execute(
        "CREATE TABLE counter (id int PRIMARY KEY, n int); INSERT INTO counter VALUES (1, 0)",
        "CREATE TABLE bulk (batch int, id int, PRIMARY KEY (batch, id))",
        "CREATE TABLE journal (move int)"
            + (db.isPostgres() ? "; ALTER TABLE journal REPLICA IDENTITY FULL" : ""));
  }

  /** A move that fails because the source is down is simply not made. */
  void move() {
    int amount = 1 + random.nextInt(99);
    attempt(
        "BEGIN; UPDATE checking SET balance = balance - %d WHERE id = %d; UPDATE counter SET n = n + 1; INSERT INTO journal SELECT n FROM counter; UPDATE savings SET balance = balance + %1$d WHERE id = %d; COMMIT"
            .formatted(amount, 1 + random.nextInt(ACCOUNTS), 1 + random.nextInt(ACCOUNTS)));
  }

  /** One transaction of many of capture's batches. */
  void bulk(int rows) {
    attempt("INSERT INTO bulk SELECT %d, n FROM %s".formatted(++bulks, rig.source.numbers(rows)));
  }

  /**
   * Checks the books in the warehouse by counting, apart from verify. Returns how many changes were
   * made.
   */
  long audit() {
    long moves = Long.parseLong(rig.source.query("SELECT n FROM counter").get(0));
    long bulk = Long.parseLong(rig.source.query("SELECT COUNT(*) FROM bulk").get(0));
    assertThat(moves).isPositive();
    assertThat(rig.warehouse("SELECT COUNT(*), COUNT(DISTINCT MOVE) FROM JOURNAL"))
        .as("journal")
        .containsExactly(moves + "|" + moves);
    assertThat(rig.warehouse("SELECT COUNT(*), COUNT(DISTINCT N) FROM COUNTER WHERE N > 0"))
        .as("history")
        .containsExactly(moves + "|" + moves);
    assertThat(rig.warehouse("SELECT COUNT(*) FROM BULK"))
        .as("bulk")
        .containsExactly(Long.toString(bulk));
    return moves * CHANGES_PER_MOVE + bulk;
  }

  private void attempt(String sql) {
    try {
      rig.source.execute(sql);
    } catch (IllegalStateException e) {
      if (!(e.getCause() instanceof SQLException cause
          && String.valueOf(cause.getSQLState()).matches("08.*|57.*"))) {
        throw e;
      }
    }
  }
}
