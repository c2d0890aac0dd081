package dev.firn.snowflake.channel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.snowflake.Append.Row;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ChannelBufferTest {
  private static final FlushPolicy FLUSH = new FlushPolicy(1000, 1000, Duration.ofMillis(200));

  private final ChannelBuffer buffer = new ChannelBuffer("a", new MemoryBudget(1000));

  @Test
  void aRowAfterAQuietIntervalGoesAtOnceAndTheNextWaitsItsTurn() {
    long quietUntil = System.nanoTime() + FLUSH.interval().toNanos();
    await().until(() -> System.nanoTime() > quietUntil);
    long before = System.nanoTime();

    add(0);
    assertThat(buffer.takeDue(FLUSH)).map(Row::offset).containsExactly(0L);

    add(1);
    await()
        .pollDelay(Duration.ZERO)
        .pollInSameThread()
        .until(() -> !buffer.takeDue(FLUSH).isEmpty());
    assertThat(Duration.ofNanos(System.nanoTime() - before))
        .isGreaterThanOrEqualTo(FLUSH.interval());
  }

  private void add(long offset) {
    List<Row> rows = List.of(new Row(offset, new byte[] {'{', '}'}));
    buffer.add(
        new PendingAppend(null, "channel", "a", rows, false, false, new CompletableFuture<>()));
  }
}
