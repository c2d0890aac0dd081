package dev.firn.e2e;

import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Limits new topics in the ways that hosted Kafka services do. */
public final class HostedTopicPolicy implements CreateTopicPolicy {
  @Override
  public void validate(RequestMetadata topic) {
    String segment = topic.configs().get("segment.ms");
    // One service has a least value, and another takes none at all.
    if (segment != null
        && (Long.parseLong(segment) < Duration.ofHours(4).toMillis()
            || topic.topic().endsWith("-board"))) {
      throw new PolicyViolationException("segment.ms is not allowed to be " + segment);
    }
    if (topic.configs().containsKey("unclean.leader.election.enable")
        && !topic.topic().startsWith("__")) {
      throw new PolicyViolationException("unclean.leader.election.enable cannot be set");
    }
    if (Integer.parseInt(topic.configs().getOrDefault("max.message.bytes", "0")) > 32 << 20) {
      throw new PolicyViolationException("max.message.bytes is above the limit");
    }
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
