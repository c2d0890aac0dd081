package dev.firn.transform;

import dev.firn.config.properties.SettingsException;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.camel.CamelContext;
import org.apache.camel.RuntimeCamelException;
import org.apache.camel.ServiceStatus;
import org.apache.camel.model.KameletDefinition;
import org.apache.camel.model.Model;
import org.apache.camel.model.ModelCamelContext;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.ProcessorDefinitionHelper;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.RouteTemplateDefinition;
import org.apache.camel.model.ToDefinition;

/**
 * Keeps the parameters of kamelets as they were written. Camel joins them into a URI without
 * escaping them, where {@code &&} and {@code %} are errors and {@code +} becomes a space.
 */
final class KameletCalls {
  private static final Pattern CALL =
      Pattern.compile("(?s)([^?]*-(?:action|source|sink)(?:/[^?]*)?\\?)(.+)");
  private static final Pattern NEXT = Pattern.compile("(?<!&)&(?=[A-Za-z][\\w.-]*=(?!=))");
  private static final Pattern ESCAPED = Pattern.compile("\\S*%\\p{XDigit}{2}\\S*");

  private static final Pattern BUILT_IN_ACTION =
      Pattern.compile("(?s)(?:kamelet:/*)?(firn-[a-z-]+-action)[^?]*\\?(.+)");
  private static final Pattern OWN_ID = Pattern.compile("/call-\\d+(-\\{\\{routeId}})?");
  private static final AtomicLong CALLS = new AtomicLong();

  private KameletCalls() {}

  /** Readies the calls of a route, or of a kamelet's template. */
  static void prepare(RouteDefinition route, boolean inKamelet) {
    if (needsQuotes(route.getEndpointUrl())) {
      route.getInput().setUri(quote(route.getEndpointUrl()));
    }
    for (ProcessorDefinition<?> step : steps(route)) {
      if (step instanceof KameletDefinition call) {
        // Camel shares one instance among calls that read alike, and then goes on from all of them
        // with the steps that follow the last. So each gets an id of its own.
        String id = "/call-" + CALLS.incrementAndGet() + (inKamelet ? "-{{routeId}}" : "");
        call.setName(quote(call.getName().replaceFirst("^[\\w.-]+(?=\\?|$)", "$0" + id)));
      } else if (step instanceof ToDefinition call && needsQuotes(call.getEndpointUri())) {
        call.setUri(quote(call.getEndpointUri()));
      }
    }
  }

  /** Without the ids that {@link #prepare} added, which differ from run to run. */
  static String asWritten(String steps) {
    return OWN_ID.matcher(steps).replaceAll("");
  }

  private static boolean needsQuotes(String uri) {
    return uri.startsWith("kamelet:") && !ESCAPED.matcher(uri).matches();
  }

  @SuppressWarnings("rawtypes")
  private static Collection<ProcessorDefinition> steps(RouteDefinition route) {
    return ProcessorDefinitionHelper.filterTypeInOutputs(
        route.getOutputs(), ProcessorDefinition.class);
  }

  /** Camel passes over a parameter that a kamelet does not have, and uses the default. */
  static void requireKnownParameters(CamelContext camel) {
    Model model = camel.getCamelContextExtension().getContextPlugin(Model.class);
    for (RouteDefinition route : model.getRouteDefinitions()) {
      for (ProcessorDefinition<?> step : steps(route)) {
        Matcher call =
            BUILT_IN_ACTION.matcher(
                step instanceof KameletDefinition kamelet
                    ? kamelet.getName()
                    : step instanceof ToDefinition to ? to.getEndpointUri() : "");
        RouteTemplateDefinition action =
            call.matches() ? model.getRouteTemplateDefinition(call.group(1)) : null;
        if (action == null) {
          continue;
        }
        List<String> known =
            action.getTemplateParameters().stream().map(parameter -> parameter.getName()).toList();
        for (String parameter : NEXT.split(call.group(2), -1)) {
          String name = parameter.split("=", 2)[0];
          if (!known.contains(name)) {
            throw new SettingsException(
                "%s: %s has no parameter %s. It has %s."
                    .formatted(
                        RouteOutline.where(step, route.getResource()),
                        call.group(1),
                        name,
                        String.join(", ", known)));
          }
        }
      }
    }
  }

  /** Camel can make the route of a kamelet that another kamelet calls, and then not start it. */
  static void startNested(CamelContext camel) {
    Model model = camel.getCamelContextExtension().getContextPlugin(Model.class);
    for (int i = 0; i < model.getRouteDefinitions().size(); i++) {
      RouteDefinition route = model.getRouteDefinitions().get(i);
      ServiceStatus status = camel.getRouteController().getRouteStatus(route.getId());
      if (!route.getEndpointUrl().matches("(?s)kamelet:(//)?source.*")
          || (status != null && status.isStarted())) {
        continue;
      }
      try {
        if (status == null) {
          ((ModelCamelContext) camel).startRouteDefinitions(List.of(route));
        } else {
          camel.getRouteController().startRoute(route.getId());
        }
      } catch (Exception e) {
        throw RuntimeCamelException.wrapRuntimeCamelException(e);
      }
    }
  }

  private static String quote(String uri) {
    Matcher call = CALL.matcher(uri);
    if (!call.matches()) {
      return uri;
    }
    return NEXT.splitAsStream(call.group(2))
        .map(
            parameter ->
                parameter.matches("(?s)[^=]*(=(RAW[({].*|\\{\\{\\?.*)?)?")
                    ? parameter
                    : parameter.strip().replaceFirst("=", "=RAW(") + ")")
        .collect(Collectors.joining("&", call.group(1), ""));
  }
}
