package dev.firn.source.mysql.ddl;

import static dev.firn.source.mysql.connection.MySqlSqlText.QUOTED;

import dev.firn.source.mysql.catalog.MySqlCatalog;
import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What DDL acts on, by folded names. It is found by keywords alone, so whatever else the DDL says.
 */
record DdlTargets(List<MySqlTableName> tables, List<String> droppedDatabases) {

  private static final String PART = "(?:" + QUOTED + "|[\\w$\\x{80}-\\x{10FFFF}]+)";
  private static final String NAME = "\\s*(" + PART + "(?:\\s*\\.\\s*" + PART + ")?)";

  private static final Pattern ONE_TABLE =
      pattern(
          "^(?:(?:CREATE|ALTER)\\s+TABLE\\b(?:\\s+IF\\s+NOT\\s+EXISTS\\b)?|TRUNCATE\\b(?:\\s+TABLE\\b)?"
              + "|(?:CREATE|DROP)\\s+(?:UNIQUE\\s+)?INDEX\\b.*?\\bON\\b)");
  private static final Pattern OTHER_TABLE =
      pattern(
          "\\b(?:(?:WITH|TO|CONVERT)\\s+TABLE\\b|RENAME\\b(?!\\s+(?:COLUMN|INDEX|KEY)\\b)(?:\\s+(?:TO|AS)\\b)?)");
  private static final Pattern LIST = Pattern.compile("(?i)(?:DROP|RENAME)\\s+TABLES?\\b");
  private static final Pattern LISTED =
      pattern("(?:\\bTABLES?\\b(?:\\s+IF\\s+EXISTS\\b)?|\\bTO\\b|,)");
  private static final Pattern DROPPED_DATABASE =
      pattern("^DROP\\s+(?:DATABASE|SCHEMA)\\b(?:\\s+IF\\s+EXISTS\\b)?");

  static DdlTargets of(QueryEventStatement statement, MySqlCatalog catalog) {
    MySqlSqlText.Masked sql = MySqlSqlText.mask(statement.sql());
    Stream<List<String>> tables =
        LIST.matcher(sql.text()).lookingAt()
            ? names(LISTED, sql)
            : Stream.concat(names(ONE_TABLE, sql), names(OTHER_TABLE, sql));
    return new DdlTargets(
        tables.map(path -> catalog.fold(MySqlTableName.of(path, statement.database()))).toList(),
        names(DROPPED_DATABASE, sql).map(path -> catalog.fold(path.get(0))).toList());
  }

  boolean includes(MySqlTableName table) {
    return tables.contains(table) || droppedDatabases.contains(table.database());
  }

  private static Pattern pattern(String beforeName) {
    return Pattern.compile("(?is)" + beforeName + NAME);
  }

  private static Stream<List<String>> names(Pattern pattern, MySqlSqlText.Masked sql) {
    return pattern
        .matcher(sql.text())
        .results()
        .map(found -> MySqlSqlText.path(sql.unmask(found.group(1).replaceAll("\\s", ""))));
  }
}
