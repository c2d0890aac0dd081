package dev.firn.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** A source table and the changes to it. It keeps its size: the oldest rows go as new ones come. */
final class BenchTable {
  static final int CHANGES_PER_TRANSACTION = 50;

  private static final int INSERTS = CHANGES_PER_TRANSACTION / 5;
  private static final int DELETES = INSERTS;
  private static final int UPDATES = CHANGES_PER_TRANSACTION - INSERTS - DELETES;
  private static final int REQUEST_CHARACTERS = 1 << 19;

  private final String name;
  private final TableProfile shape;
  private final int rows;
  private final SplittableRandom random;
  private long oldest = 1;

  BenchTable(String name, TableProfile shape, int rows) {
    this.name = name;
    this.shape = shape;
    this.rows = rows;
    this.random = new SplittableRandom(name.hashCode());
  }

  String name() {
    return name;
  }

  int rows() {
    return rows;
  }

  void create(Connection connection, boolean postgres) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute("CREATE TABLE " + name + " (" + shape.columns(postgres) + ")");
      if (postgres) {
        copyRows(connection.unwrap(PGConnection.class));
      } else {
        insertRows(statement);
      }
      // The changes find their rows by id.
      if (shape == TableProfile.UUID_KEY || shape == TableProfile.KEYLESS) {
        statement.execute("CREATE INDEX ON " + name + " (id)");
      }
      if (shape == TableProfile.KEYLESS) {
        statement.execute("ALTER TABLE " + name + " REPLICA IDENTITY FULL");
      }
    }
  }

  /** The next transaction's work: 20% inserts, 60% updates anywhere in the table, 20% deletes. */
  String changes() {
    StringJoiner sql = insert();
    for (int i = 0; i < INSERTS; i++) {
      sql.add(tuple(oldest + rows + i));
    }
    String update = update(oldest + random.nextInt(rows - UPDATES + 1), UPDATES);
    oldest += DELETES;
    return sql
        + "; "
        + update
        + "; DELETE FROM "
        + name
        + " WHERE id BETWEEN "
        + (oldest - DELETES)
        + " AND "
        + (oldest - 1)
        + "; ";
  }

  /** One statement that updates so many rows. */
  String update(int count) {
    return update(oldest, count);
  }

  private String update(long from, int count) {
    return "UPDATE "
        + name
        + " SET customer = customer + 1, amount = amount + "
        + TableProfile.amount(random)
        + ", changed_at = '"
        + TableProfile.time(random)
        + "' WHERE id BETWEEN "
        + from
        + " AND "
        + (from + count - 1);
  }

  private void copyRows(PGConnection connection) throws SQLException {
    CopyIn copy = connection.getCopyAPI().copyIn("COPY " + name + " FROM STDIN");
    StringBuilder lines = new StringBuilder();
    for (int id = 1; id <= rows; id++) {
      lines.append(String.join("\t", shape.values(id, random)).replace("\\", "\\\\")).append('\n');
      if (id == rows || lines.length() > REQUEST_CHARACTERS) {
        byte[] bytes = lines.toString().getBytes(UTF_8);
        copy.writeToCopy(bytes, 0, bytes.length);
        lines.setLength(0);
      }
    }
    copy.endCopy();
  }

  private void insertRows(Statement statement) throws SQLException {
    statement.setEscapeProcessing(false);
    StringJoiner sql = insert();
    for (int id = 1; id <= rows; id++) {
      sql.add(tuple(id));
      if (id == rows || sql.length() > REQUEST_CHARACTERS) {
        statement.execute(sql.toString());
        sql = insert();
      }
    }
  }

  private StringJoiner insert() {
    return new StringJoiner(",", "INSERT INTO " + name + " VALUES ", "");
  }

  private String tuple(long id) {
    return "('" + String.join("','", shape.values(id, random)) + "')";
  }
}
