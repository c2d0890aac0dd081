package dev.firn.source.mysql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.source.ReadExtent;
import dev.firn.source.SourceEvent;
import dev.firn.testing.Servers;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** What Firn makes of a statement's text must be what the server then has in its rows. */
class MySqlColumnChangesIT {

  private static final String STRICT =
      "SET sql_mode = 'STRICT_TRANS_TABLES', time_zone = '+05:30', explicit_defaults_for_timestamp = ON";
  private static final String LAX =
      "SET sql_mode = '', time_zone = 'SYSTEM', explicit_defaults_for_timestamp = OFF";

  private static final List<String> SURE_DEFAULTS =
      """
      bool NOT NULL DEFAULT TRUE
      int DEFAULT -7
      int DEFAULT '007'
      int(5) zerofill DEFAULT 3
      bigint unsigned DEFAULT 18446744073709551615
      decimal(6,2) DEFAULT 1.005
      decimal(6,2) DEFAULT '-1.005'
      decimal(6,2) DEFAULT -0.001
      decimal(60,3) DEFAULT 1
      float DEFAULT 0.1
      float(7,2) DEFAULT 3
      double DEFAULT '0.1'
      bit DEFAULT b'1'
      bit(9) DEFAULT 300
      year DEFAULT 2024
      char(5) DEFAULT ' a '
      varchar(5) DEFAULT ' a '
      varchar(9) DEFAULT 'it''s\\n\\%'
      varchar(5) DEFAULT 'größe'
      varchar(5) CHARSET latin1 DEFAULT 'é'
      varchar(5) DEFAULT 12
      varchar(5) DEFAULT 'NULL'
      text DEFAULT ('a b')
      json DEFAULT (JSON_ARRAY())
      json NOT NULL DEFAULT ('{}')
      binary(3) DEFAULT 'a'
      varbinary(3) DEFAULT 0x00ff
      enum('a', 'b') DEFAULT 'b'
      set('a', 'b', 'c') DEFAULT 'c,a'
      date DEFAULT '2024-02-29'
      date DEFAULT '0000-00-00'
      datetime DEFAULT '2024-02-29'
      datetime(3) DEFAULT '2024-02-29 01:02:00.50'
      datetime DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP
      timestamp(3) NOT NULL DEFAULT NOW(3)
      timestamp(6) DEFAULT CURRENT_TIMESTAMP(6)
      timestamp NULL DEFAULT '2024-01-01 00:00:00'
      time(1) DEFAULT '23:00:00.5'
      int NOT NULL
      decimal(5,2) NOT NULL
      double NOT NULL
      bit NOT NULL
      year NOT NULL
      varchar(3) NOT NULL
      text NOT NULL
      binary(2) NOT NULL
      blob NOT NULL
      enum('x', 'y') NOT NULL
      set('x') NOT NULL
      date NOT NULL
      time NOT NULL
      datetime(3) NOT NULL"""
          .lines()
          .toList();

  private static final List<String> DOUBTFUL_DEFAULTS =
      """
      int DEFAULT 1.5
      int DEFAULT (id * 9)
      int AS (id + 1)
      float(7,2) DEFAULT 1.005
      year DEFAULT 24
      varchar(2) DEFAULT 'ab  '
      varchar(9) DEFAULT 'a' 'b'
      varchar(9) DEFAULT _latin1'é'
      enum('a', 'b') DEFAULT 'B'
      datetime DEFAULT '2024-02-29 23:59:59.9'
      datetime DEFAULT CURRENT_TIMESTAMP
      timestamp NULL DEFAULT '2024-01-01 00:00:00'
      timestamp
      json NOT NULL"""
          .lines()
          .toList();

  private record Noted(Map<String, Object> filled, Set<String> converted, Set<String> read) {
    static Noted in(List<SourceEvent> events) {
      Noted noted = new Noted(new HashMap<>(), new HashSet<>(), new HashSet<>());
      for (SourceEvent event : events) {
        if (event instanceof SourceEvent.TableDefined defined) {
          assertThat(defined.readReason()).isNull();
          noted.converted.addAll(defined.converted());
        } else if (event instanceof SourceEvent.BulkChanged bulk) {
          noted.filled.putAll(bulk.change().values());
        } else if (event instanceof SourceEvent.SnapshotNeeded needed) {
          noted.read.addAll(((ReadExtent.Columns) needed.extent()).names());
        }
      }
      return noted;
    }
  }

  private static String clauses(String verb, List<String> definitions) {
    return IntStream.range(0, definitions.size())
        .mapToObj(i -> verb + " c" + i + " " + definitions.get(i))
        .collect(joining(", "));
  }

  @Test
  void oldRowsGetWhatTheServerGaveThem() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      db.run("CREATE TABLE u LIKE t; CREATE TABLE v LIKE t; INSERT INTO v VALUES (1)");
      try (BinlogTail tail = db.tail()) {
        // The first are added in place, and the others by copying the table.
        db.run(
            STRICT
                + "; ALTER TABLE t "
                + clauses(
                    "ADD",
                    SURE_DEFAULTS.stream()
                        .map(each -> each.contains("DEFAULT (") ? "int DEFAULT 1" : each)
                        .toList()));
        db.run("ALTER TABLE t ALTER c1 SET DEFAULT 9");
        assertFills(Noted.in(tail.catchUp()), db.read(db.table("t"), 1000).get(0));
        db.run(STRICT + "; ALTER TABLE v ALGORITHM = COPY, " + clauses("ADD", SURE_DEFAULTS));
        assertFills(Noted.in(tail.catchUp()), db.read(db.table("v"), 1000).get(0));

        db.run(LAX + "; ALTER TABLE u " + clauses("ADD", DOUBTFUL_DEFAULTS));
        Noted doubtful = Noted.in(tail.catchUp());
        assertThat(doubtful.filled).isEmpty();
        assertThat(doubtful.read).hasSameSizeAs(DOUBTFUL_DEFAULTS);
      }
    }
  }

  private static void assertFills(Noted noted, Map<String, Object> stored) {
    SoftAssertions softly = new SoftAssertions();
    for (int i = 0; i < SURE_DEFAULTS.size(); i++) {
      softly
          .assertThat(noted.filled.get("c" + i))
          .as(SURE_DEFAULTS.get(i))
          .isNotNull()
          .isEqualTo(stored.get("c" + i));
    }
    softly.assertThat(noted.read).isEmpty();
    softly.assertAll();
  }

  /** A type, a value, the new type, and the value then; a ? where only a read can tell. */
  private static final List<String[]> CONVERSIONS =
      """
      int                        | -2147483648   | decimal(12,2)               | -2147483648.00
      int                        | -2147483648   | varchar(11)                 | -2147483648
      bigint                     | 5             | int unsigned NOT NULL       | 5
      decimal(5,2)               | 1.5           | decimal(7,4)                | 1.5000
      date                       | '2024-02-29'  | datetime                    | 2024-02-29T00:00:00
      date                       | '2020-00-00'  | datetime(3)                 | 2020-00-00 00:00:00
      varchar(9)                 | 'a '          | text                        | a_
      char(3)                    | 'a '          | varchar(3)                  | a
      varchar(3) CHARSET latin1  | 'é'           | varchar(3) CHARSET utf8mb4  | é
      enum('on', 'off')          | 'off'         | varchar(3)                  | off
      int                        | 5             | decimal(5,2)                | ?
      int zerofill               | 5             | varchar(20)                 | ?
      decimal(5,2)               | 1.55          | decimal(5,1)                | ?
      varchar(9)                 | 'a '          | char(9)                     | ?
      enum('é') CHARSET latin1   | 'é'           | enum('é') CHARSET utf8mb4   | ?
      float                      | 0.1           | double                      | ?
      datetime                   | '2024-02-29'  | timestamp NULL              | ?
      timestamp NULL             | '2024-02-29'  | timestamp NOT NULL          | ?"""
          .lines()
          .map(line -> line.split(" *\\| *", -1))
          .toList();

  private static List<String> conversions(int field) {
    return CONVERSIONS.stream().map(fields -> fields[field]).toList();
  }

  @Test
  void aConversionIsOneThatKeepsEachValue() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(
          "%s; CREATE TABLE t (id int PRIMARY KEY, %s); INSERT INTO t VALUES (1, %s)"
              .formatted(LAX, clauses("", conversions(0)), String.join(", ", conversions(1))));
      db.run(
          "CREATE TABLE u (id int PRIMARY KEY, narrowed bigint, required int, due date, seen timestamp NULL)");
      db.run(
          "CREATE TABLE v (id int PRIMARY KEY, at datetime, shown varchar(30) AS (CONCAT(at)) STORED)");
      try (BinlogTail tail = db.tail()) {
        db.run(STRICT + "; ALTER TABLE t " + clauses("MODIFY", conversions(2)));
        Noted noted = Noted.in(tail.catchUp());
        Map<String, Object> stored = db.read(db.table("t"), 1000).get(0);

        assertThat(IntStream.range(0, CONVERSIONS.size()).mapToObj(i -> "c" + i))
            .allMatch(name -> noted.read.contains(name) != noted.converted.contains(name))
            .map(name -> noted.read.contains(name) ? "?" : stored.get(name).toString())
            .isEqualTo(conversions(3).stream().map(value -> value.replace('_', ' ')).toList());

        db.run(
            "ALTER TABLE u MODIFY seen timestamp, ADD later timestamp; ALTER TABLE v MODIFY at datetime(3)");
        assertThat(Noted.in(tail.catchUp()).read).containsOnly("shown");

        db.run(
            LAX
                + "; ALTER TABLE u MODIFY narrowed int, MODIFY required int NOT NULL, MODIFY due datetime, MODIFY seen timestamp");
        assertThat(Noted.in(tail.catchUp()).read)
            .containsOnly("narrowed", "required", "due", "seen");
      }
    }
  }
}
