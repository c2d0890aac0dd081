package dev.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.standin.SharedStandIn;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A channel stays within Snowflake's limits, and a stream that is too busy for one gets more. */
class BusyChannelsIT extends SnowflakeTestSupport {
  /** So many large rows are more than a channel takes in a second. */
  private static final int BURST = 220;

  /** Between offsets, as where a source has other tables too. */
  private static final int GAP = 1600;

  private static final String PADDING = "x".repeat(100_000);

  private long limitedBefore;

  @BeforeEach
  void enforceLimits() {
    faults.limitChannels(true);
    limitedBefore = SharedStandIn.get().meter().limitedAppends();
  }

  @Test
  void rowsInOrderKeepOneChannelAndAreNeverThrottled() throws Exception {
    route("in", uri(""));
    route("small", uri("&flushRows=1"));
    assertCommits(send(new Append("T", "partition_0", "a", rows(0, BURST, PADDING))));
    assertCommits(send("small", new Append("T", "other", "a", rows(BURST + 1, BURST + 12, ""))));

    assertThat(ids("T")).isEqualTo(range(0, BURST + 12));
    assertThat(tokens()).isEqualTo(Map.of("PARTITION_0", "1:a:" + BURST * GAP));
    assertThat(SharedStandIn.get().meter().limitedAppends()).isEqualTo(limitedBefore);
  }

  @Test
  void aBusyStreamIsSpreadAndItsAppendsAreCommittedInOrder() throws Exception {
    route("in", uri(""));
    assertCommits(send(append("T", "a", 0, 0)));
    assertCommits(send(small("a", 0, 9)));
    assertThat(tokens()).isEqualTo(Map.of("PARTITION_0", "1:a:14400"));

    restart("in");
    List<Integer> completed = new CopyOnWriteArrayList<>();
    List<Future<Void>> outcomes = new ArrayList<>();
    for (int batch = 0; batch < 30; batch++) {
      int number = batch;
      Append append = large("a", 10L * batch, 10L * batch + 9);
      outcomes.add(append.committed().thenRun(() -> completed.add(number)).toCompletableFuture());
      template.sendBody("direct:in", append);
    }
    outcomes.forEach(SnowflakeTestSupport::assertCommits);

    assertThat(ids("T")).isEqualTo(range(0, 299));
    assertThat(completed).isSorted();
    assertThat(tokens()).hasSize(13).containsEntry("PARTITION_0_1_OF_12", "1:a:473600");
    assertThat(tokens().get("PARTITION_0")).startsWith("1:a/spread12:");
    assertThat(SharedStandIn.get().meter().limitedAppends()).isEqualTo(limitedBefore);
  }

  @Test
  void spreadRowsLandOnceThroughCrashesRivalsAndFaults() throws Exception {
    route("in", uri("&drainTimeout=0"));
    route("rival", uri(""));
    assertCommits(send("rival", small("a", 0, 0)));
    assertCommits(send(large("a", 0, BURST)));

    List<Runnable> mishaps =
        List.of(
            faults::loseNextAppendReply, faults::invalidateChannels, () -> faults.throttleNext(3));
    int last = BURST;
    for (Runnable mishap : mishaps) {
      // Only some of its channels have committed their shares when the producer ends.
      Future<Void> first = send(small("a", 0, last + 3));
      mishap.run();
      Future<Void> unused = send(small("a", last + 4, last + 40));
      assertCommits(first);
      restart("in");
      Future<Void> ofRival = send("rival", small("a", 0, last + 50));
      last += 60;
      assertCommits(send(small("a", 0, last)));
      assertCommits(ofRival);
    }

    assertThat(ids("T")).isEqualTo(range(0, last));
  }

  @Test
  void anotherStreamStartsOnOneChannelAndSkipsNothing() throws Exception {
    route("in", uri(""));
    assertCommits(send(large("a", 0, BURST), small("b", BURST - 1, BURST)));

    assertThat(ids("T"))
        .hasSize(BURST + 3)
        .endsWith(BURST - 1L, BURST - 1L, (long) BURST, (long) BURST);
    assertThat(tokens()).containsEntry("PARTITION_0", "1:b:" + BURST * GAP);
  }

  @Test
  void aStreamThatHasCalmedDownReturnsToItsChannel() throws Exception {
    route("in", uri("&commitTimeout=2s"));
    assertCommits(send(large("a", 0, BURST)));
    int last = BURST;
    while (tokens().get("PARTITION_0").contains("spread")) {
      last++;
      assertCommits(send(small("a", last, last)));
    }
    restart("in");
    assertCommits(send(small("a", 0, last + 20)));

    assertThat(ids("T")).isEqualTo(range(0, last + 20));
    assertThat(tokens()).containsEntry("PARTITION_0", "1:a:" + (last + 20) * GAP);
  }

  @Test
  void aSuccessorDoesNotSpreadTheRowsWithWhichAStreamReturns() throws Exception {
    route("in", uri(""));
    route("successor", uri(""));
    assertCommits(send(large("a", 0, BURST)));
    faults.commitDelay(Duration.ofSeconds(2));
    long before = SharedStandIn.get().meter().streamedRows();

    // Rows in order end the spread at once. Until they are committed, the token has its mark.
    Future<Void> returning =
        send(new Append("T", "partition_0", "a", rows(BURST + 1, BURST + 5, "")));
    eventually(() -> assertThat(SharedStandIn.get().meter().streamedRows()).isGreaterThan(before));
    assertCommits(send("successor", small("a", 0, BURST + 5)));
    assertCommits(returning);

    assertThat(ids("T")).isEqualTo(range(0, BURST + 5));
  }

  @Test
  void aFailureOfOneOfItsChannelsFailsTheStream() throws Exception {
    route("in", uri(""));
    assertCommits(send(large("a", 0, BURST)));
    sql("DROP TABLE " + schema + ".T");

    assertFails(send(small("a", BURST + 1, BURST + 1)), "table exists");
    createTable("T");
    assertFails(send(small("a", BURST + 10, BURST + 10)), "table exists");
    assertThat(ids("T")).isEmpty();
  }

  private String uri(String options) {
    return "snowflake:" + schema + "?waitForCommit=false" + options;
  }

  private void restart(String route) throws Exception {
    context.getRouteController().stopRoute(route);
    context.getRouteController().startRoute(route);
  }

  private Map<String, String> tokens() {
    List<String> names = new ArrayList<>(List.of("PARTITION_0"));
    range(1, 12).forEach(number -> names.add("PARTITION_0_" + number + "_OF_12"));
    return new ChannelReports(component, account).tokens(schema + ".T", names);
  }

  private static Append small(String stream, long first, long last) {
    return Append.inAnyOrder("T", "partition_0", stream, rows(first, last, ""));
  }

  private static Append large(String stream, long first, long last) {
    return Append.inAnyOrder("T", "partition_0", stream, rows(first, last, PADDING));
  }

  private static List<Append.Row> rows(long first, long last, String note) {
    return LongStream.rangeClosed(first, last)
        .mapToObj(
            id ->
                new Append.Row(
                    id * GAP, ("{\"id\":" + id + ",\"note\":\"" + note + "\"}").getBytes(UTF_8)))
        .toList();
  }
}
