package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Numbered rows land once, whatever is sent twice and whoever sends it. */
class AppendsIT extends SnowflakeTestSupport {
  private String uri() {
    return "snowflake:" + schema + "?waitForCommit=false";
  }

  private void restart() throws Exception {
    context.getRouteController().stopRoute("in");
    context.getRouteController().startRoute("in");
  }

  @Test
  void rowsThatTheStreamHasCommittedAreSkipped() throws Exception {
    route("in", uri());
    assertCommits(send());
    assertCommits(send(append("T", "a", 0, 9), append("T", "a", 5, 14), append("T", "a", 1, 0)));
    assertCommits(send(append("T", "a", 0, 3)));
    restart();
    assertCommits(send(append("T", "a", 0, 3)));
    restart();
    assertCommits(send(append("T", "a", 10, 19)));
    assertThat(ids("T")).isEqualTo(range(0, 19));
  }

  @Test
  void anotherStreamSkipsNothing() throws Exception {
    route("in", uri());
    assertCommits(send(append("T", "a", 0, 1), append("T", "b:1", 0, 1)));
    restart();
    assertCommits(send(append("T", "b:1", 0, 1), append("T", "c", 0, 1)));
    assertThat(ids("T")).containsExactly(0L, 0L, 0L, 1L, 1L, 1L);
  }

  @Test
  void anExchangeWaitsForAppendsByDefaultAndDoesNotMindSkippedRows() throws Exception {
    route("in", "snowflake:" + account.database());
    faults.skipRowOfNextAppend();
    template.sendBody("direct:in", append(schema.split("\\.", 2)[1] + ".T", "a", 0, 2));
    assertThat(ids("T")).isEqualTo(range(1, 2));
  }

  @Test
  void loadersThatTradeAPartitionLandEachRowOnce() throws Exception {
    route("a", uri() + "&flushRows=7");
    route("b", uri() + "&flushRows=5");
    faults.commitDelay(Duration.ofMillis(100));
    List<Future<Void>> outcomes = new ArrayList<>();
    for (int turn = 1; turn <= 6; turn++) {
      // Each starts over, as a loader does that has not yet heard of the other's commits.
      outcomes.add(send(turn % 2 == 0 ? "a" : "b", append("T", "s", 0, turn * 50L)));
    }
    outcomes.forEach(SnowflakeTestSupport::assertCommits);
    assertCommits(send("b", append("T", "s", 301, 310)));
    assertCommits(send("a", append("T", "s", 305, 320)));
    assertThat(ids("T")).isEqualTo(range(0, 320));
  }

  @Test
  void aDroppedTableFailsItsChannelUntilARestartAndNoOther() throws Exception {
    createTable("GONE");
    route("in", uri());
    assertCommits(send(append("GONE", "a", 0, 1)));
    sql("DROP TABLE " + schema + ".GONE");
    assertFails(send(append("GONE", "a", 2, 3)), "table exists");
    createTable("GONE");
    assertFails(send(append("GONE", "a", 4, 5)), "table exists");
    assertCommits(send(append("T", "a", 0, 1)));
    assertThat(component.problem()).contains("GONE");

    restart();
    assertCommits(send(append("GONE", "a", 2, 5)));
    assertThat(ids("GONE")).isEqualTo(range(2, 5));
    assertThat(component.problem()).isNull();
  }

  @Test
  void noRequestIsTooLargeUnlessOneRowIs() throws Exception {
    route("in", uri() + "&flushBytes=100000000");
    Random random = new Random(1);
    assertCommits(
        send(
            new Append(
                "T",
                "c",
                "a",
                range(0, 5).stream().map(id -> noise(random, id, 1_000_000)).toList())));
    assertThat(ids("T")).isEqualTo(range(0, 5));
    assertFails(send(new Append("T", "c", "a", List.of(noise(random, 6, 4_500_000)))), "offset 6");
  }

  @Test
  void threadsDoNotGrowWithChannels() throws Exception {
    route("in", uri() + "&maxConcurrentRequests=3");
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    assertCommits(
        send(
            range(1, 100).stream()
                .map(id -> new Append("T", "c" + id, "a", append("T", "a", id, id).rows()))
                .toArray(Append[]::new)));
    assertThat(Thread.getAllStackTraces().keySet())
        .filteredOn(thread -> !before.contains(thread) && thread.getName().startsWith("Snowflake"))
        .hasSizeBetween(1, 4);
    assertThat(ids("T")).isEqualTo(range(1, 100));
  }

  private static Append.Row noise(Random random, long id, int size) {
    byte[] bytes = new byte[size];
    random.nextBytes(bytes);
    return new Append.Row(
        id,
        "{\"id\":%d,\"note\":\"%s\"}"
            .formatted(id, Base64.getEncoder().encodeToString(bytes))
            .getBytes(UTF_8));
  }
}
