package dev.firn.kafka;

import dev.firn.config.KafkaSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.network.Selectable;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Makes every Kafka client: Firn's preferences, then the user's settings, then what must hold. */
public class KafkaClients implements AutoCloseable {

  /** For a wait that the client's own time-outs end. */
  public static final Duration NO_TIMEOUT = Duration.ofDays(365);

  private static final int DEFAULT_MESSAGE_BYTES = 32 * 1024 * 1024;

  /** Has room for the largest row that Snowflake takes. */
  private static final int LARGEST_MESSAGE_BYTES = 140_000_000;

  /** A change is copied about this often on its way through capture, the broker and load. */
  private static final int HEAP_PER_MESSAGE = 20;

  private static final int API_TIMEOUT_MILLIS = 20_000;

  private final KafkaSettings settings;
  private final String brokers;
  private final Map<String, String> login;
  private final Admin admin;

  /**
   * @param login client settings that replace the user's, as the embedded broker has them
   */
  protected KafkaClients(KafkaSettings settings, String brokers, Map<String, String> login) {
    this.settings = settings;
    this.brokers = brokers;
    this.login = login;
    Map<String, Object> timeouts =
        Map.of(
            AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, API_TIMEOUT_MILLIS,
            AdminClientConfig.REQUEST_TIMEOUT_MS_CONFIG, API_TIMEOUT_MILLIS);
    try {
      this.admin = Admin.create(config(timeouts));
    } catch (KafkaException e) {
      throw KafkaFaults.explain(e, brokers);
    }
  }

  public String brokers() {
    return brokers;
  }

  /** The most that one record may weigh. */
  public int maxMessageBytes() {
    String given = settings.client().get(ProducerConfig.MAX_REQUEST_SIZE_CONFIG);
    if (given != null) {
      return Integer.parseInt(given);
    }
    long affordable = settings.embedded() ? Runtime.getRuntime().maxMemory() / HEAP_PER_MESSAGE : 0;
    return (int) Math.max(DEFAULT_MESSAGE_BYTES, Math.min(affordable, LARGEST_MESSAGE_BYTES));
  }

  /** The settings for a consumer that sees only committed records, as bytes. */
  public Map<String, Object> consumerConfig(Map<String, Object> preferred) {
    Map<String, Object> config = config(preferred);
    config.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
    config.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
    config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
    config.put(ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class);
    config.put(ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG, ByteArrayDeserializer.class);
    return config;
  }

  /**
   * The settings for a consumer that commits nothing by itself, and fails where Kafka would pass
   * over records.
   *
   * @param group null for a consumer that assigns itself its partitions
   */
  public Map<String, Object> strictConsumerConfig(
      @Nullable String group, Map<String, Object> preferred) {
    Map<String, Object> config = manualCommitConfig(group, preferred);
    config.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
    return config;
  }

  public Map<String, Object> manualCommitConfig(
      @Nullable String group, Map<String, Object> preferred) {
    Map<String, Object> config = consumerConfig(preferred);
    config.compute(ConsumerConfig.GROUP_ID_CONFIG, (key, given) -> group);
    config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    return config;
  }

  /** A consumer outside any group. */
  public KafkaConsumer<byte[], byte[]> reader() {
    // A fetch that waits would hold up the next question on the same connection.
    Map<String, Object> preferred =
        Map.of(
            ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
            5,
            ConsumerConfig.DEFAULT_API_TIMEOUT_MS_CONFIG,
            API_TIMEOUT_MILLIS);
    return new KafkaConsumer<>(manualCommitConfig(null, preferred));
  }

  public KafkaProducer<byte[], byte[]> producer(@Nullable String transactionalId) {
    // These writers flush when they are done, so lingering only makes batches fuller.
    return producer(transactionalId, Map.of(ProducerConfig.LINGER_MS_CONFIG, 100));
  }

  /** For a writer that waits for each record, and does not flush. */
  public KafkaProducer<byte[], byte[]> promptProducer() {
    return producer(null, Map.of(ProducerConfig.LINGER_MS_CONFIG, 2));
  }

  /** For a writer whose caller is waiting: it gives up soon, unless the user's settings differ. */
  public KafkaProducer<byte[], byte[]> impatientProducer(@Nullable String transactionalId) {
    // The transaction of a process that was killed holds its topic's readers up until it times out.
    return producer(
        transactionalId,
        Map.of(
            // A commit sends at once what is waiting.
            ProducerConfig.LINGER_MS_CONFIG,
            transactionalId == null ? 0 : 100,
            ProducerConfig.MAX_BLOCK_MS_CONFIG,
            10_000,
            ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
            30_000));
  }

  private KafkaProducer<byte[], byte[]> producer(
      @Nullable String transactionalId, Map<String, Object> timing) {
    Map<String, Object> preferred = new HashMap<>();
    preferred.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, "lz4");
    preferred.put(ProducerConfig.BATCH_SIZE_CONFIG, (transactionalId == null ? 16 : 256) * 1024);
    preferred.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, maxMessageBytes());
    // Each partition that is being written to holds a batch of it.
    preferred.put(ProducerConfig.BUFFER_MEMORY_CONFIG, maxMessageBytes() + 24L * 1024 * 1024);
    preferred.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, 30_000);
    preferred.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, 45_000);
    preferred.putAll(timing);
    Map<String, Object> config = config(preferred);
    config.put(ProducerConfig.ACKS_CONFIG, "all");
    config.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
    config.compute(ProducerConfig.TRANSACTIONAL_ID_CONFIG, (key, given) -> transactionalId);
    return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
  }

  public Admin admin() {
    return admin;
  }

  public ClusterMetadata metadata() {
    return new ClusterMetadata(this);
  }

  public KafkaSettings settings() {
    return settings;
  }

  private Map<String, Object> config(Map<String, Object> preferred) {
    Map<String, Object> config = new HashMap<>(preferred);
    config.put(CommonClientConfigs.RETRY_BACKOFF_MS_CONFIG, 20);
    config.put(CommonClientConfigs.ENABLE_METRICS_PUSH_CONFIG, false);
    // The default reporter keeps JMX beans for each topic and partition, which add up with tables.
    config.put(CommonClientConfigs.METRIC_REPORTER_CLASSES_CONFIG, "");
    // The system's buffers grow with the traffic. Kafka's fixed ones cut each batch into pieces.
    config.put(CommonClientConfigs.SEND_BUFFER_CONFIG, Selectable.USE_DEFAULT_BUFFER_SIZE);
    config.put(CommonClientConfigs.RECEIVE_BUFFER_CONFIG, Selectable.USE_DEFAULT_BUFFER_SIZE);
    if (login.isEmpty()) {
      config.putAll(RotatingSaslLogin.configFor(settings));
    }
    config.putAll(settings.client());
    config.putAll(login);
    config.put(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, brokers);
    return config;
  }

  /** Waits for a client's answer. A failure is thrown as Kafka gave it. */
  public static <T> T await(Future<T> answer) {
    return await(answer, NO_TIMEOUT);
  }

  static <T> T await(Future<T> answer, Duration timeout) {
    try {
      return answer.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e.getCause());
    } catch (TimeoutException e) {
      throw new org.apache.kafka.common.errors.TimeoutException("the request timed out", e);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  @Override
  public void close() {
    admin.close(Duration.ofSeconds(1));
  }
}
