package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;

class TeardownIT {
  private static final String LEFT_AT_SOURCE =
      "SELECT pubname FROM pg_publication UNION ALL SELECT slot_name FROM pg_replication_slots WHERE database = current_database()";

  static Rig.Ended typing(String input, Supplier<Rig.Ended> command) {
    InputStream real = System.in;
    System.setIn(new ByteArrayInputStream(input.getBytes(UTF_8)));
    try {
      return command.get();
    } finally {
      System.setIn(real);
    }
  }

  @Test
  void removesWhatFirnMadeOnceItHasStoppedAndALaterRunStartsCleanly() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES);
        Admin admin = Admin.create(Map.of("bootstrap.servers", Servers.kafka().address()))) {
      Database db = rig.source;
      String prefix = db.name() + ".src";
      db.execute("CREATE TABLE people (id int PRIMARY KEY); INSERT INTO people VALUES (1), (2)");
      String clicks = "clicks-of-" + db.name();
      admin.createTopics(List.of(new NewTopic(clicks, 1, (short) 1))).all().get();
      rig.set("topic.clicks.match", clicks).set("topic.clicks.table", rig.schema() + ".CLICKS");
      rig.set("source.src.slot", db.name() + "_chosen").set("apply.live", "true").load();
      admin
          .createTopics(List.of(new NewTopic(prefix + ".someone.elses", 1, (short) 1)))
          .all()
          .get();

      Rig.Ended running = rig.firn("teardown", "src", "--yes");
      assertThat(running.code()).isEqualTo(2);
      assertThat(running.err()).contains("src is running, so nothing was removed");

      rig.stop();
      Rig.eventually(
          () -> {
            Rig.Ended unconfirmed = typing("yes\n", () -> rig.firn("teardown", "src"));
            assertThat(unconfirmed.out())
                .contains(
                    "the replication slot " + db.name() + "_chosen\n",
                    "the topic " + prefix + ".public.people",
                    "the consumer group " + prefix + "-load")
                .containsPattern("DROP VIEW IF EXISTS .*_LIVE.\\..PEOPLE.;");
            assertThat(unconfirmed.code()).isEqualTo(2);
          });
      assertThat(db.query(LEFT_AT_SOURCE)).hasSize(3);

      crashInGroup(prefix + "-load", clicks);
      assertThat(typing(" src \r\n", () -> rig.firn("teardown", "src")).code()).isZero();
      assertThat(db.query(LEFT_AT_SOURCE)).isEmpty();
      Rig.eventually(
          () ->
              assertThat(admin.listTopics().names().get())
                  .filteredOn(topic -> topic.startsWith(prefix))
                  .containsExactly(prefix + ".someone.elses"));
      assertThat(admin.listGroups().all().get())
          .noneMatch(group -> group.groupId().startsWith(prefix));
      assertThat(rig.warehouse("SELECT COUNT(*) FROM PEOPLE")).containsExactly("2");

      Rig.eventually(
          () ->
              assertThat(rig.firn("teardown", "clicks", "--yes").out())
                  .contains("the topic " + db.name() + ".clicks-board", "Removed."));
      assertThat(admin.listTopics().names().get()).contains(clicks);

      db.execute(
          "CREATE PUBLICATION theirs",
          "SELECT pg_create_logical_replication_slot('" + db.name() + "_chosen', 'pgoutput')");
      Rig.Ended foreign =
          rig.set("source.src.publication", "theirs").firn("teardown", "src", "--yes");
      assertThat(foreign.out())
          .contains("nothing of src to remove", "the publication theirs, which Firn did not make");
      assertThat(db.query(LEFT_AT_SOURCE)).hasSize(2);
      db.execute(Fixes.statements(foreign.out()));
      assertThat(db.query(LEFT_AT_SOURCE)).isEmpty();

      admin.deleteTopics(List.of(prefix + ".someone.elses")).all().get();
      db.execute("DELETE FROM people WHERE id = 1; INSERT INTO people VALUES (3)");
      rig.set("apply.live", "false");
      rig.set("apply.with", "task").set("snowflake.loader", "snowpipe").load();
      assertThat(rig.firn("teardown", "shop").err()).contains("There is no source named shop");

      rig.stop();
      rig.set("source.src.url", db.server().url("gone_for_good"));
      assertThat(rig.firn("teardown", "src", "--yes").err()).contains("add --without-database");
      AtomicReference<String> said = new AtomicReference<>();
      Rig.eventually(
          () -> {
            said.set(rig.firn("teardown", "src", "--yes", "--without-database").out());
            assertThat(said.get()).contains("the topic " + prefix + "-state", "Removed.");
          });
      String[] parts = said.get().split("Also left in Snowflake", 2);
      Rig.eventually(() -> db.execute(Fixes.statements(parts[0])));
      assertThat(db.query(LEFT_AT_SOURCE)).isEmpty();
      assertThat(parts[1]).contains("DROP TASK", "DROP STREAM", "DROP PIPE");
      Fixes.runInSnowflake(String.join("\n", Fixes.statements(parts[1])));
      for (String kind : List.of("TASKS", "STREAMS", "PIPES")) {
        assertThat(rig.warehouse("SHOW " + kind + " IN SCHEMA " + db.name())).isEmpty();
      }
    }
  }

  /** Leaves a member that the broker lets go only when its session ends. */
  private static void crashInGroup(String group, String topic) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            Servers.kafka().address(),
            "group.id",
            group,
            "session.timeout.ms",
            6000);
    var member =
        new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    member.subscribe(List.of(topic));
    while (member.assignment().isEmpty()) {
      member.poll(Duration.ofMillis(100));
    }
    member.close(
        CloseOptions.groupMembershipOperation(
            CloseOptions.GroupMembershipOperation.REMAIN_IN_GROUP));
  }
}
