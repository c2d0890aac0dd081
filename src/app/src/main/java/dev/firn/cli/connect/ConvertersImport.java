package dev.firn.cli.connect;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A sink's converters as the formats and the registry of a {@code topic.*} block. */
record ConvertersImport(ConnectConfigFile connector, SettingsDraft draft, String name) {

  /** By the last part of each setting's name. */
  Map<String, String> settings(boolean typed) {
    Map<String, String> settings = new LinkedHashMap<>();
    String value = format("value", settings);
    String key = format("key", settings);
    if (value.isEmpty()) {
      connector.note(
          "value.converter",
          "none is named, so Firn tells JSON from Avro. Add the worker's properties to the files.");
    }
    // Snowflake's own JSON converter leaves the wrapper in, and Kafka's takes it off.
    boolean wrapped = connector.consumeFlag("value.converter.schemas.enable", true);
    boolean keyWrapped = connector.consumeFlag("key.converter.schemas.enable", true);
    if (typed) {
      settings.put("columns", "typed");
    } else if ((value.equals("JsonConverter") && wrapped)
        || (key.equals("JsonConverter") && keyWrapped && value.contains("Avro"))) {
      settings.put("wrapper", "remove");
    }
    registry(settings);
    return settings;
  }

  /** Returns the last part of the converter's class. */
  private String format(String side, Map<String, String> settings) {
    String converter = connector.consume(side + ".converter").orElse("").replaceFirst(".*\\.", "");
    switch (converter) {
      case "" -> {}
      case "JsonConverter", "SnowflakeJsonConverter" -> settings.put(side + "-format", "json");
      case "AvroConverter", "SnowflakeAvroConverter" -> settings.put(side + "-format", "avro");
      case "StringConverter" -> settings.put(side + "-format", "text");
      default ->
          connector.note(
              side + ".converter",
              "Firn reads JSON, text, and Avro with a registry. It sets other records aside.");
    }
    return converter;
  }

  private void registry(Map<String, String> settings) {
    Optional<String> url = both("schema.registry.url");
    boolean login =
        both("basic.auth.user.info", "schema.registry.basic.auth.user.info").isPresent();
    both("basic.auth.credentials.source");
    if (url.isPresent()) {
      String first = url.get().replaceAll("//[^/]*@", "//").split(",", -1)[0].strip();
      login |= url.get().contains("@");
      settings.put(
          "schema-registry",
          first.contains("@")
              ? draft.placeholder(name + ".registry", "the registry's URL")
              : draft.text(first, name + ".registry"));
    } else if (settings.containsValue("avro") || login) {
      settings.put("schema-registry", draft.placeholder(name + ".registry", "the registry's URL"));
    }
    if (login) {
      settings.put(
          "schema-registry-user",
          draft.placeholder(name + ".registry.user", "the registry's user or API key"));
      settings.put(
          "schema-registry-password",
          draft.placeholder(name + ".registry.password", "its password or secret"));
    }
  }

  private Optional<String> both(String... options) {
    return connector.consume(
        Stream.of("value.converter.", "key.converter.")
            .flatMap(side -> Stream.of(options).map(option -> side + option))
            .toArray(String[]::new));
  }
}
