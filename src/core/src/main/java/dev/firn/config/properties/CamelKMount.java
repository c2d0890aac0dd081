package dev.firn.config.properties;

import dev.firn.config.syntax.UserText;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The settings and routes that Camel K mounts into a pod. Elsewhere there are none. */
public final class CamelKMount {
  private static final String OPERATORS_FILE = "CAMEL_K_CONF";
  private static final String USERS_FOLDER = "CAMEL_K_CONF_D";

  /** Camel would read them a second time, and the routes in place of Firn's own. */
  private static final Set<String> FOLDERS_THAT_FIRN_READS =
      Set.of("camel.main.cloud-properties-location", "camel.main.routes-include-pattern");

  private CamelKMount() {}

  /** The folder of an Integration's flows and sources or a Pipe's route, if there is any. */
  public static List<Path> routes(Map<String, String> environment) {
    return path(environment, OPERATORS_FILE)
        .map(file -> file.resolveSibling("sources"))
        .filter(folder -> !entries(folder).isEmpty())
        .stream()
        .toList();
  }

  /** Later ones win: the operator's, the traits', the ConfigMaps', the Secrets'. */
  static List<SettingValue> values(Map<String, String> environment) {
    List<SettingValue> values = new ArrayList<>();
    path(environment, OPERATORS_FILE).filter(Files::isRegularFile).stream()
        .flatMap(file -> SettingsFile.read(file).stream())
        // The rest is for the Quarkus runtime.
        .filter(value -> value.name().startsWith("camel.") && !value.name().startsWith("camel.k."))
        .filter(value -> !FOLDERS_THAT_FIRN_READS.contains(value.name()))
        .forEach(values::add);
    for (Path folder : path(environment, USERS_FOLDER).stream().toList()) {
      Stream<Path> mounted =
          Stream.of("_configmaps", "_secrets")
              .flatMap(kind -> entries(folder.resolve(kind)).stream())
              .flatMap(resource -> entries(resource).stream())
              .filter(Files::isRegularFile);
      Stream.concat(entries(folder).stream().filter(CamelKMount::isProperties), mounted)
          .forEach(
              file -> values.addAll(isProperties(file) ? SettingsFile.read(file) : single(file)));
    }
    return values;
  }

  /** A key of a Secret is a setting's name, and its content is meant as it is. */
  private static List<SettingValue> single(Path key) {
    try {
      String text = UserText.withoutLineEnd(UserText.read(key)).replace("{{", "\\{{");
      return List.of(new SettingValue(String.valueOf(key.getFileName()), text, key.toString()));
    } catch (CharacterCodingException aKeyStore) {
      return List.of();
    } catch (IOException e) {
      throw new SettingsException("The mounted file " + key + " cannot be read: " + e);
    }
  }

  private static boolean isProperties(Path file) {
    return file.toString().endsWith(".properties");
  }

  /** Without the hidden folders that a mount's links point into. */
  private static List<Path> entries(Path folder) {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> all = Files.list(folder)) {
      return all.filter(entry -> !String.valueOf(entry.getFileName()).startsWith("."))
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new SettingsException("The mounted folder " + folder + " cannot be read: " + e);
    }
  }

  private static Optional<Path> path(Map<String, String> environment, String variable) {
    return Optional.ofNullable(environment.get(variable))
        .filter(text -> !text.isBlank())
        .map(Path::of);
  }
}
