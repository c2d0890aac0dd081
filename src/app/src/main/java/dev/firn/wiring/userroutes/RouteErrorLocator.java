package dev.firn.wiring.userroutes;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.firn.config.properties.SettingsException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.FailedToCreateRouteException;
import org.apache.camel.FailedToStartRouteException;
import org.apache.camel.NamedNode;
import org.apache.camel.VetoCamelContextStartException;
import org.apache.camel.model.EndpointRequiredDefinition;
import org.apache.camel.model.ExpressionNode;
import org.apache.camel.model.KameletDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.ProcessorDefinitionHelper;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.util.ObjectHelper;
import org.apache.camel.util.URISupport;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;

/** Words Camel's complaint about a user's YAML as a file, a line and a cause. */
final class RouteErrorLocator {
  /** A shorter word of a step could be in any message by chance. */
  private static final Pattern TELLING_WORD = Pattern.compile("[\\w-]{3,}");

  private RouteErrorLocator() {}

  /** A file that cannot be read as routes. The innermost mark is nearest to the mistake. */
  static SettingsException inFile(Path file, Exception failure) {
    String place = file.toString();
    String message = cause(failure);
    for (Throwable each : ObjectHelper.createExceptionIterable(failure)) {
      if (each instanceof MarkedYamlEngineException marked && marked.getProblemMark().isPresent()) {
        // A bracket or quote that is never closed shows only later.
        boolean unclosed = String.valueOf(marked.getContext()).matches(".*(flow|quoted).*");
        Mark mark =
            marked.getContextMark().filter(start -> unclosed).orElse(marked.getProblemMark().get());
        place += " line " + (mark.getLine() + 1);
        // The full message would quote the line, which may hold a secret.
        message =
            marked.getCause() == null
                ? marked.getProblem()
                : marked.getProblem() + ": " + cause(marked);
        break;
      }
    }
    return new SettingsException(place + ": " + message);
  }

  /** A route that was read, but names an endpoint, bean, setting or expression that is wrong. */
  static Optional<RuntimeException> atStart(
      RuntimeException failure, CamelContext camel, UserRoutes routes) {
    Set<String> suspects = new HashSet<>();
    StringBuilder message = new StringBuilder();
    boolean kameletFailed = false;
    for (Throwable each : ObjectHelper.createExceptionIterable(failure)) {
      if (each instanceof FailedToCreateRouteException create) {
        suspects.add(create.getRouteId());
      } else if (each instanceof FailedToStartRouteException start) {
        suspects.add(start.getRouteId());
      } else {
        kameletFailed |= each instanceof VetoCamelContextStartException;
        message.append(each.getMessage()).append('\n');
      }
    }
    List<NamedNode> nodes = new ArrayList<>();
    for (RouteDefinition route : UserRoutes.modelOf(camel).getRouteDefinitions()) {
      // The failure of a kamelet does not say which route called it.
      if (kameletFailed || suspects.contains(route.getRouteId())) {
        nodes.add(route.getInput());
        ProcessorDefinitionHelper.filterTypeInOutputs(route.getOutputs(), ProcessorDefinition.class)
            .forEach(nodes::add);
      }
    }
    String complaint = cause(failure);
    Optional<KameletCallError> call = KameletCallError.in(complaint);
    String cause = call.map(KameletCallError::advice).orElse(complaint);
    // Camel names at most the outermost step, so this takes the one that the causes quote best.
    return nodes.stream()
        .filter(node -> routes.fileOf(node) != null)
        .max(
            Comparator.comparing((NamedNode node) -> call.isPresent() && call.get().isAt(node))
                .thenComparingDouble(node -> likeness(node, message.toString())))
        .map(node -> new SettingsException(routes.placeOf(node) + ": " + cause));
  }

  private static double likeness(NamedNode node, String message) {
    String label = node instanceof KameletDefinition call ? call.getName() : node.getLabel();
    if (node instanceof ExpressionNode step && step.getExpression() != null) {
      if (message.contains("syntax: " + step.getExpression().getExpression())) {
        return Double.MAX_VALUE;
      }
      label = step.getExpression().toString();
    }
    Set<String> own = words(label);
    Set<String> quoted = words(message);
    long shared = own.stream().filter(quoted::contains).count();
    return shared * shared / (own.size() + 1.0);
  }

  private static Set<String> words(String text) {
    return TELLING_WORD.matcher(text).results().map(MatchResult::group).collect(toSet());
  }

  private static String cause(Throwable failure) {
    Throwable root = ObjectHelper.createExceptionIterable(failure).iterator().next();
    if (root instanceof ClassNotFoundException) {
      return "There is no class %s. If it was Firn's, follow the changelog's upgrade steps, or copy the route again from this release."
          .formatted(root.getMessage());
    }
    return URISupport.sanitizeUri(
        requireNonNullElse(root.getMessage(), root.toString())
            // Neither jq's whole grammar nor a kamelet's call as Camel has rewritten it is of help.
            .replaceFirst("(?s)\\s+Was expecting.*| from text: [\\w.-]+/call-.*", "")
            .strip());
  }

  /**
   * A call of a kamelet that does not exist, or without a parameter that it needs. Camel names the
   * kamelet, but not which of its calls is wrong.
   *
   * @param parameter null if it is the kamelet that is missing
   */
  private record KameletCallError(String kamelet, @Nullable String parameter) {
    private static final Pattern NO_KAMELET =
        Pattern.compile("Resource not found: \\S*/([^/]+)\\.kamelet\\.yaml");
    private static final Pattern NO_PARAMETER =
        Pattern.compile(
            "Route template (\\S+) the following mandatory parameters must be provided: ([\\w.-]+)");

    static Optional<KameletCallError> in(String complaint) {
      Matcher kamelet = NO_KAMELET.matcher(complaint);
      Matcher parameter = NO_PARAMETER.matcher(complaint);
      if (kamelet.find()) {
        return Optional.of(new KameletCallError(kamelet.group(1), null));
      }
      return parameter.find()
          ? Optional.of(new KameletCallError(parameter.group(1), parameter.group(2)))
          : Optional.empty();
    }

    boolean isAt(NamedNode node) {
      String uri =
          node instanceof KameletDefinition call
              ? "kamelet:" + call.getName()
              : node instanceof EndpointRequiredDefinition end ? end.getEndpointUri() : "";
      return uri.matches("(?s)kamelet:/*" + Pattern.quote(kamelet) + "([/?].*)?")
          && (parameter == null || !uri.matches("(?s).*[?&]" + Pattern.quote(parameter) + "=.*"));
    }

    String advice() {
      return parameter == null
          ? "There is no kamelet %s. Correct the name, or give --kamelets the folder that has it."
              .formatted(kamelet)
          : "%s needs the parameter %s.".formatted(kamelet, parameter);
    }
  }
}
