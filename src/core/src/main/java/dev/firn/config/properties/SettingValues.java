package dev.firn.config.properties;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The settings that were given, by name, with placeholders resolved. An empty one is unset.
 *
 * @param name of the block whose settings the keys stand for; empty outside blocks
 * @param reader reads a setting again, by its name
 */
public record SettingValues(
    Map<String, SettingValue> given, String name, Function<String, SettingValue> reader) {
  /** The blocks of a kind, such as {@code source}, in the order of their names. */
  public List<SettingValues> blocks(String kind) {
    return blockNames(kind).stream().map(this::in).toList();
  }

  public List<String> blockNames(String kind) {
    return given.keySet().stream()
        .filter(setting -> setting.startsWith(kind + ".") && KnownKeys.isKnown(setting))
        .map(SettingKey::blockOf)
        .distinct()
        .sorted()
        .toList();
  }

  public SettingValues in(String block) {
    return new SettingValues(given, block, reader);
  }

  public Optional<SettingValue> find(SettingKey key) {
    return Optional.ofNullable(given.get(key.in(name))).filter(value -> !value.text().isEmpty());
  }

  /** What was given, else the default of a key that has one. */
  public SettingValue get(SettingKey key) {
    return find(key)
        .orElseGet(() -> new SettingValue(key.in(name), key.defaultValue().orElseThrow(), ""));
  }

  /** Null unless the setting is given. */
  public <T> @Nullable T parse(SettingKey key, Function<SettingValue, T> parser) {
    return find(key).map(parser).orElse(null);
  }

  public <T> T parse(SettingKey key, Function<SettingValue, T> parser, T otherwise) {
    return find(key).map(parser).orElse(otherwise);
  }

  public @Nullable String text(SettingKey key) {
    return parse(key, SettingValue::text);
  }

  /** Null unless the setting is given. */
  public @Nullable Secret secret(SettingKey key) {
    return parse(key, value -> secret(value, SettingValue::text));
  }

  /** The secret that a setting holds, such as the password in a URL. */
  public Secret secret(SettingValue value, Function<SettingValue, String> part) {
    return new Secret(
        value.name(),
        part.apply(value),
        () -> {
          String now = part.apply(reader.apply(value.name()));
          // As a file is for a moment, when it is written in place.
          if (now.isEmpty()) {
            throw value.error("now has no secret.");
          }
          return now;
        });
  }

  public List<String> list(SettingKey key) {
    return parse(key, SettingValue::list, List.of());
  }

  /** Whether the setting is this one of its key's choices. */
  public boolean is(SettingKey key, String choice) {
    return get(key).oneOf(key.choices()).equals(choice);
  }

  public SettingValue require(SettingKey key, String what) {
    if (find(key).isEmpty()) {
      throw new SettingsException(missing(key, what));
    }
    return get(key);
  }

  public String missing(SettingKey key, String what) {
    return "%s is missing. Set it to %s, in a settings file or as %s."
        .formatted(key.in(name), what, SettingKey.variableFor(key.in(name)));
  }

  /** The setting without which a source or a topic block cannot be, if the block's name is fit. */
  public SettingValue requireBlock(SettingKey key, String kind, String what) {
    SettingValue value = require(key, what);
    if (!name.matches("[a-z0-9_-]{1,30}")) {
      throw value.error(
          "names its %s \"%s\". Use up to 30 lower-case letters, digits, _ and -."
              .formatted(kind, name));
    }
    return value;
  }

  /** The texts of the settings that start with the prefix, by the rest of their name. */
  public Map<String, String> under(String prefix) {
    Map<String, String> found = new TreeMap<>();
    given.values().stream()
        .filter(value -> value.name().startsWith(prefix))
        .forEach(value -> found.put(value.name().substring(prefix.length()), value.text()));
    return Collections.unmodifiableMap(found);
  }

  public String describe(String setting) {
    return Objects.toString(given.get(setting), setting);
  }
}
