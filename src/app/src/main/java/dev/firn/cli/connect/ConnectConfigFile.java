package dev.firn.cli.connect;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.UserText;
import dev.firn.source.SourceEngine;
import java.io.IOException;
import java.io.StringReader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** One file of Connect's settings. It remembers which were read, so that none is passed over. */
final class ConnectConfigFile {
  private static final int MAX_BYTES = 1 << 20;
  private static final ObjectReader AS_TYPED =
      RecordFormat.JSON
          .reader()
          .withFeatures(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA);

  /**
   * Transforms that only move, rename or add. Any other, such as one of the user's own, may hide.
   */
  private static final String HARMLESS_TRANSFORMS =
      "(.*\\.)?((ExtractNewRecordState|ExtractChangedRecordState|\\w*Router|PartitionRouting|Time\\w+Converter|Insert(Field|Header)|ValueToKey|Cast|Flatten|HoistField|SetSchemaMetadata|Header(From|ToValue)|TombstoneHandler)(\\$\\w+)?|ExtractField\\$Key)";

  private final Path file;
  private final SettingsDraft draft;
  private final Map<String, String> config = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> consumed = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  private ConnectConfigFile(Path file, SettingsDraft draft) {
    this.draft = draft;
    this.file = file;
    consumed.addAll(List.of("name", "connector.class", "tasks.max"));
  }

  /**
   * Reads properties; JSON, which is a connector's config, alone or as the REST API wraps it; or
   * Strimzi's resources, of which a file may have several.
   */
  static List<ConnectConfigFile> read(Path file, SettingsDraft draft) {
    try {
      if (Files.size(file) > MAX_BYTES) {
        throw new SettingsException(file + " is over 1 MB, so it is not a connector's settings.");
      }
      String text = UserText.read(file).strip();
      if (text.startsWith("{") || text.startsWith("[") || text.startsWith("/")) {
        JsonNode json = AS_TYPED.readTree(text);
        return json.has("apiVersion")
            ? ofResources(file, draft, Stream.of(json))
            : List.of(new ConnectConfigFile(file, draft).withJson(json));
      }
      return ConnectResources.isYaml(text)
          ? ofResources(file, draft, ConnectResources.parse(text))
          : List.of(new ConnectConfigFile(file, draft).withProperties(text));
    } catch (YamlEngineException e) {
      String line =
          e instanceof MarkedYamlEngineException marked
              ? marked
                  .getProblemMark()
                  .map(mark -> ", near line " + (mark.getLine() + 1))
                  .orElse("")
              : "";
      throw new SettingsException(file + " is not valid YAML" + line + ".");
    } catch (JsonProcessingException e) {
      // The parser's own message may quote a secret.
      throw new SettingsException(
          "%s is not valid JSON, near line %d."
              .formatted(file, e.getLocation() == null ? 1 : e.getLocation().getLineNr()));
    } catch (CharacterCodingException e) {
      throw new SettingsException(file + " is not UTF-8 text. Save it as UTF-8.");
    } catch (IOException | IllegalArgumentException e) {
      throw new SettingsException(
          file + (Files.exists(file) ? " cannot be read as settings." : " does not exist."));
    }
  }

  private static List<ConnectConfigFile> ofResources(
      Path file, SettingsDraft draft, Stream<JsonNode> resources) {
    List<ConnectConfigFile> found =
        resources
            .flatMap(ConnectResources::settingsOf)
            .map(settings -> new ConnectConfigFile(file, draft).withJson(settings))
            .toList();
    if (found.isEmpty()) {
      throw new SettingsException(
          file + " has no KafkaConnector. Get them with: kubectl get kafkaconnectors -o yaml");
    }
    return found;
  }

  private ConnectConfigFile withProperties(String text) throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(text));
    // Elsewhere, quotes belong to a name in Snowflake.
    boolean quoted = properties.getProperty("connector.class", "").startsWith("\"");
    for (String key : properties.stringPropertyNames()) {
      String value = properties.getProperty(key);
      add(key, quoted ? value.strip().replaceFirst("(?s)^\"(.*)\"$", "$1") : value);
    }
    return this;
  }

  private ConnectConfigFile withJson(JsonNode json) {
    if (json.path("name").isTextual()) {
      add("name", json.path("name").asText());
    }
    for (Map.Entry<String, JsonNode> entry :
        (json.path("config").isObject() ? json.path("config") : json).properties()) {
      JsonNode value = entry.getValue();
      String items = value.valueStream().map(JsonNode::asText).collect(Collectors.joining(","));
      add(entry.getKey(), value.isArray() ? items : value.asText(""));
    }
    return this;
  }

  private void add(String key, String value) {
    String text = value.replaceAll("^[\\h\\s]+|[\\h\\s]+$", "");
    if (!text.isEmpty()) {
      config.put(key.replaceAll("^[\\h\\s]+|[\\h\\s]+$", ""), text);
    }
  }

  Path file() {
    return file;
  }

  /** Whether its class, or Connect's short name for it, matches. A worker's is empty. */
  boolean hasClass(String regex) {
    return config
        .getOrDefault("connector.class", "")
        .matches("(?i)(.*\\.)?(" + regex + ")(Connector)?");
  }

  /** The engine whose Debezium connector this is. */
  Optional<SourceEngine> engine() {
    return SourceEngine.installed().stream()
        .filter(engine -> hasClass(engine.connectorClass().replaceAll(".*\\.|Connector$", "")))
        .findFirst();
  }

  Optional<String> name() {
    return Optional.ofNullable(config.get("name"));
  }

  /** The first of these settings that is given. All of them count as dealt with. */
  Optional<String> consume(String... keys) {
    consumed.addAll(List.of(keys));
    return Stream.of(keys).map(config::get).filter(Objects::nonNull).findFirst();
  }

  /** The value of a setting that is given, which stays among those that are left. */
  String peek(String key) {
    return config.getOrDefault(key, "");
  }

  boolean consumeFlag(String key, boolean otherwise) {
    return consume(key).map(Boolean::parseBoolean).orElse(otherwise);
  }

  /** The names that match, of the settings that are not dealt with yet. */
  List<String> unconsumed(String regex) {
    return config.keySet().stream()
        .filter(key -> !consumed.contains(key) && key.matches("(?i)" + regex))
        .toList();
  }

  /** Remarks on what was not carried over, or was changed. */
  void note(String keys, String remark) {
    draft.note(file.getFileName() + ": " + keys, remark);
  }

  /** Names the settings that match and are left, never their values. */
  void noteUnconsumed(String regex, String remark) {
    List<String> keys = unconsumed(regex);
    consumed.addAll(keys);
    // A line of a pasted key or password reads as a name, and those have capitals or no dot.
    List<String> shown =
        keys.stream().filter(key -> key.matches("[a-z]+|[a-z][a-z0-9_-]*(\\.[\\w-]+)+")).toList();
    if (!shown.isEmpty()) {
      note(String.join(", ", shown), remark);
    }
    if (shown.size() < keys.size()) {
      note(keys.size() - shown.size() + " lines", "these are no settings of Connect's.");
    }
  }

  /** A setting as a part of one of Firn's, or a placeholder for what the file lacks. */
  String require(String key, String purpose, String what) {
    return consume(key)
        .map(value -> draft.text(value, purpose))
        .orElseGet(() -> draft.placeholder(purpose, what + ", which the file lacks"));
  }

  /** Fills in the converters that a worker gives to each connector which names none. */
  void inherit(ConnectConfigFile worker) {
    for (String converter : List.of("key.converter", "value.converter")) {
      boolean own = config.containsKey(converter);
      for (String key : worker.config.keySet()) {
        if (!own && key.toLowerCase(Locale.ROOT).startsWith(converter)) {
          config.putIfAbsent(key, worker.peek(key));
        }
      }
    }
  }

  /**
   * Notes the transforms and queries that may keep values or rows from being copied, and returns
   * whether there are any. The caller must then keep Firn from starting unattended.
   */
  boolean noteHidingTransforms() {
    List<String> hiding = new ArrayList<>(unconsumed("snapshot\\.select\\.statement\\.overrides"));
    for (String typeKey : unconsumed("transforms\\.[^.]+\\.type")) {
      String transform = typeKey.substring(0, typeKey.lastIndexOf('.'));
      String type = peek(typeKey);
      boolean onlyRenames =
          type.contains("ReplaceField")
              && unconsumed(Pattern.quote(transform) + "\\.(include|exclude|whitelist|blacklist)")
                  .isEmpty();
      if (!onlyRenames && !type.matches(HARMLESS_TRANSFORMS)) {
        hiding.add(transform);
      }
    }
    if (!hiding.isEmpty()) {
      note(
          String.join(", ", hiding),
          "this may hide values or rows that Firn would copy. Do the same with table rules or steps before you fill in the placeholder.");
    }
    return !hiding.isEmpty();
  }
}
