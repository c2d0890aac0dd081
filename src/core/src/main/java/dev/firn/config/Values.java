package dev.firn.config;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The settings that were given, by name, with placeholders resolved. An empty one is unset.
 *
 * @param name of the block whose settings the keys stand for; empty outside blocks
 */
record Values(Map<String, Value> given, String name) {
  /** The blocks of a kind, such as {@code source}, in the order of their names. */
  List<Values> blocks(String kind) {
    return blockNames(kind).stream().map(this::in).toList();
  }

  List<String> blockNames(String kind) {
    return given.keySet().stream()
        .filter(setting -> setting.startsWith(kind + ".") && KnownKeys.isFirns(setting))
        .map(Key::blockOf)
        .distinct()
        .sorted()
        .toList();
  }

  Values in(String block) {
    return new Values(given, block);
  }

  Optional<Value> find(Key key) {
    return Optional.ofNullable(given.get(key.in(name))).filter(value -> !value.text().isEmpty());
  }

  /** What was given, else the default of a key that has one. */
  Value get(Key key) {
    return find(key).orElseGet(() -> new Value(key.in(name), key.defaultValue().orElseThrow(), ""));
  }

  @Nullable String text(Key key) {
    return find(key).map(Value::text).orElse(null);
  }

  List<String> list(Key key) {
    return find(key).map(Value::list).orElse(List.of());
  }

  /** Whether the setting is this one of its key's choices. */
  boolean is(Key key, String choice) {
    return get(key).oneOf(key.choices()).equals(choice);
  }

  Value require(Key key, String what) {
    if (find(key).isEmpty()) {
      throw new SettingsException(
          "%s is missing. Set it to %s, in a settings file or as %s."
              .formatted(key.in(name), what, Key.variableFor(key.in(name))));
    }
    return get(key);
  }

  /** The setting without which a source or a topic block cannot be, if the block's name is fit. */
  Value requireBlock(Key key, String kind, String what) {
    Value value = require(key, what);
    if (!name.matches("[a-z0-9_-]{1,30}")) {
      throw value.error(
          "names its %s \"%s\". Use up to 30 lower-case letters, digits, _ and -."
              .formatted(kind, name));
    }
    return value;
  }

  /** The texts of the settings that start with the prefix, by the rest of their name. */
  Map<String, String> under(String prefix) {
    Map<String, String> found = new TreeMap<>();
    given.values().stream()
        .filter(value -> value.name().startsWith(prefix))
        .forEach(value -> found.put(value.name().substring(prefix.length()), value.text()));
    return Collections.unmodifiableMap(found);
  }

  String describe(String setting) {
    return Objects.toString(given.get(setting), setting);
  }
}
