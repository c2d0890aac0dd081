package dev.firn.buffer;

import dev.firn.config.Settings;
import dev.firn.kafka.KafkaClients;
import dev.firn.kafka.SourceTopics;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The cluster as one pipeline uses it: its sources' buffers, its journal and its groups. */
public final class PipelineCluster extends KafkaClients {

  private final String pipelineName;
  private final Optional<String> destination;
  private final Map<String, SourceBuffer> sources = new ConcurrentHashMap<>();

  public PipelineCluster(Settings settings, String brokers) {
    this(settings, brokers, Map.of());
  }

  public PipelineCluster(Settings settings, String brokers, Map<String, String> login) {
    super(settings.kafka(), brokers, login);
    this.pipelineName = settings.name();
    this.destination = settings.destination();
  }

  public SourceBuffer source(String name) {
    return sources.computeIfAbsent(
        name,
        source -> new SourceBuffer(this, new SourceTopics(pipelineName, source, destination)));
  }

  /** The caller closes it. */
  public PipelineJournal openJournal() {
    return new PipelineJournal(this, SourceTopics.journal(pipelineName));
  }

  /** The consumer group of a source kamelet, by the name that the user has given it. */
  public String kameletGroup(String reader) {
    return pipelineName + ".feed." + reader;
  }

  String applyGroup() {
    return pipelineName + ".apply" + destination.map(name -> "." + name).orElse("");
  }

  @Override
  public void close() {
    sources.values().forEach(SourceBuffer::close);
    super.close();
  }
}
