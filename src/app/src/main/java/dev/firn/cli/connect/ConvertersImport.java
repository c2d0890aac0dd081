package dev.firn.cli.connect;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A sink's converters as the formats and the registry of a {@code topic.*} block. */
record ConvertersImport(ConnectConfigFile connector, SettingsDraft draft, String name) {
  private static final Set<String> FRAMED = Set.of("avro", "protobuf", "json-schema");

  /** By the last part of each setting's name. */
  Map<String, String> settings(boolean typed) {
    Map<String, String> settings = new LinkedHashMap<>();
    String value = format("value", settings);
    String key = format("key", settings);
    if (value.isEmpty()) {
      connector.note(
          "value.converter",
          "none is named, so Firn tells the format by each record. Add the worker's properties to the files.");
    }
    // Snowflake's own JSON converter leaves the wrapper in, and Kafka's takes it off.
    boolean wrapped = connector.consumeFlag("value.converter.schemas.enable", true);
    boolean keyWrapped = connector.consumeFlag("key.converter.schemas.enable", true);
    boolean nullableWrappers =
        connector.consumeFlag("value.converter.wrapper.for.nullables", false);
    boolean framed = settings.values().stream().anyMatch(FRAMED::contains);
    if (typed) {
      settings.put("columns", "typed");
    } else if (nullableWrappers
        || (value.equals("JsonConverter") && wrapped)
        || (key.equals("JsonConverter") && keyWrapped && framed)) {
      settings.put("wrapper", "remove");
    }
    registry(settings, framed);
    return settings;
  }

  /** Returns the last part of the converter's class. */
  private String format(String side, Map<String, String> settings) {
    String className = connector.consume(side + ".converter").orElse("");
    // Blue Apron's ProtobufConverter has a compiled class, and no registry.
    String converter =
        className.contains("blueapron") ? className : className.replaceFirst(".*\\.", "");
    switch (converter) {
      case "" -> {}
      case "JsonConverter", "SnowflakeJsonConverter" -> settings.put(side + "-format", "json");
      case "AvroConverter", "SnowflakeAvroConverter" -> settings.put(side + "-format", "avro");
      case "ProtobufConverter" -> settings.put(side + "-format", "protobuf");
      case "JsonSchemaConverter" -> settings.put(side + "-format", "json-schema");
      case "StringConverter" -> settings.put(side + "-format", "text");
      default ->
          connector.note(
              side + ".converter",
              "Firn reads JSON, text, and Avro, Protobuf or JSON Schema with a registry. It sets other records aside.");
    }
    return converter;
  }

  private void registry(Map<String, String> settings, boolean needed) {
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
    } else if (needed || login) {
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
