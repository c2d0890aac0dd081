package dev.firn.config;

import static java.util.stream.Collectors.toSet;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Finds the settings that may be meant for the user's own routes. */
public final class UserKeys {
  private UserKeys() {}

  /** The names in the files that are nothing like Firn's own. */
  public static Set<String> in(List<Path> files) {
    return files.stream()
        .flatMap(file -> PropertiesFile.read(file).stream())
        .map(Value::name)
        .filter(name -> !KnownKeys.isFirns(name) && KnownKeys.isForeign(name))
        .collect(toSet());
  }
}
