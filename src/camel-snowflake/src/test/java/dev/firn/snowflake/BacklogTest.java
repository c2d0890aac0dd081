package dev.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.snowflake.Append.Row;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class BacklogTest {
  private static final Flush FLUSH = new Flush(1000, 1000, Duration.ofMillis(200));

  private final Backlog backlog = new Backlog("a", new Budget(1000));

  @Test
  void aRowAfterAQuietIntervalGoesAtOnceAndTheNextWaitsItsTurn() {
    long quietUntil = System.nanoTime() + FLUSH.interval().toNanos();
    await().until(() -> System.nanoTime() > quietUntil);
    long before = System.nanoTime();

    add(0);
    assertThat(backlog.takeDue(FLUSH)).map(Row::offset).containsExactly(0L);

    add(1);
    await()
        .pollDelay(Duration.ZERO)
        .pollInSameThread()
        .until(() -> !backlog.takeDue(FLUSH).isEmpty());
    assertThat(Duration.ofNanos(System.nanoTime() - before))
        .isGreaterThanOrEqualTo(FLUSH.interval());
  }

  private void add(long offset) {
    List<Row> rows = List.of(new Row(offset, new byte[] {'{', '}'}));
    backlog.add(new Delivery(null, "channel", "a", rows, false, new CompletableFuture<>()));
  }
}
