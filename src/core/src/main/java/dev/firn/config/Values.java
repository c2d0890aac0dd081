package dev.firn.config;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The settings that were given, by name, with placeholders resolved. An empty one is unset. */
final class Values {
  private final SortedMap<String, Value> given;

  Values(Map<String, Value> given) {
    this.given = new TreeMap<>(given);
  }

  Optional<Value> find(Key key) {
    return find(key, "");
  }

  Optional<Value> find(Key key, String block) {
    return Optional.ofNullable(given.get(key.in(block))).filter(value -> !value.text().isEmpty());
  }

  /** The text that was given, or null. */
  @Nullable String text(Key key, String block) {
    return find(key, block).map(Value::text).orElse(null);
  }

  List<String> list(Key key, String block) {
    return find(key, block).map(Value::list).orElse(List.of());
  }

  Value get(Key key) {
    return get(key, "");
  }

  /** What was given, else the default of a key that has one. */
  Value get(Key key, String block) {
    return find(key, block)
        .orElseGet(() -> new Value(key.in(block), key.defaultValue().orElseThrow(), ""));
  }

  Value require(Key key, String block, String what) {
    String name = key.in(block);
    return find(key, block)
        .orElseThrow(
            () ->
                new SettingsException(
                    "%s is missing. Set it to %s, in a settings file or as %s."
                        .formatted(name, what, Key.variableFor(name))));
  }

  /** The setting without which a source or a topic block cannot be, if the block's name is fit. */
  Value requireBlock(Key key, String block, String kind, String what) {
    Value value = require(key, block, what);
    if (!block.matches("[a-z0-9_-]{1,30}")) {
      throw value.error(
          "names its %s \"%s\". Use up to 30 lower-case letters, digits, _ and -."
              .formatted(kind, block));
    }
    return value;
  }

  /** The user's names of the blocks of a kind, {@code source} or {@code table}. */
  SortedSet<String> blocks(String kind) {
    SortedSet<String> blocks = new TreeSet<>();
    for (String name : given.keySet()) {
      if (name.startsWith(kind + ".") && KnownKeys.isFirns(name)) {
        blocks.add(Key.blockOf(name));
      }
    }
    return blocks;
  }

  /** The texts of the settings that start with the prefix, by the rest of their name. */
  Map<String, String> under(String prefix) {
    Map<String, String> found = new TreeMap<>();
    given.forEach(
        (name, value) -> {
          if (name.startsWith(prefix)) {
            found.put(name.substring(prefix.length()), value.text());
          }
        });
    return Collections.unmodifiableMap(found);
  }

  String describe(String name) {
    return Objects.toString(given.get(name), name);
  }
}
