package dev.firn.e2e;

import static dev.firn.testing.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.TableState;
import dev.firn.standin.Meter;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Comments are copied and followed, also while names change to snake case. */
class CommentsIT {
  private static final String HOSTILE = "it's \\' $$ \"x\"; DROP TABLE t; --\n{fn a} ❄";

  @Test
  void postgresCommentsReachEveryTargetAndDisturbNone(@TempDir Path routes) throws IOException {
    try (Rig rig = new Rig(new Database(Servers.postgres()))) {
      Database db = rig.source;
      db.execute(
          """
          CREATE TABLE "blogPosts" (id int PRIMARY KEY, "authorId" int, author_id int, pin text, card text, mine text);
          CREATE TABLE events (id int PRIMARY KEY, what text);
          CREATE TABLE strict (id int PRIMARY KEY);
          CREATE TABLE notes (id int PRIMARY KEY, a text, b text);
          COMMENT ON TABLE notes IS 'Notes'; COMMENT ON COLUMN notes.id IS 'PII'; COMMENT ON COLUMN notes.a IS 'A';
          CREATE TABLE east (id int PRIMARY KEY); CREATE TABLE west (id int PRIMARY KEY);
          COMMENT ON TABLE east IS 'Shard'; COMMENT ON TABLE west IS 'Shard'; COMMENT ON COLUMN east.id IS 'Key';
          INSERT INTO "blogPosts" VALUES (1, 2, 3, '4', '5', '6');
          COMMENT ON TABLE "blogPosts" IS 'Posts'; COMMENT ON COLUMN "blogPosts"."authorId" IS 'Who wrote it';
          COMMENT ON COLUMN "blogPosts".pin IS 'secret 1234'; COMMENT ON COLUMN "blogPosts".card IS 'secret 4111';
          COMMENT ON TABLE events IS 'Events'; COMMENT ON COLUMN events.what IS 'What'""");
      Files.writeString(
          routes.resolve("mask.yaml"),
          """
          - from:
              uri: before-kafka:src.public.blogPosts
              steps:
                - to: kamelet:firn-mask-action?columns=card
          """);
      rig.routes(routes)
          .set("apply.live", "true")
          .set("apply.live-name", "{table}_LIVE")
          .rule("blogPosts", "exclude-columns", "pin")
          .rule("events", "mode", "log")
          .rule("strict", "on-schema-change", "hold")
          .rule("notes", "comments", "ignore")
          .rule("east", "name", "BOTH_SHARDS", "shared", "true")
          .rule("west", "name", "BOTH_SHARDS", "shared", "true")
          .load();
      awaitComments(rig, "BOTH_SHARDS", "Shard", Map.of("ID", "Key"));
      awaitComments(rig, "BLOGPOSTS", "Posts", Map.of("AUTHORID", "Who wrote it"));
      awaitComments(rig, "BLOGPOSTS_LIVE", "Posts", Map.of("AUTHORID", "Who wrote it"));
      awaitComments(rig, "EVENTS", "Events", Map.of("WHAT", "What"));
      assertThat(rig.buffer().controlTopic().read(ControlEntry.COMMENTS).toString())
          .doesNotContain("secret");

      rig.warehouse("ALTER TABLE BLOGPOSTS ALTER COLUMN MINE COMMENT 'By hand'");
      rig.warehouse("ALTER TABLE NOTES SET COMMENT = 'Ours'");
      rig.warehouse("ALTER TABLE NOTES ALTER COLUMN A COMMENT 'Our A', COLUMN B COMMENT 'PII'");
      TableState strict = rig.captured("strict");
      Meter meter = SharedStandIn.get().meter();
      meter.reset();
      db.execute(
          "COMMENT ON TABLE strict IS $c$" + HOSTILE + "$c$",
          "COMMENT ON COLUMN strict.id IS '" + "x".repeat(2_000_000) + "'",
          "COMMENT ON TABLE events IS NULL; COMMENT ON COLUMN events.what IS 'Which'");
      awaitComments(rig, "STRICT", HOSTILE, Map.of("ID", "x".repeat(15_999) + "…"));
      awaitComments(rig, "EVENTS", "", Map.of("WHAT", "Which"));
      assertThat(rig.captured("strict")).isEqualTo(strict);
      assertThat(meter.recentStatements())
          .filteredOn(sent -> sent.neededWarehouse() && !sent.text().contains("INFORMATION_SCHEMA"))
          .isEmpty();

      // The log's view is replaced, and the table and a column are renamed.
      rig.stop();
      db.execute(
          "COMMENT ON TABLE \"blogPosts\" IS NULL; COMMENT ON COLUMN strict.id IS NULL",
          "COMMENT ON TABLE events IS 'Events'; ALTER TABLE events RENAME what TO which");
      rig.rule("blogPosts", "letter-case", "snake").rule("notes", "comments", "copy").load();
      awaitComments(rig, "NOTES", "Ours", Map.of("ID", "PII", "A", "Our A", "B", "PII"));
      awaitComments(
          rig, "BLOG_POSTS", "", Map.of("AUTHOR_ID_2", "Who wrote it", "MINE", "By hand"));
      awaitComments(rig, "BLOG_POSTS_LIVE", "", Map.of("AUTHOR_ID_2", "Who wrote it"));
      awaitComments(rig, "EVENTS", "Events", Map.of("WHICH", "Which"));
      awaitComments(rig, "STRICT", HOSTILE, Map.of());
      assertThat(rig.warehouse("SELECT AUTHOR_ID_2, AUTHOR_ID FROM BLOG_POSTS"))
          .containsExactly("2|3");

      db.execute("ALTER TABLE events ADD more int");
      awaitComments(rig, "EVENTS", "Events", Map.of("WHICH", "Which"));
      rig.assertExact();
      assertThat(rig.firn("dbt", rig.name("events")).out())
          .contains("description: \"Events\"", "description: \"Which\"");
    }
  }

  @Test
  void mySqlCommentsFollowDdlIntoADynamicTable() throws IOException {
    try (Rig rig = new Rig(new Database(Servers.mysql()))) {
      Database db = rig.source;
      db.execute(
          "CREATE TABLE t (id int PRIMARY KEY COMMENT 'Key', a int COMMENT 'A') COMMENT 'Things'");
      rig.set("apply.with", "dynamic-table").load();
      awaitComments(rig, "T", "Things", Map.of("ID", "Key", "A", "A"));

      db.execute("ALTER TABLE t COMMENT 'Others', MODIFY id int, CHANGE a b int COMMENT 'B'");
      awaitComments(rig, "T", "Others", Map.of("B", "B"));
      db.execute("ALTER TABLE t COMMENT ''");
      rig.assertExact();
      awaitComments(rig, "T", "", Map.of("B", "B"));
    }
  }

  /** Without Firn's own marks, which the pipeline's going on shows to be whole. */
  private static void awaitComments(
      Rig rig, String table, String own, Map<String, String> columns) {
    String where =
        " WHERE TABLE_SCHEMA = '%s' AND TABLE_NAME = '%s'".formatted(rig.schema(), table);
    eventually(
        () -> {
          assertThat(
                  rig.warehouse(
                      "SELECT COLUMN_NAME, COMMENT FROM INFORMATION_SCHEMA.COLUMNS"
                          + where
                          + " AND COMMENT IS NOT NULL AND NOT STARTSWITH(COLUMN_NAME, '_FIRN_')"))
              .containsExactlyInAnyOrderElementsOf(
                  columns.entrySet().stream()
                      .map(each -> each.getKey() + "|" + each.getValue())
                      .toList());
          String comment =
              rig.warehouse("SELECT COALESCE(COMMENT, '') FROM INFORMATION_SCHEMA.TABLES" + where)
                  .get(0);
          assertThat(comment.replaceFirst("(\n\n-- \n)?Firn's .*", "")).isEqualTo(own);
        });
  }
}
