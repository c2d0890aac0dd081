package dev.firn.ops.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.config.HttpSettings;
import dev.firn.config.IngestSettings;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.ops.http.HttpResponses;
import dev.firn.ops.http.RouteAvailability;
import dev.firn.ops.ingest.Rejection.Problem;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.util.ObjectHelper;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** The steps that {@code routes/ingest.yaml} calls for one block, from many threads. */
public final class IngestSteps implements AutoCloseable {
  private final IngestSettings block;
  private final @Nullable IngestSchemaValidator schema;
  private final List<String> keyPath;
  private final IngestProducer producer;
  private final LongAdder accepted = new LongAdder();

  public IngestSteps(Settings settings, IngestSettings block, Supplier<PipelineCluster> cluster) {
    this.block = block;
    this.keyPath = block.key() == null ? List.of() : List.of(block.key().split("\\.", -1));
    if (block.token() == null && !HttpSettings.isLoopback(settings.http().host())) {
      throw new SettingsException(
          "%s is not loopback, so %s needs a token. Set http.token or %s.token."
              .formatted(settings.describe("http.host"), block, block));
    }
    this.schema =
        block.schema() == null
            ? null
            : new IngestSchemaValidator(block.schema(), settings.describe(block + ".schema"));
    this.producer =
        new IngestProducer(
            cluster.get(), block.topic(), settings.name() + ".ingest-" + UUID.randomUUID());
    var unused = producer.createTopic();
  }

  public List<IngestRecord> parse(byte @Nullable [] body) {
    return IngestRecord.parseAll(body == null ? new byte[0] : body);
  }

  public void validate(List<IngestRecord> records) {
    Rejection.throwIfAny(records.stream().flatMap(this::problems));
  }

  private Stream<Problem> problems(IngestRecord record) {
    List<Problem> found = schema == null ? List.of() : schema.problems(record).toList();
    if (found.isEmpty() && block.key() != null && key(record) == null) {
      return Stream.of(
          new Problem(
              record.index(),
              block.key(),
              "is the record's key, and must be a string or a number"));
    }
    return found.stream();
  }

  private byte @Nullable [] key(IngestRecord record) {
    if (block.key() == null) {
      return null;
    }
    JsonNode value = record.json();
    for (String name : keyPath) {
      value = value.path(name);
    }
    return value.isTextual() || value.isNumber() ? value.asText().getBytes(UTF_8) : null;
  }

  /** Returns the answer. */
  public String send(List<IngestRecord> records) {
    if (!records.isEmpty()) {
      producer.write(
          records.stream()
              .map(
                  each ->
                      new ProducerRecord<>(block.topic(), key(each), each.text().getBytes(UTF_8)))
              .toList());
    }
    accepted.add(records.size());
    return "{\"accepted\":" + records.size() + "}\n";
  }

  /** Answers for whatever the route has caught. */
  public void reject(Exchange request) {
    Throwable failure = request.getProperty(Exchange.EXCEPTION_CAUGHT, Throwable.class);
    Rejection rejection = ObjectHelper.getException(Rejection.class, failure);
    if (rejection == null) {
      HttpResponses.logInternalError("A request to " + block, failure);
      rejection = new Rejection(500, HttpResponses.INTERNAL_ERROR);
    }
    ObjectNode body = RecordFormat.JSON.createObjectNode().put("error", rejection.getMessage());
    if (!rejection.problems.isEmpty()) {
      body.set("problems", RecordFormat.JSON.valueToTree(rejection.problems));
    }
    Message answer = request.getMessage();
    answer.setBody(body + "\n");
    answer.setHeader(Exchange.HTTP_RESPONSE_CODE, rejection.status);
    if (rejection.status == 503) {
      answer.setHeader("Retry-After", RouteAvailability.RETRY_AFTER_SECONDS);
    }
  }

  /** How many records Kafka has confirmed since the start. */
  public long accepted() {
    return accepted.sum();
  }

  @Override
  public void close() {
    producer.close();
  }
}
