package dev.firn.config.properties;

import static java.util.stream.Collectors.toSet;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Gathers the settings from all their places, and resolves their placeholders. */
public final class SettingsLoader {
  private SettingsLoader() {}

  /** The names in the files that are nothing like Firn's own, and so may be for users' routes. */
  public static Set<String> userKeysIn(List<SettingValue> listed) {
    return listed.stream()
        .map(SettingValue::name)
        .filter(name -> !KnownKeys.isKnown(name) && KnownKeys.mayBeUserKey(name))
        .collect(toSet());
  }

  /**
   * A list of folders, read before the other settings, which their routes may add to. A later place
   * adds to it, so that it cannot drop a mask by accident.
   */
  public static List<Path> foldersIn(
      SettingKey key, List<SettingValue> listed, Map<String, String> environment) {
    Map<String, SettingValue> given = gather(listed, environment, Set.of());
    List<Path> folders = new ArrayList<>();
    for (SettingValue value : inOrder(listed, environment, Set.of())) {
      if (value.name().equals(key.pattern())) {
        given.put(value.name(), value);
        folders.addAll(PlaceholderResolver.resolveAgain(value.name(), given, environment).paths());
      }
    }
    return folders;
  }

  /**
   * Hands the settings to a reader, and after each mistake again without the setting that made it,
   * so that nobody has to mend them one start at a time. What fails for the lack of such a setting
   * is no mistake of the user's, and ends the search.
   *
   * @param listed later ones win, over those that Camel K mounts; the environment wins over all
   * @param further the mistakes that do not stop the reader, to be named with those that do
   */
  public static <T> T load(
      List<SettingValue> listed,
      Map<String, String> environment,
      Set<String> userKeys,
      Function<SettingValues, T> reader,
      Function<SettingValues, List<String>> further) {
    Set<String> allowed = new HashSet<>(userKeys);
    // A Secret may have keys for other readers.
    CamelKMount.values(environment).stream()
        .map(SettingValue::name)
        .filter(KnownKeys::mayBeUserKey)
        .forEach(allowed::add);
    Map<String, SettingValue> given = gather(listed, environment, userKeys);
    Function<String, SettingValue> readAgain =
        name ->
            PlaceholderResolver.resolveAgain(
                name, gather(listed, environment, userKeys), environment);
    allowed.addAll(PlaceholderResolver.namesIn(given.values()));

    List<String> mistakes = new ArrayList<>();
    SettingValues values = null;
    while (true) {
      try {
        given.values().forEach(value -> KnownKeys.check(value, allowed));
        values = new SettingValues(PlaceholderResolver.resolve(given, environment), "", readAgain);
        T result = reader.apply(values);
        if (mistakes.isEmpty()) {
          return result;
        }
        break;
      } catch (SettingsException e) {
        if (e.settingName() != null || mistakes.isEmpty()) {
          mistakes.add(String.valueOf(e.getMessage()));
        }
        if (e.settingName() == null || !remove(e.settingName(), given.keySet())) {
          break;
        }
      }
    }
    if (values != null) {
      mistakes.addAll(further.apply(values));
    }
    throw SettingsException.of(mistakes);
  }

  private static Map<String, SettingValue> gather(
      List<SettingValue> listed, Map<String, String> environment, Set<String> userKeys) {
    Map<String, SettingValue> given = new LinkedHashMap<>();
    inOrder(listed, environment, userKeys).forEach(value -> given.put(value.name(), value));
    return given;
  }

  private static List<SettingValue> inOrder(
      List<SettingValue> listed, Map<String, String> environment, Set<String> userKeys) {
    List<SettingValue> all = new ArrayList<>(CamelKMount.values(environment));
    all.addAll(listed);
    Set<String> mentioned = new HashSet<>(userKeys);
    all.forEach(value -> mentioned.add(value.name()));
    all.addAll(EnvironmentVariables.read(environment, mentioned));
    return all;
  }

  /** A rule is nothing without its match. */
  private static boolean remove(String wrong, Set<String> names) {
    String rule = SettingKey.blockOf(wrong);
    return wrong.equals(SettingKey.TABLE_MATCH.in(rule))
        ? names.removeIf(name -> name.startsWith("table." + rule + "."))
        : names.remove(wrong);
  }
}
