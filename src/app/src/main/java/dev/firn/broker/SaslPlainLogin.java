package dev.firn.broker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;

/** A listener's one user, with a password for SASL PLAIN that is made once and kept in a file. */
final class SaslPlainLogin {

  private static final String MODULE =
      "org.apache.kafka.common.security.plain.PlainLoginModule required";
  private static final String USER = "firn";
  private static final String FILE = "password";

  private final String password;

  private SaslPlainLogin(String password) {
    this.password = password;
  }

  static Optional<SaslPlainLogin> read(Path dir) throws IOException {
    Path file = dir.resolve(FILE);
    if (!Files.exists(file)) {
      return Optional.empty();
    }
    String password = Files.readString(file).strip();
    if (!password.matches("[\\w+/=-]+")) {
      throw new IOException(file + " is damaged. Stop Firn, and delete it to get a new password.");
    }
    return Optional.of(new SaslPlainLogin(password));
  }

  /** The login kept in the directory, or a new one. */
  static SaslPlainLogin claim(Path dir) throws IOException {
    if (read(dir).isEmpty()) {
      OwnerOnlyFiles.write(dir.resolve(FILE), UUID.randomUUID().toString());
    }
    return read(dir).orElseThrow();
  }

  /** The broker accepts the user, and logs in to its own listeners as that user. */
  String brokerJaas() {
    return "%s username=\"%s\" password=\"%s\" user_%s=\"%s\";"
        .formatted(MODULE, USER, password, USER, password);
  }

  String clientJaas() {
    return "%s username=\"%s\" password=\"%s\";".formatted(MODULE, USER, password);
  }

  /** For Kafka's Java clients, on a listener without TLS. */
  Map<String, String> clientSettings() {
    return Map.of(
        "security.protocol", "SASL_PLAINTEXT",
        "sasl.mechanism", "PLAIN",
        "sasl.jaas.config", clientJaas());
  }

  /** Files that let the owner's other programs in, with no password on a command line. */
  void writeClientFiles(Path dir, String address) throws IOException {
    Map<String, String> settings = new TreeMap<>(clientSettings());
    settings.put("bootstrap.servers", address);
    OwnerOnlyFiles.write(dir.resolve("client.properties"), lines(settings));
    settings.remove("sasl.jaas.config");
    settings.putAll(Map.of("sasl.username", USER, "sasl.password", password));
    OwnerOnlyFiles.write(dir.resolve("kcat.conf"), lines(settings));
  }

  private static String lines(Map<String, String> settings) {
    return settings.entrySet().stream()
        .map(setting -> setting.getKey() + "=" + setting.getValue() + "\n")
        .collect(Collectors.joining());
  }
}
