package dev.firn.buffer;

import static dev.firn.kafka.KafkaClients.await;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.StageReport;
import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.KafkaClients;
import dev.firn.kafka.SourceTopics;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;

/** The topics and consumer groups that one source has in Kafka, for all its destinations. */
public final class KafkaTeardown {
  /** A broker that has just started keeps a crashed loader in its group for one more session. */
  private static final RetryPolicy<Boolean> UNTIL_SESSIONS_EXPIRE =
      RetryPolicy.<Boolean>builder()
          .handleResult(true)
          .withDelay(Duration.ofMillis(500))
          .withMaxRetries(30)
          .abortOn(RuntimeException.class)
          .build();

  private static final RetryPolicy<Boolean> UNTIL_CAPTURE_RESTARTS =
      RetryPolicy.builder(UNTIL_SESSIONS_EXPIRE.getConfig()).withMaxRetries(120).build();

  private final SourceBuffer buffer;
  private final Admin admin;
  private final SourceTopics names;

  public KafkaTeardown(SourceBuffer buffer) {
    this.buffer = buffer;
    this.admin = buffer.cluster().admin();
    this.names = new SourceTopics(buffer.topics().pipelineName(), buffer.topics().source());
  }

  /**
   * Those that capture's state names, since a matching name does not show who made a topic. The
   * state comes last, so that a removal that was cut short can be done again.
   */
  public List<String> topics() {
    List<String> all =
        Stream.concat(
                buffer.state().stored().tables().stream().map(entry -> entry.state().topic()),
                Stream.of(names.chunks(), names.deadLetters(), names.control(), names.state()))
            .distinct()
            .toList();
    return all.stream()
        .filter(buffer.cluster().metadata().describe(all, KafkaClients.NO_TIMEOUT)::containsKey)
        .toList();
  }

  /** Named like the source's, but unknown to its state. */
  public List<String> similarlyNamedTopics() {
    List<String> own = topics();
    return await(admin.listTopics().names()).stream()
        .filter(topic -> topic.matches(names.tablePattern()) && !own.contains(topic))
        .sorted()
        .toList();
  }

  public List<String> groups() {
    String loaders = names.loaderGroup();
    return await(admin.listGroups().all()).stream()
        .map(GroupListing::groupId)
        .filter(group -> group.equals(loaders) || group.startsWith(loaders + "."))
        .sorted()
        .toList();
  }

  /** Whether a stage has reported lately, or a loader of any destination is in its group. */
  public boolean isInUse() {
    Instant now = Instant.now();
    return buffer.controlTopic().read(ControlEntry.STAGES).values().stream()
            .anyMatch(report -> report.isAlive(now))
        || Failsafe.with(UNTIL_SESSIONS_EXPIRE)
            .get(() -> groups().stream().anyMatch(buffer.cluster().metadata()::hasMembers));
  }

  /**
   * Waits until no producer knows the topics of these gone tables. A broker would make such a topic
   * again, with too few partitions for the table's return.
   */
  public void awaitRelease(List<String> tableKeys) {
    if (Failsafe.with(UNTIL_CAPTURE_RESTARTS).get(() -> isAnyInUse(tableKeys))) {
      throw new SettingsException(
          "Capture has not let go of the topics, so nothing was removed. See `firn status`, and try again.");
    }
  }

  private boolean isAnyInUse(List<String> tableKeys) {
    StageReport capture = buffer.controlTopic().get(ControlEntry.STAGES, "capture");
    Map<String, Long> inUse = buffer.controlTopic().read(ControlEntry.GONE_IN_USE);
    return capture != null
        && capture.isAlive(Instant.now())
        && tableKeys.stream().anyMatch(inUse::containsKey);
  }

  public void removeGroup(String group) {
    await(admin.deleteConsumerGroups(List.of(group)).all());
  }

  public void removeTopic(String topic) {
    await(admin.deleteTopics(List.of(topic)).all());
  }
}
