package dev.firn.e2e.migration;

import dev.firn.testing.Database;
import java.util.Random;

/** One new table after another, and now and then a value that is too large to stream. */
final class NewTables extends MigratingTable {
  private final String stem = name;

  NewTables(Database source, Random random, String group) {
    super(source, random, group, "note");
  }

  @Override
  String create() {
    return "CREATE TABLE %s (id int PRIMARY KEY, mark int, body %s); %s"
        .formatted(name, source.isPostgres() ? "text" : "longtext", fill());
  }

  @Override
  Migration migrate() {
    if (random.nextInt(4) > 0) {
      name = stem + nextMark();
      return new Migration("new table", false, create());
    }
    // Over 6 million characters, which do not compress to 4 MB.
    String noise =
        source.isPostgres()
            ? "string_agg(encode(sha256(n::text::bytea), 'base64'), '')"
            : "GROUP_CONCAT(TO_BASE64(UNHEX(SHA2(n, 256))) SEPARATOR '')";
    return new Migration(
        "large value",
        true,
        "%sINSERT INTO %s SELECT %d, 0, %s FROM %s"
            .formatted(
                source.isPostgres() ? "" : "SET group_concat_max_len = 9000000; ",
                name,
                100 + nextMark(),
                noise,
                source.numbers(140_000)));
  }

  @Override
  Object identityOf(String table) {
    return table;
  }
}
