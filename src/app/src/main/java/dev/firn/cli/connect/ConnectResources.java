package dev.firn.cli.connect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.format.RecordFormat;
import java.util.Locale;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.schema.FailsafeSchema;

/**
 * Strimzi's KafkaConnector and KafkaConnect resources, as the settings of Connect that they hold.
 */
final class ConnectResources {
  private ConnectResources() {}

  static boolean isYaml(String text) {
    return text.lines().anyMatch(line -> line.startsWith("apiVersion:"));
  }

  /** Every scalar stays text, as it is in Connect. */
  static Stream<JsonNode> parse(String yaml) {
    Load load = new Load(LoadSettings.builder().setSchema(new FailsafeSchema()).build());
    return StreamSupport.stream(load.loadAllFromString(yaml).spliterator(), false)
        .filter(document -> document != null)
        .map(RecordFormat.JSON::valueToTree);
  }

  /** Resources of other kinds, such as the Secret beside a connector, give none. */
  static Stream<JsonNode> settingsOf(JsonNode resource) {
    JsonNode spec = resource.path("spec");
    ObjectNode settings = RecordFormat.JSON.createObjectNode();
    if (spec.path("config") instanceof ObjectNode config) {
      settings.setAll(config);
    }
    return switch (resource.path("kind").asText()) {
      case "KafkaConnector" ->
          Stream.of(
              settings
                  .put("name", resource.at("/metadata/name").asText())
                  .put("connector.class", spec.path("class").asText()));
      case "KafkaConnect" -> Stream.of(withConnection(settings, spec));
      default -> resource.path("items").valueStream().flatMap(ConnectResources::settingsOf);
    };
  }

  /** Strimzi keeps the certificates and the login in Secrets, so those become placeholders. */
  private static ObjectNode withConnection(ObjectNode worker, JsonNode spec) {
    String login = spec.at("/authentication/type").asText();
    boolean hasSasl = !login.isEmpty() && !login.equals("tls");
    String transport = spec.has("tls") ? "SSL" : "PLAINTEXT";
    worker.put("bootstrap.servers", spec.path("bootstrapServers").asText());
    worker.put("security.protocol", hasSasl ? "SASL_" + transport : transport);
    if (spec.at("/tls/trustedCertificates").size() > 0) {
      worker.put("ssl.truststore.type", "PEM").put("ssl.truststore.location", "${secret}");
    }
    if (hasSasl) {
      worker.put(
          "sasl.mechanism", login.equals("oauth") ? "OAUTHBEARER" : login.toUpperCase(Locale.ROOT));
      worker.put("sasl.jaas.config", "${secret}");
    } else if (!login.isEmpty()) {
      worker.put("ssl.keystore.type", "PEM").put("ssl.keystore.location", "${secret}");
    }
    return worker;
  }
}
