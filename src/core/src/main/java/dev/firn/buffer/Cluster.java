package dev.firn.buffer;

import dev.firn.config.KafkaSettings;
import dev.firn.config.Settings;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Makes every Kafka client: Firn's preferences, then the user's settings, then what must hold. */
public final class Cluster implements AutoCloseable {

  private static final int DEFAULT_MESSAGE_BYTES = 32 * 1024 * 1024;
  private static final String TIMEOUT_MILLIS = "20000";

  private final String pipelineName;
  private final Optional<String> destination;
  private final KafkaSettings settings;
  private final String brokers;
  private final Map<String, String> login;
  private final Admin admin;
  private final Map<String, SourceBuffer> sources = new ConcurrentHashMap<>();

  public Cluster(Settings settings, String brokers) {
    this(settings, brokers, Map.of());
  }

  public Cluster(Settings settings, EmbeddedBroker broker) {
    this(settings, broker.address(), broker.clientSettings());
  }

  /**
   * @param login client settings that replace the user's, as the embedded broker has them
   */
  public Cluster(Settings settings, String brokers, Map<String, String> login) {
    this.pipelineName = settings.name();
    this.destination = settings.destination();
    this.settings = settings.kafka();
    this.brokers = brokers;
    this.login = login;
    try {
      this.admin =
          Admin.create(
              config(
                  Map.of(
                      AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS,
                      AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, TIMEOUT_MILLIS),
                  Map.of()));
    } catch (KafkaException e) {
      throw KafkaFaults.explain(e, brokers);
    }
  }

  public SourceBuffer source(String name) {
    return sources.computeIfAbsent(
        name, source -> new SourceBuffer(this, new Topics(pipelineName, source, destination)));
  }

  /** The caller closes it. */
  public Journal openJournal() {
    return new Journal(this, pipelineName);
  }

  public String brokers() {
    return brokers;
  }

  /** The most that one record may weigh. */
  public int maxMessageBytes() {
    String given = settings.client().get(ProducerConfig.MAX_REQUEST_SIZE_CONFIG);
    return given == null ? DEFAULT_MESSAGE_BYTES : Integer.parseInt(given);
  }

  /** The settings for a consumer that sees only committed records, as bytes. */
  public Map<String, Object> consumerConfig(Map<String, Object> preferred) {
    return config(
        preferred,
        Map.of(
            ConsumerConfig.ISOLATION_LEVEL_CONFIG,
            "read_committed",
            ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG,
            false,
            ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
            "earliest",
            ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG,
            ByteArrayDeserializer.class,
            ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG,
            ByteArrayDeserializer.class));
  }

  /**
   * The settings for a consumer that commits nothing by itself, and fails where Kafka would pass
   * over records.
   *
   * @param group null for a consumer that assigns itself its partitions
   */
  public Map<String, Object> strictConsumerConfig(
      @Nullable String group, Map<String, Object> preferred) {
    Map<String, Object> config = consumerConfig(preferred);
    config.compute(ConsumerConfig.GROUP_ID_CONFIG, (key, given) -> group);
    config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
    return config;
  }

  /** A consumer outside any group. */
  public KafkaConsumer<byte[], byte[]> reader() {
    Map<String, Object> config =
        consumerConfig(
            Map.of(
                // A fetch that waits would hold up the next question on the same connection.
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                5,
                ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG,
                TIMEOUT_MILLIS));
    config.remove(ConsumerConfig.GROUP_ID_CONFIG);
    config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    return new KafkaConsumer<>(config);
  }

  public KafkaProducer<byte[], byte[]> producer(@Nullable String transactionalId) {
    // These writers flush when they are done, so lingering only makes batches fuller.
    return producer(transactionalId, 100);
  }

  /** For a writer that waits for each record, and does not flush. */
  public KafkaProducer<byte[], byte[]> promptProducer() {
    return producer(null, 2);
  }

  /** For a writer whose caller is waiting: it gives up soon, unless the user's settings differ. */
  public KafkaProducer<byte[], byte[]> impatientProducer(@Nullable String transactionalId) {
    Map<String, Object> config = producerConfig(transactionalId, 0);
    // The transaction of a process that was killed holds its topic's readers up until it times out.
    Map.of(
            ProducerConfig.MAX_BLOCK_MS_CONFIG,
            "10000",
            ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
            "30000")
        .forEach((key, value) -> config.put(key, settings.client().getOrDefault(key, value)));
    return new KafkaProducer<>(config);
  }

  /** The consumer group for a reader that the user has named. */
  public String feedGroup(String reader) {
    return pipelineName + ".feed." + reader;
  }

  private KafkaProducer<byte[], byte[]> producer(
      @Nullable String transactionalId, int lingerMillis) {
    return new KafkaProducer<>(producerConfig(transactionalId, lingerMillis));
  }

  private Map<String, Object> producerConfig(@Nullable String transactionalId, int lingerMillis) {
    Map<String, Object> config =
        config(
            Map.of(
                ProducerConfig.COMPRESSION_TYPE_CONFIG,
                "lz4",
                ProducerConfig.BATCH_SIZE_CONFIG,
                transactionalId == null ? 16 * 1024 : 128 * 1024,
                ProducerConfig.LINGER_MS_CONFIG,
                lingerMillis,
                ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
                maxMessageBytes(),
                ProducerConfig.BUFFER_MEMORY_CONFIG,
                maxMessageBytes() + 8L * 1024 * 1024,
                ProducerConfig.MAX_BLOCK_MS_CONFIG,
                30_000,
                ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
                45_000),
            Map.of(
                ProducerConfig.ACKS_CONFIG,
                "all",
                ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG,
                true,
                ProducerConfig.KEY_SERIALIZER_CLASS_CONFIG,
                ByteArraySerializer.class,
                ProducerConfig.VALUE_SERIALIZER_CLASS_CONFIG,
                ByteArraySerializer.class));
    config.compute(ProducerConfig.TRANSACTIONAL_ID_CONFIG, (key, given) -> transactionalId);
    return config;
  }

  String applyGroup() {
    return pipelineName + ".apply" + destination.map(name -> "." + name).orElse("");
  }

  Admin admin() {
    return admin;
  }

  KafkaSettings settings() {
    return settings;
  }

  private Map<String, Object> config(Map<String, Object> preferred, Map<String, Object> required) {
    Map<String, Object> config = new HashMap<>(preferred);
    config.put(CommonClientConfigs.RETRY_BACKOFF_MS_CONFIG, 20);
    config.put(CommonClientConfigs.ENABLE_METRICS_PUSH_CONFIG, false);
    // The default reporter keeps JMX beans for each topic and partition, which add up with tables.
    config.put(CommonClientConfigs.METRIC_REPORTER_CLASSES_CONFIG, "");
    config.putAll(settings.client());
    config.putAll(login);
    config.putAll(required);
    config.put(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, brokers);
    return config;
  }

  @Override
  public void close() {
    sources.values().forEach(SourceBuffer::close);
    admin.close(Duration.ofSeconds(1));
  }
}
