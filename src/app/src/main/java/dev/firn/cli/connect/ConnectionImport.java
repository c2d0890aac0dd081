package dev.firn.cli.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.source.SourceEngine;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** A Debezium connector's server, login and TLS options, as those of a source. */
record ConnectionImport(
    ConnectConfigFile connector, SettingsDraft draft, String source, SourceEngine engine) {
  /** Debezium hands these to the driver without their prefix. */
  private static final String DRIVERS_TLS =
      "(database|driver)\\.(\\w*(ssl|tls|certificate|truststore|keystore|publickey|channelbinding|gssenc)\\w*)";

  void carryOver() {
    String url =
        engine.schemes().get(0)
            + "://"
            + part("hostname", "host").replaceFirst("^([0-9a-fA-F]*:[0-9a-fA-F:]*)$", "[$1]")
            + connector
                .consume("database.port")
                .map(port -> ":" + draft.text(port, key("port")))
                .orElse("")
            + (engine.defaultSchema().isPresent() ? "/" + part("dbname", "database") : "");
    if (connector.unconsumed("(database|driver)\\.(ssl\\.?mode|(use|require)ssl)").isEmpty()) {
      connector.note(
          engine.debeziumOptions().stream()
              .filter(option -> option.matches("database\\.ssl\\.?mode"))
              .findFirst()
              .orElse("the TLS mode"),
          "none is given, so the connector checked no certificate. Off loopback Firn does, unless %s says otherwise."
              .formatted(key("url")));
    }
    List<String> parameters = urlParameters();
    draft.put(key("url"), url + (parameters.isEmpty() ? "" : "?" + String.join("&", parameters)));
    draft.put(key("user"), part("user", "user"));
    connector
        .consume("database.password")
        .ifPresent(
            secret ->
                draft.setFromEnvironment(key("password"), "the connector's database.password"));
    // Those that the connector reads itself, and so cannot be parameters of the URL.
    engine.debeziumOptions().stream()
        .filter(option -> option.startsWith("database.ssl."))
        .flatMap(option -> connector.unconsumed(Pattern.quote(option)).stream())
        .sorted(String.CASE_INSENSITIVE_ORDER)
        .forEach(this::keepAsDebeziumOption);
  }

  private List<String> urlParameters() {
    List<String> parameters = new ArrayList<>();
    for (String given : connector.unconsumed(DRIVERS_TLS)) {
      String name = given.substring(given.indexOf('.') + 1);
      String value = connector.consume(given).orElseThrow();
      String text =
          name.matches("(?i).*password")
              ? draft.placeholder(key(name), "the connector's " + given + ", percent-encoded")
              : value.contains("${") ? draft.text(value, key(name)) : encode(value);
      parameters.add(name + "=" + text);
    }
    return parameters;
  }

  private static String encode(String value) {
    return URLEncoder.encode(value, UTF_8).replace("+", "%20").replace("%2F", "/");
  }

  private void keepAsDebeziumOption(String given) {
    String option = given.toLowerCase(Locale.ROOT);
    String value = connector.consume(option).orElseThrow();
    if (option.endsWith("password")) {
      draft.setFromEnvironment(key("debezium." + option), "the connector's " + option);
    } else {
      draft.set(key("debezium." + option), value);
    }
  }

  private String part(String setting, String what) {
    return connector.require("database." + setting, key(what), "the " + what);
  }

  private String key(String last) {
    return "source." + source + "." + last;
  }
}
