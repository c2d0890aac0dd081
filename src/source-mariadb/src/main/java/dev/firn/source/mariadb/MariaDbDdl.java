package dev.firn.source.mariadb;

import static dev.firn.source.mysql.connection.MySqlSqlText.QUOTED;

import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.ddl.DdlDialect;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Rewords MariaDB's DDL for MySQL's grammar. What is left over has the server asked instead. */
final class MariaDbDdl implements DdlDialect {

  static final String WORD = "(?:" + QUOTED + "|[\\w$\\x{80}-\\x{10FFFF}]++)";
  private static final String NAME = WORD + "(?:\\s*\\.\\s*" + WORD + ")?";

  /** ORACLE and MAXDB change what types mean; the others, what a default comes to. */
  private static final long OTHER_MODES = 1L << 9 | 1L << 12 | 1L << 32 | 1L << 34;

  private static final Pattern MAY_DIFFER =
      Pattern.compile("(?i)SET|ANALYZE|CREATE|ALTER|DROP|RENAME|TRUNCATE");

  /** IGNORE, which deletes the rows that a new key finds double, is kept as a last clause. */
  private static final List<Rewording> BEGINNINGS =
      List.of(
          new Rewording(
              "^SET STATEMENT .*? FOR (?=CREATE|ALTER|DROP|RENAME|TRUNCATE|INSERT|UPDATE|DELETE|REPLACE|WITH|SELECT|LOAD|ANALYZE)",
              ""),
          // It runs the write that it explains.
          new Rewording(
              "^ANALYZE (?:FORMAT\\s*=\\s*" + WORD + "\\s*)?(?=INSERT|UPDATE|DELETE|REPLACE)", ""),
          new Rewording(
              "^CREATE OR REPLACE (?:DATABASE|SCHEMA)\\b\\s*(" + WORD + ").*", "DROP DATABASE $1"),
          new Rewording(
              "^CREATE OR REPLACE (?:(?:FULLTEXT|SPATIAL|VECTOR) )?INDEX\\b\\s*("
                  + WORD
                  + ").*?\\bON\\b\\s*("
                  + NAME
                  + ").*",
              "DROP INDEX $1 ON $2"),
          new Rewording("^CREATE OR REPLACE\\b", "CREATE"),
          new Rewording("^ALTER(?: ONLINE)? IGNORE(?: ONLINE)? (TABLE\\b.*)", "ALTER $1, IGNORE"),
          new Rewording("^ALTER ONLINE\\b", "ALTER"),
          new Rewording(
              "^((?:ALTER|RENAME) TABLES?|(?:CREATE|DROP)(?: UNIQUE)? INDEX) IF(?: NOT)? EXISTS\\b",
              "$1"),
          new Rewording("^(ALTER TABLE\\s*" + NAME + ")\\s*\\b(?:WAIT \\d+|NOWAIT)\\b", "$1"),
          new Rewording(
              "^((?:TRUNCATE|DROP|RENAME|CREATE(?: UNIQUE)? INDEX)\\b.*?)(?<!TABLE|TRUNCATE|TO|ON) (?:WAIT \\d+|NOWAIT)\\b",
              "$1"));

  /** These bring columns, keys or objects that the statement does not spell out, or remove rows. */
  private static final Pattern LEFT_TO_THE_SERVER =
      Rewording.pattern(
          "\\b(?:SYSTEM VERSIONING|PERIOD(?: IF(?: NOT)? EXISTS)? FOR|WITHOUT OVERLAPS)\\b|\\bSEQUENCE\\s*=|, IGNORE$");

  /** A collation without a character set is of whichever one applies. */
  private static final Rewording COLLATION =
      new Rewording("(?:\\bDEFAULT )?\\bCOLLATE\\b\\s*=?\\s*uca1400_\\w+", "");

  private static final Pattern CREATE =
      Rewording.pattern("(CREATE TABLE\\b(?: IF NOT EXISTS\\b)?\\s*" + NAME + "\\s*\\()(.*)");
  private static final Pattern ALTER = Rewording.pattern("(ALTER TABLE\\b\\s*" + NAME + ")(.*)");

  @Override
  public String plain(String logged) {
    String sql = MySqlSqlText.withoutComments(logged, "M?!");
    return MAY_DIFFER.matcher(sql).lookingAt()
        ? MySqlSqlText.editOutsideQuotes(sql, masked -> Rewording.apply(BEGINNINGS, masked))
        : sql;
  }

  @Override
  public Translation translate(String sql, long sqlMode, @Nullable MySqlTable table) {
    MySqlSqlText.Masked masked = MySqlSqlText.mask(sql);
    String text = COLLATION.apply(masked.text());
    Matcher create = CREATE.matcher(text);
    Matcher alter = ALTER.matcher(text);
    MariaDbClauses clauses = new MariaDbClauses(masked, table);
    if (create.matches() || alter.matches()) {
      if ((sqlMode & OTHER_MODES) != 0 || LEFT_TO_THE_SERVER.matcher(text).find()) {
        throw new IllegalArgumentException("a statement that MySQL has no words for");
      }
      text =
          create.matches()
              ? create.group(1) + clauses.elements(create.group(2))
              : alter.group(1) + " " + clauses.alterations(alter.group(2));
    }
    return new Translation(masked.unmask(text), clauses.types());
  }
}
