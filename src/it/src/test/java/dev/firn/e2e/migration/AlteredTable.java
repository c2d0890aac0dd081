package dev.firn.e2e.migration;

import dev.firn.testing.Database;
import java.util.Locale;
import java.util.Random;

/** A table whose columns and name change. */
final class AlteredTable extends MigratingTable {
  private final String stem = name;
  private String label = "new";
  private boolean isSizeText;

  AlteredTable(Database source, Random random, String group) {
    super(source, random, group, "item");
  }

  @Override
  String create() {
    String columns = "(id int PRIMARY KEY, mark int, size int DEFAULT 7, state %s DEFAULT 'new'); ";
    return (source.isPostgres()
            ? "CREATE TYPE %1$s_state AS ENUM ('new', 'done'); CREATE TABLE %1$s %2$s"
                .formatted(stem, columns.formatted(stem + "_state"))
            : "CREATE TABLE " + stem + columns.formatted("enum('new', 'done')"))
        + fill();
  }

  @Override
  Migration migrate() {
    String alter = "ALTER TABLE " + quoted(name) + " ";
    String fresh = "c" + nextMark();
    return switch (random.nextInt(8)) {
      case 0, 1 ->
          new Migration(
              "constant default",
              true,
              "%1$sADD %2$s varchar(9) DEFAULT 'it''s'; %1$sALTER %2$s SET DEFAULT 'later'"
                  .formatted(alter, fresh));
      case 2 ->
          new Migration(
              "computed default",
              true,
              alter
                  + "ADD %s int DEFAULT (%s)"
                      .formatted(fresh, source.isPostgres() ? "random() * 99" : "id * 3"));
      case 3 -> retype(alter);
      case 4 -> source.isPostgres() ? renameLabel(fresh) : writeAsStatement();
      case 5 -> rename(alter, stem + "_" + fresh, "renamed table");
      case 6 -> rename(alter, inOtherCase(), "renamed in letter case");
      default -> swap(fresh);
    };
  }

  private Migration retype(String alter) {
    isSizeText = !isSizeText;
    String type = isSizeText ? "varchar(20)" : "bigint";
    return new Migration(
        "new type",
        true,
        alter
            + (source.isPostgres()
                ? "ALTER size DROP DEFAULT, ALTER size TYPE %1$s USING (size::int + %2$d)::%1$s"
                    .formatted(type, random.nextInt(2))
                : "MODIFY size " + type));
  }

  private Migration renameLabel(String to) {
    String from = label;
    label = to;
    return new Migration(
        "renamed label",
        true,
        "ALTER TYPE %s_state RENAME VALUE '%s' TO '%s'".formatted(stem, from, to));
  }

  private Migration writeAsStatement() {
    return new Migration(
        "statement format",
        false,
        "SET binlog_format = STATEMENT; UPDATE %s SET state = 'done' WHERE id > %d; SET binlog_format = ROW"
            .formatted(quoted(name), anyId()));
  }

  private Migration rename(String alter, String to, String kind) {
    name = to;
    return new Migration(kind, true, alter + "RENAME TO " + quoted(to));
  }

  private String inOtherCase() {
    String lower = name.toLowerCase(Locale.ROOT);
    return name.equals(lower) ? name.replace("item", "Item") : lower;
  }

  /** As gh-ost does, by way of tables that are not selected. */
  private Migration swap(String suffix) {
    String sql =
        source.isPostgres()
            ? "BEGIN; CREATE TABLE %2$s (LIKE %1$s INCLUDING ALL); INSERT INTO %2$s SELECT * FROM %1$s WHERE id <> 5; ALTER TABLE %1$s RENAME TO %3$s; ALTER TABLE %2$s RENAME TO %1$s; COMMIT"
            : "CREATE TABLE %2$s LIKE %1$s; INSERT INTO %2$s SELECT * FROM %1$s WHERE id <> 5; RENAME TABLE %1$s TO %3$s, %2$s TO %1$s";
    String working = "_" + stem + suffix;
    return new Migration(
        "swap", false, sql.formatted(quoted(name), working + "_gho", working + "_del"));
  }
}
