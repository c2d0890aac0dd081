package dev.firn.buffer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Spreads sources over the processes that apply them. They form a consumer group on the sources'
 * state topics, which have one partition each, and read nothing: Kafka's assignment is the answer.
 * Safety does not rest on it, since only one process can move a watermark.
 */
public final class SourceAssignment implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SourceAssignment.class);
  private static final Duration POLL = Duration.ofMillis(500);

  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Map<String, String> sourcesByTopic;
  private final Set<String> assignedSources = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

  public SourceAssignment(PipelineCluster cluster, List<String> sources) {
    sourcesByTopic =
        sources.stream()
            .collect(toMap(source -> cluster.source(source).topics().state(), source -> source));
    Map<String, Object> config =
        cluster.manualCommitConfig(
            cluster.applyGroup(),
            Map.of(
                ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, 10_000,
                ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, 1_000,
                ConsumerConfig.METADATA_MAX_AGE_CONFIG, 1_000,
                ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
                    CooperativeStickyAssignor.class.getName()));

    consumer = new KafkaConsumer<>(config);
    consumer.subscribe(sourcesByTopic.keySet(), new Listener());
    var unused =
        thread.scheduleWithFixedDelay(this::poll, 0, POLL.toMillis(), TimeUnit.MILLISECONDS);
  }

  public boolean isAssigned(String source) {
    return assignedSources.contains(source);
  }

  private void poll() {
    try {
      consumer.poll(POLL);
    } catch (WakeupException closing) {
      // The thread is about to end.
    } catch (KafkaException e) {
      // Better that every process tries every source than that none does.
      if (assignedSources.addAll(sourcesByTopic.values())) {
        LOG.warn(
            "Cannot share the sources with other processes, so this one applies all: {}",
            e.getMessage());
      }
    }
  }

  private final class Listener implements ConsumerRebalanceListener {
    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> added) {
      consumer.pause(added);
      Set<String> assigned = consumer.assignment().stream().map(this::source).collect(toSet());
      if (!assignedSources.equals(assigned)) {
        assignedSources.retainAll(assigned);
        assignedSources.addAll(assigned);
        LOG.info("This process applies {}", new TreeSet<>(assigned));
      }
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> taken) {
      taken.forEach(partition -> assignedSources.remove(source(partition)));
    }

    private String source(TopicPartition partition) {
      return requireNonNull(sourcesByTopic.get(partition.topic()));
    }
  }

  @Override
  public void close() {
    consumer.wakeup();
    thread.execute(() -> consumer.close(CloseOptions.timeout(Duration.ofSeconds(2))));
    thread.shutdown();
    try {
      thread.awaitTermination(5, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
