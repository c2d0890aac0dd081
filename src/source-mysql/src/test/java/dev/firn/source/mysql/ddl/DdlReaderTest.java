package dev.firn.source.mysql.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.source.SourceEvent;
import dev.firn.source.mysql.MySqlDialect;
import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.catalog.MySqlCatalogEdit;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.BinlogFilter;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DdlReaderTest {

  private final MySqlCatalog catalog =
      new MySqlCatalog(
          Settings.of(
                  Map.of("source.s.url", "mysql://firn@127.0.0.1", "source.s.password", "secret"))
              .source("s"),
          BinlogFilter.NONE,
          false,
          database -> "utf8mb4",
          Map.of());

  @BeforeEach
  void createTables() {
    apply("CREATE TABLE parent (id int PRIMARY KEY)");
    apply(
        "CREATE TABLE t (id int PRIMARY KEY, a varchar(9), p int, UNIQUE u (a), CONSTRAINT fk FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          int8 zerofill                                | bigint unsigned    |
          int(11) signed                               | int                |
          boolean                                      | tinyint            |
          serial                                       | bigint unsigned    |
          dec                                          | decimal(10,0)      |
          fixed(5, 2)                                  | decimal(5,2)       |
          float(30)                                    | double             |
          real(5, 2)                                   | double(5,2)        |
          bit                                          | bit(1)             |
          vector(3)                                    | vector             |
          datetime(6) DEFAULT NOW (6)                  | datetime(6)        |
          geometrycollection SRID 0                    | geomcollection     |
          long varbinary                               | mediumblob         |
          long varchar                                 | mediumtext         | utf8mb4
          national character varying(5)                | varchar(5)         | utf8mb3
          text ASCII BINARY                            | text               | latin1
          char(2) UNICODE                              | char(2)            | ucs2
          char(2) BYTE                                 | binary(2)          |
          binary DEFAULT X'00'                         | binary(1)          |
          float DEFAULT 1.                             | float              |
          char CHARSET utf8                            | char(1)            | utf8mb3
          char DEFAULT "x" COLLATE latin1_bin          | char(1)            | latin1
          char AS (CAST(a AS char CHARSET latin1))     | char(1)            | utf8mb4
          int ENGINE_ATTRIBUTE = '{}' /* text */       | int                |
          enum('a ', 'b''c', "(1,2)", '\\\\', '-- #')  | enum('a','b''c','(1,2)','\\','-- #') | utf8mb4
          """)
  void readsATypeAsTheServerWouldShowIt(String declared, String type, String charset) {
    apply("ALTER TABLE t ADD c " + declared);

    MySqlColumn column = table("t").column("c").orElseThrow();
    assertThat(column.describe().sourceType()).isEqualTo(type);
    assertThat(column.charset()).isEqualTo(charset == null ? "" : charset);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ADD c int DEFAULT NULL AFTER id           | id c a p | false
          ADD c int /*!80023 NOT NULL */ FIRST      | c id a p | false
          ADD c int DEFAULT 0                       | id a p c | false
          ADD c timestamp                           | id a p c | false
          ADD c timestamp NULL                      | id a p c | false
          ADD (url text, vector blob, $a$ int)      | id a p url vector $a$ | false
          CHANGE a "b" varchar(99) FIRST            | b id p   | false
          MODIFY a varchar(2)                       | id a p   | false
          DROP a, RENAME COLUMN p TO a              | id a     | false
          CONVERT TO CHARSET latin1                 | id a p   | false
          IMPORT TABLESPACE                         | id a p   | true
          IMPORT PARTITION p0 TABLESPACE            | id a p   | true
          TRUNCATE PARTITION p0                     | id a p   | false
          ALGORITHM = COPY, DROP PARTITION p0       | id a p   | false
          COALESCE PARTITION 2                      | id a p   | false
          REMOVE PARTITIONING                       | id a p   | false
          """)
  void followsColumnsAndKnowsWhenTheWholeTableIsInDoubt(
      String clauses, String columns, boolean rewritten) {
    MySqlCatalogEdit edit = apply("ALTER TABLE t " + clauses);

    assertThat(edit.doubted()).isEmpty();
    assertThat(table("t").columns()).map(MySqlColumn::name).containsExactly(columns.split(" ", -1));
    assertThat(
            edit.events().stream()
                .anyMatch(event -> ((SourceEvent.TableDefined) event).rewritten()))
        .isEqualTo(rewritten);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ALTER TABLE t ADD UNIQUE (p), ADD UNIQUE (p, a(3) DESC) | {PRIMARY=[id], p=[p], p_2=[p, a], u=[a]}
          ALTER TABLE t ADD CONSTRAINT c UNIQUE USING BTREE (p)   | {PRIMARY=[id], c=[p], u=[a]}
          ALTER TABLE t ADD CONSTRAINT c UNIQUE KEY k (p)         | {PRIMARY=[id], k=[p], u=[a]}
          ALTER TABLE t ADD UNIQUE ((p + 1)), ADD INDEX (p)       | {PRIMARY=[id], u=[a]}
          ALTER TABLE t DROP PRIMARY KEY, RENAME INDEX u TO v     | {v=[a]}
          ALTER TABLE t DROP CONSTRAINT u                         | {PRIMARY=[id]}
          CREATE UNIQUE INDEX i ON shop.t (p) LOCK = NONE         | {PRIMARY=[id], i=[p], u=[a]}
          DROP INDEX `PRIMARY` ON t                               | {u=[a]}
          """)
  void followsUniqueKeys(String sql, String keys) {
    apply(sql);

    assertThat(table("t").uniqueKeys()).hasToString(keys);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          ADD c int UNIQUE KEY                                            | c     | true  | [id]
          ADD c int AS (p + 1) STORED NOT NULL UNIQUE                     | c     | false | [id]
          DROP PRIMARY KEY, ADD c int KEY                                 | c     | false | [c]
          ADD c int SERIAL DEFAULT VALUE                                  | c     | false | [id]
          ADD c int CHECK (c IS NOT NULL) NOT ENFORCED                    | c     | true  | [id]
          ADD c int DEFAULT 5 NOT NULL REFERENCES parent (id)             | c     | false | [id]
          ADD c datetime DEFAULT NULL ON UPDATE CURRENT_TIMESTAMP         | c     | true  | [id]
          ADD c text COMMENT 'it\\'s \\\\' NOT NULL, COMMENT 'x'          | c     | false | [id]
          ADD `c\\` int NOT NULL, ALTER `p` DROP DEFAULT                  | c\\   | false | [id]
          ADD größe int NOT SECONDARY, DROP CHECK k, ORDER BY id          | größe | true  | [id]
          ADD _binary1 int, ADD FULLTEXT (a), ALTER INDEX u INVISIBLE     | _binary1 | true | [id]
          ADD 1st int, LOCK = `NONE`, SECONDARY_ENGINE = NULL             | 1st   | true  | [id]
          ADD c int, ENGINE InnoDB ROW_FORMAT = DYNAMIC, TABLESPACE = ts  | c     | true  | [id]
          """)
  void readsAColumnsAttributes(String clauses, String name, boolean nullable, String primaryKey) {
    assertThat(apply("ALTER TABLE t " + clauses).doubted()).isEmpty();

    assertThat(table("t").columns()).hasSize(4);
    assertThat(table("t").column(name).orElseThrow().nullable()).isEqualTo(nullable);
    assertThat(table("t").uniqueKeys().get(MySqlTable.PRIMARY)).hasToString(primaryKey);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE t ENGINE InnoDB",
        "ALTER TABLE t DISABLE KEYS",
        "ALTER TABLE t DROP CHECK k",
        "ALTER TABLE t ALTER CONSTRAINT k NOT ENFORCED",
        "ALTER TABLE t SECONDARY_LOAD",
        "ALTER TABLE t",
        "ALTER SCHEMA shop READ ONLY = 0",
        "CREATE INDEX i USING BTREE ON t (a) ALGORITHM = INPLACE",
        "DROP TABLES IF EXISTS other, shop.`2` CASCADE"
      })
  void whatLeavesColumnsAndRowsAloneIsNoEvent(String sql) {
    MySqlCatalogEdit edit = apply(sql);

    assertThat(edit.doubted()).isEmpty();
    assertThat(edit.events()).isEmpty();
  }

  @Test
  void foreignKeysFollowTheirParent() {
    apply(
        "ALTER TABLE t DROP FOREIGN KEY fk, ADD CONSTRAINT k FOREIGN KEY i (p) REFERENCES parent (id) ON UPDATE SET NULL");
    apply("ALTER TABLE parent RENAME COLUMN id TO n, RENAME TO shop.2024_parent");

    assertThat(table("t").cascades())
        .containsExactly(
            new MySqlTable.Cascade(
                "k",
                List.of("p"),
                new MySqlTableName("shop", "2024_parent"),
                List.of("n"),
                "NO ACTION",
                "SET NULL"));
  }

  @Test
  void aGeneratedNameOfAForeignKeyFollowsItsTable() {
    apply(
        "ALTER TABLE t ADD CONSTRAINT t_ibfk_7 FOREIGN KEY (id) REFERENCES parent (id) ON DELETE CASCADE");
    apply("RENAME TABLE t TO u");
    apply("ALTER TABLE u DROP FOREIGN KEY u_ibfk_7");

    assertThat(table("u").cascades()).map(MySqlTable.Cascade::name).containsExactly("fk");
  }

  @Test
  void aNewTableTakesItsDatabasesCharset() {
    apply("ALTER DATABASE DEFAULT COLLATE latin1_bin");
    apply("CREATE TABLE u (v text) START TRANSACTION");

    assertThat(table("u").column("v").orElseThrow().charset()).isEqualTo("latin1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE t ADD e enum(0x61)",
        "ALTER TABLE t DROP missing",
        "ALTER TABLE `shop`.t ADD SYSTEM VERSIONING",
        "CREATE TABLE t (a int) SELECT 1 AS b"
      })
  void whatCannotBeFollowedPutsItsTableInDoubt(String sql) {
    assertThat(apply(sql).doubted()).containsExactly(new MySqlTableName("shop", "t"));
    assertThat(table("t").doubtful()).isTrue();
  }

  @Test
  void tellsWhichStatementsOnlyAddColumns() {
    assertThat(
            DdlReader.onlyAddedColumns(
                "ALTER TABLE t ADD c int, ADD INDEX (c), ADD `d` text, COMMENT 'x'"))
        .contains(List.of("c", "d"));
    assertThat(DdlReader.onlyAddedColumns("CREATE INDEX i ON t (a)")).contains(List.of());
    assertThat(
            List.of(
                "ADD c int UNIQUE",
                "ADD UNIQUE (a)",
                "ADD c text, CHARSET latin1",
                "DROP a",
                "RENAME u"))
        .allMatch(clauses -> DdlReader.onlyAddedColumns("ALTER TABLE t " + clauses).isEmpty());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          t ALGORITHM = COPY, drop partition p0,`a, b` , é | DROP        | [p0, a, b, é]
          t TRUNCATE PARTITION ALL                         | TRUNCATE    | []
          t TRUNCATE PARTITION`all`                        | TRUNCATE    | [all]
          t EXCHANGE PARTITION local WITH TABLE u          | EXCHANGE    | [local]
          t REORGANIZE PARTITION LOCAL a, b INTO (…)       | REORGANIZE  | [a, b]
          t DROP PARTITION by1                             | DROP        | [by1]
          exchange PARTITION BY KEY ()                     | REPARTITION | []
          t DROP partitioned, COMMENT 'DROP PARTITION p0'  | OTHER       | []
          """)
  void findsTheCommandOnPartitions(String rest, PartitionCommand.Verb verb, String names) {
    PartitionCommand command = PartitionCommand.of("ALTER TABLE " + rest);

    assertThat(command.verb()).isEqualTo(verb);
    assertThat(command.names()).hasToString(names);
  }

  @Test
  void commentsGoButNotFromStrings() {
    assertThat(
            MySqlDialect.MYSQL
                .ddl()
                .plain("/* it's */ SELECT '/* a */', `#b`, 1--1 -- c\n#d\n/*!80000 e*/"))
        .isEqualToNormalizingWhitespace("SELECT '/* a */', `#b`, 1--1 e");
  }

  private MySqlCatalogEdit apply(String sql) {
    MySqlCatalogEdit edit = new MySqlCatalogEdit(catalog);
    DdlReader.apply(QueryEventStatement.of("shop", sql, MySqlDialect.MYSQL.ddl()), catalog, edit);
    return edit;
  }

  private MySqlTable table(String name) {
    return catalog.find(new MySqlTableName("shop", name));
  }
}
