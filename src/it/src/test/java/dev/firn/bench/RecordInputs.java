package dev.firn.bench;

import static java.util.Objects.requireNonNull;

import dev.firn.testing.TestRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Times the inputs that are no database, on the narrow table's rows as JSON. One row goes first, to
 * show that the process is up and has made its table. The clock starts when the others are offered.
 */
final class RecordInputs {
  private static final String TABLE = "PUBLIC.ORDERS";
  private static final int ROWS_PER_FILE = 20_000;
  private static final int ROWS_PER_POST = 500;
  private static final int POSTS_AT_ONCE = 4;

  private static final String ROW =
      "{\"id\":%s,\"customer\":%s,\"reference\":\"%s\",\"name\":\"%s\",\"amount\":%s,\"paid\":%s,\"due\":\"%s\",\"changed_at\":\"%sZ\",\"score\":%s,\"note\":\"%s\"}";

  /** As the tuned peer writes an insert. */
  private static final String ENVELOPE =
      "{\"before\":null,\"after\":%s,\"source\":{\"version\":\"3.4.0.Final\",\"connector\":\"postgresql\",\"name\":\"erp\",\"ts_ms\":%2$d,\"snapshot\":\"false\",\"db\":\"erp\",\"sequence\":\"[null,\\\"%3$d\\\"]\",\"ts_us\":%2$d000,\"ts_ns\":%2$d000000,\"schema\":\"public\",\"table\":\"orders\",\"txId\":%3$d,\"lsn\":%3$d,\"xmin\":null},\"transaction\":null,\"op\":\"c\",\"ts_ms\":%2$d,\"ts_us\":%2$d000,\"ts_ns\":%2$d000000}";

  private static final String FILES_TO_SNOWFLAKE =
      """
      - from:
          uri: "file:%s?initialDelay=0&delay=20&delete=true"
          steps:
            - to: "snowflake:%s?createTable=true"
      """;

  private final SharedServers lab;
  private final Contender contender;
  private final int size;

  RecordInputs(SharedServers lab, Contender contender, int size) {
    this.lab = lab;
    this.contender = contender;
    this.size = size;
  }

  /** Until the stand-in has received the rows. */
  TimedWork rawTopic(TopicFormat format) throws Exception {
    String topic = newTopic();
    try (TestRegistry registry = new TestRegistry(lab.folder("registry"), null);
        Installation firn = install(topic, registry, "table", TABLE)) {
      List<byte[]> rows = format.encode(registry, rows());
      ContenderProcess run = firn.run();
      produce(topic, rows, 0, 1);
      Stopwatch.await(run, hasReceived(firn, 1));
      produce(topic, rows, 1, rows.size());
      TimedWork span = Stopwatch.startNow(run).stopWhen(hasReceived(firn, rows.size()), size);
      firn.verify(run);
      requireCount(firn, run, rows.size());
      return span;
    }
  }

  /** To the finished table. */
  TimedWork debeziumTopic(TopicFormat format) throws Exception {
    String topic = newTopic();
    List<String> rows = rows();
    long now = System.currentTimeMillis();
    List<String> envelopes =
        IntStream.range(0, rows.size())
            .mapToObj(i -> Report.text(ENVELOPE, rows.get(i), now, 30_000_000L + 200L * i))
            .toList();
    try (TestRegistry registry = new TestRegistry(lab.folder("registry"), null);
        Installation firn = install(topic, registry, "as", "debezium")) {
      List<byte[]> values = format.encode(registry, envelopes);
      ContenderProcess run = firn.run();
      produce(topic, values, 0, 1);
      Stopwatch.await(run, () -> firn.progress().inKafka() > 0);
      Stopwatch.await(run, firn.askToCatchUp());
      produce(topic, values, 1, rows.size());
      TimedWork span = Stopwatch.startNow(run).stopWhen(firn.askToCatchUp(), size);
      firn.verify(run);
      requireCount(firn, run, rows.size());
      return span;
    }
  }

  /** From files, by a user's route that has nothing else of Firn, until the last file is gone. */
  TimedWork endpoint() throws Exception {
    Path written = lab.folder("files");
    Path inbox = lab.folder("inbox");
    List<String> rows = rows();
    Files.writeString(inbox.resolve("first"), rows.get(0));
    List<Path> files = new ArrayList<>();
    for (String lines : inBatches(rows, ROWS_PER_FILE)) {
      files.add(Files.writeString(written.resolve("" + files.size()), lines));
    }
    Stopwatch.Condition committed = () -> requireNonNull(inbox.toFile().list()).length == 0;
    try (Installation firn = install(Map.of())) {
      String table = firn.standIn().settings().get("snowflake.database") + "." + TABLE;
      ContenderProcess run = firn.runWith(FILES_TO_SNOWFLAKE.formatted(inbox, table));
      Stopwatch.await(run, committed);
      Stopwatch watch = Stopwatch.startNow(run);
      for (Path file : files) {
        Files.move(file, inbox.resolve(file.getFileName()), StandardCopyOption.ATOMIC_MOVE);
      }
      TimedWork span = watch.stopWhen(committed, size);
      requireCount(firn, run, rows.size());
      return span;
    }
  }

  /** By POST to a topic, and from there until the stand-in has received the rows. */
  TimedWork ingest() throws Exception {
    String topic = newTopic();
    List<String> rows = rows();
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    URI address = URI.create("http://127.0.0.1:" + port + "/ingest/orders");
    HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    List<Callable<Boolean>> posts =
        inBatches(rows, ROWS_PER_POST).stream()
            .<Callable<Boolean>>map(lines -> () -> isAccepted(client, address, lines))
            .toList();
    ExecutorService clients = Executors.newFixedThreadPool(POSTS_AT_ONCE);
    try (Installation firn =
        install(
            Map.of(
                "http.port", "" + port,
                "ingest.orders.topic", topic,
                "ingest.orders.key", "id",
                "topic.src.match", topic,
                "topic.src.table", TABLE))) {
      ContenderProcess run = firn.run();
      Stopwatch.await(run, () -> Files.readString(run.log()).contains("can be posted to"));
      Stopwatch.await(run, () -> isAccepted(client, address, rows.get(0)));
      Stopwatch.await(run, hasReceived(firn, 1));
      Stopwatch watch = Stopwatch.startNow(run);
      for (Future<Boolean> accepted : clients.invokeAll(posts)) {
        if (!accepted.get()) {
          throw run.failure("did not take a POST");
        }
      }
      TimedWork span = watch.stopWhen(hasReceived(firn, rows.size()), size);
      firn.verify(run);
      requireCount(firn, run, rows.size());
      return span;
    } finally {
      clients.shutdownNow();
    }
  }

  /** False while Firn is starting, when it may not know the path yet. */
  private static boolean isAccepted(HttpClient client, URI address, String lines)
      throws IOException, InterruptedException {
    HttpResponse<String> answer =
        client.send(
            HttpRequest.newBuilder(address)
                .header("Content-Type", "application/x-ndjson")
                .POST(HttpRequest.BodyPublishers.ofString(lines))
                .build(),
            HttpResponse.BodyHandlers.ofString());
    if (!List.of(200, 404, 503).contains(answer.statusCode())) {
      throw new IOException("A POST was answered with " + answer.body());
    }
    return answer.statusCode() == 200;
  }

  private Installation install(Map<String, String> settings) throws IOException {
    return new Installation(lab, contender, null, settings);
  }

  private Installation install(String topic, TestRegistry registry, String key, String value)
      throws IOException {
    return install(
        Map.of(
            "topic.src.match",
            topic,
            "topic.src.schema-registry",
            registry.url(),
            "topic.src." + key,
            value));
  }

  private String newTopic() throws Exception {
    String topic = lab.folder("input").getFileName() + ".public.orders";
    lab.createTopic(topic);
    return topic;
  }

  /** The row that goes first, and the timed ones. */
  private List<String> rows() {
    SplittableRandom random = new SplittableRandom(size);
    return IntStream.rangeClosed(0, size)
        .mapToObj(id -> ROW.formatted(TableProfile.NARROW.values(id, random).toArray()))
        .toList();
  }

  /** The timed rows, as texts of so many lines. */
  private static List<String> inBatches(List<String> rows, int lines) {
    return IntStream.iterate(1, from -> from < rows.size(), from -> from + lines)
        .mapToObj(from -> rows.subList(from, Math.min(rows.size(), from + lines)))
        .map(batch -> String.join("\n", batch))
        .toList();
  }

  /** In one transaction, so that a reader sees none until the writer has done its work. */
  @SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
  private void produce(String topic, List<byte[]> values, int from, int to) throws IOException {
    try (KafkaProducer<String, byte[]> producer =
        new KafkaProducer<>(
            Map.of(
                "bootstrap.servers",
                lab.brokers(),
                "transactional.id",
                topic + from,
                "transaction.timeout.ms",
                600_000,
                "batch.size",
                262_144,
                "compression.type",
                "lz4"),
            new StringSerializer(),
            new ByteArraySerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      for (int id = from; id < to; id++) {
        producer.send(new ProducerRecord<>(topic, "{\"id\":" + id + "}", values.get(id)));
      }
      producer.commitTransaction();
    }
  }

  private static Stopwatch.Condition hasReceived(Installation firn, int rows) {
    return () -> firn.standIn().meter().streamedRows() >= rows;
  }

  /** {@code verify} has no source to compare these tables with. */
  private static void requireCount(Installation firn, ContenderProcess run, int rows)
      throws Exception {
    ContenderProcess count =
        firn.command("sql", "--format", "csv", "SELECT COUNT(*) FROM " + TABLE);
    count.requireSuccessBeside(run);
    if (!Files.readAllLines(count.log()).contains("" + rows)) {
      throw count.failure("did not count " + rows + " rows");
    }
  }
}
