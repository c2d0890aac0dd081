package dev.firn.source.mysql;

import static dev.firn.source.mysql.StatementText.QUOTED;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the tables that DDL acts on by its keywords alone, so whatever else it says. */
final class DdlTargets {

  private static final String PART = "(?:" + QUOTED + "|[\\w$\\x{80}-\\x{10FFFF}]+)";
  private static final String NAME = "\\s*(" + PART + "(?:\\s*\\.\\s*" + PART + ")?)";

  private static final Pattern ONE_TABLE =
      pattern(
          "^(?:(?:CREATE|ALTER)\\s+TABLE\\b(?:\\s+IF\\s+NOT\\s+EXISTS\\b)?|TRUNCATE\\b(?:\\s+TABLE\\b)?"
              + "|(?:CREATE|DROP)\\s+(?:UNIQUE\\s+)?INDEX\\b.*?\\bON\\b)");
  private static final Pattern OTHER_TABLE =
      pattern(
          "\\b(?:WITH\\s+TABLE\\b|RENAME\\b(?!\\s+(?:COLUMN|INDEX|KEY)\\b)(?:\\s+(?:TO|AS)\\b)?)");
  private static final Pattern LIST = Pattern.compile("(?i)(?:DROP|RENAME)\\s+TABLES?\\b");
  private static final Pattern LISTED =
      pattern("(?:\\bTABLES?\\b(?:\\s+IF\\s+EXISTS\\b)?|\\bTO\\b|,)");
  private static final Pattern DROPPED_DATABASE =
      pattern("^DROP\\s+(?:DATABASE|SCHEMA)\\b(?:\\s+IF\\s+EXISTS\\b)?");

  private final List<TableName> tables;
  private final List<String> droppedDatabases;

  DdlTargets(LoggedStatement statement, Catalog catalog) {
    StatementText text = new StatementText(statement.sql());
    this.tables =
        (LIST.matcher(text.masked()).lookingAt()
                ? names(LISTED, text)
                : Stream.concat(names(ONE_TABLE, text), names(OTHER_TABLE, text)))
            .map(path -> catalog.fold(TableName.of(path, statement.database())))
            .toList();
    this.droppedDatabases =
        names(DROPPED_DATABASE, text).map(path -> catalog.fold(path.get(0))).toList();
  }

  List<TableName> tables() {
    return tables;
  }

  /**
   * @param table a folded name
   */
  boolean includes(TableName table) {
    return tables.contains(table) || droppedDatabases.contains(table.database());
  }

  private static Pattern pattern(String beforeName) {
    return Pattern.compile("(?is)" + beforeName + NAME);
  }

  private static Stream<List<String>> names(Pattern pattern, StatementText text) {
    return pattern
        .matcher(text.masked())
        .results()
        .map(found -> SqlText.path(text.unmask(found.group(1).replaceAll("\\s", ""))));
  }
}
