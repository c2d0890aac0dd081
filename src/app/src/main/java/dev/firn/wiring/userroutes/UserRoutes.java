package dev.firn.wiring.userroutes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.UserText;
import dev.firn.transform.StepLineNumbers;
import dev.firn.transform.TransformHooks;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.NamedNode;
import org.apache.camel.model.Model;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.RouteTemplateDefinition;
import org.apache.camel.support.PluginHelper;
import org.apache.camel.support.ResourceHelper;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The user's own routes and kamelets, as read from their folders. */
public final class UserRoutes {
  public static final UserRoutes NONE = new UserRoutes(Map.of());

  private static final int MAX_FILE_BYTES = 1024 * 1024;
  private static final String KAMELET = ".kamelet.yaml";
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{[?!]*([\\w.-]+)");

  /** Each file's text, with the kamelets first. */
  private final Map<Path, String> files;

  private UserRoutes(Map<Path, String> files) {
    this.files = files;
  }

  /** Reads every YAML file in the folders and below them. A single file will do for a folder. */
  public static UserRoutes read(List<Path> routes, List<Path> kamelets) {
    List<Path> found = new ArrayList<>();
    kamelets.forEach(folder -> found.addAll(list(folder, "kamelets.dir or --kamelets")));
    for (Path file : found) {
      if (!isKamelet(file)) {
        throw new SettingsException(
            file
                + " is among the kamelets, so its name must be NAME.kamelet.yaml. Rename or move it.");
      }
    }
    routes.forEach(folder -> found.addAll(list(folder, "routes.dir or --routes")));
    Map<Path, String> files = new LinkedHashMap<>();
    found.stream()
        .sorted(Comparator.comparing(file -> !isKamelet(file)))
        .forEach(file -> files.computeIfAbsent(file.normalize(), UserRoutes::text));
    files.entrySet().removeIf(file -> isUneditedCopy(file.getKey(), file.getValue()));
    return new UserRoutes(files);
  }

  /** Camel K's Integrations show such copies, which must not cost the built-in routes' speed. */
  private static boolean isUneditedCopy(Path file, String text) {
    try (InputStream builtIn =
        UserRoutes.class.getResourceAsStream("/routes/" + file.getFileName())) {
      return builtIn != null && new String(builtIn.readAllBytes(), UTF_8).equals(text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** False where there are only kamelets, which run nothing by themselves. */
  public boolean hasRoutes() {
    return !files.keySet().stream().allMatch(UserRoutes::isKamelet);
  }

  /** The names that the files refer to in placeholders, which settings may therefore have. */
  public Set<String> placeholders() {
    return files.values().stream()
        .flatMap(text -> PLACEHOLDER.matcher(text).results())
        .map(match -> match.group(1))
        .collect(toSet());
  }

  /**
   * Adds them to a context that has the built-in templates and has not started.
   *
   * @param templatesByRouteId the built-in routes that are to run, which these may replace
   */
  public void loadInto(CamelContext camel, Map<String, String> templatesByRouteId) {
    Model model = modelOf(camel);
    List<RouteTemplateDefinition> builtIn = List.copyOf(model.getRouteTemplateDefinitions());
    define(camel);
    for (RouteTemplateDefinition template : model.getRouteTemplateDefinitions()) {
      requireSteps(template.getRoute(), template.getId(), builtIn, camel);
    }
    for (RouteDefinition route : model.getRouteDefinitions()) {
      requireSteps(route, templatesByRouteId.get(String.valueOf(route.getId())), builtIn, camel);
    }
    new TransformHooks().install(camel, false);
  }

  private void requireSteps(
      RouteDefinition route,
      @Nullable String replacedId,
      List<RouteTemplateDefinition> builtIn,
      CamelContext camel) {
    Path file = fileOf(route.getInput());
    if (file != null) {
      Stream.concat(
              builtIn.stream().filter(original -> original.getId().equals(replacedId)),
              builtIn.stream().filter(original -> capturesAlike(original, route)))
          .findFirst()
          .ifPresent(original -> RequiredSteps.require(original, route, file, camel));
    }
  }

  /** Whatever its id, a route that captures is a copy of the one for its kind of source. */
  private static boolean capturesAlike(RouteTemplateDefinition original, RouteDefinition route) {
    String from = StringUtils.substringBefore(original.getRoute().getInput().getUri(), "{{");
    return from.startsWith("capture:")
        && route.getInput().getUri().replace("://", ":").startsWith(from);
  }

  /** Whether the template of this id is from one of these files. */
  public boolean hasTemplate(CamelContext camel, String id) {
    return modelOf(camel).getRouteTemplateDefinitions().stream()
        .anyMatch(
            template ->
                template.getId().equals(id) && fileOf(template.getRoute().getInput()) != null);
  }

  /** Null for a step of a built-in route. */
  @Nullable Path fileOf(NamedNode step) {
    return files.keySet().stream()
        .filter(file -> location(file).equals(step.getLocation()))
        .findFirst()
        .orElse(null);
  }

  /** The file and line of one of these routes' steps. */
  String placeOf(NamedNode step) {
    Path file = fileOf(step);
    return file + " line " + StepLineNumbers.of(step, requireNonNull(files.get(file)).lines());
  }

  static Model modelOf(CamelContext camel) {
    return camel.getCamelContextExtension().getContextPlugin(Model.class);
  }

  /** A template replaces an earlier one of its id. */
  public void define(CamelContext camel) {
    Model model = modelOf(camel);
    Map<String, Path> owners = new HashMap<>();
    for (Path file : files.keySet()) {
      List<RouteTemplateDefinition> earlier = List.copyOf(model.getRouteTemplateDefinitions());
      try {
        PluginHelper.getRoutesLoader(camel)
            .loadRoutes(ResourceHelper.fromString(location(file), files.get(file)));
        for (RouteTemplateDefinition added : List.copyOf(model.getRouteTemplateDefinitions())) {
          if (!earlier.contains(added)) {
            requireUnique(owners, added.getId(), file);
            model.removeRouteTemplateDefinitions(
                earlier.stream().filter(old -> old.getId().equals(added.getId())).toList());
          }
        }
      } catch (SettingsException e) {
        throw e;
      } catch (Exception e) {
        throw RouteErrorLocator.inFile(file, e);
      }
      model.getRouteDefinitions().stream()
          .filter(route -> route.getId() != null && file.equals(fileOf(route.getInput())))
          .forEach(route -> requireUnique(owners, route.getId(), file));
    }
  }

  /** Gives a failure to start the file and line that caused it, if one of these files did. */
  public RuntimeException explain(RuntimeException failure, @Nullable CamelContext camel) {
    if (camel == null || failure instanceof SettingsException) {
      return failure;
    }
    return RouteErrorLocator.atStart(failure, camel, this).orElse(failure);
  }

  /** Camel would keep one of the two without a word. */
  private static void requireUnique(Map<String, Path> owners, String id, Path file) {
    Path other = owners.put(id, file);
    if (other != null) {
      throw new SettingsException(
          "%s and %s both use the id %s. Change one.".formatted(other, file, id));
    }
  }

  /** Camel picks its loader by all that follows the first dot of a name. */
  private static String location(Path file) {
    String stem = file.toString().replaceFirst("(?i)(\\.kamelet)?\\.ya?ml$", "");
    return "file:" + stem.replaceAll("[.:?]", "_") + (isKamelet(file) ? KAMELET : ".yaml");
  }

  private static boolean isKamelet(Path file) {
    return file.toString().matches("(?is).*\\.kamelet\\.ya?ml");
  }

  private static List<Path> list(Path folder, String option) {
    try (Stream<Path> all = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
      List<Path> found =
          all.filter(
                  file -> file.toString().matches("(?is).*\\.ya?ml") && Files.isRegularFile(file))
              // Editors' copies, and the folders behind the links of a Kubernetes mount.
              .filter(file -> !folder.relativize(file).toString().matches("(?s)(.*[/\\\\])?\\..*"))
              .sorted()
              .toList();
      if (found.isEmpty()) {
        throw new SettingsException(
            "%s %s has no .yaml file. Name the folder that has yours.".formatted(option, folder));
      }
      return found;
    } catch (NoSuchFileException e) {
      throw new SettingsException(
          "%s %s does not exist. Name the folder that has your .yaml files."
              .formatted(option, folder));
    } catch (IOException | UncheckedIOException e) {
      throw new SettingsException("%s %s cannot be read: %s".formatted(option, folder, e));
    }
  }

  private static String text(Path file) {
    try {
      if (Files.size(file) > MAX_FILE_BYTES) {
        throw new SettingsException(
            file + " is larger than 1 MB, the most that a file of routes may be. Split it.");
      }
      return ParameterLists.toText(UserText.read(file));
    } catch (CharacterCodingException e) {
      throw new SettingsException(file + " is not UTF-8 text. Save it as UTF-8.");
    } catch (IOException e) {
      throw new SettingsException(file + " cannot be read: " + e);
    }
  }
}
