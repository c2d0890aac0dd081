package dev.firn.wiring.userroutes;

import dev.firn.config.properties.SettingsException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.camel.model.BeanDefinition;
import org.apache.camel.model.ChoiceDefinition;
import org.apache.camel.model.FilterDefinition;
import org.apache.camel.model.ProcessDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.RouteTemplateDefinition;
import org.apache.camel.model.ToDefinition;
import org.apache.camel.model.TryDefinition;
import org.apache.camel.model.language.MethodCallExpression;
import org.apache.camel.util.FileUtil;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Compares a user's copy of a built-in route with the original, which is the only list of its
 * steps. A copy may gain any steps. Without one of Firn's, the later ones would report work that
 * was not done.
 */
final class RequiredSteps {
  /**
   * A call of a bean or an endpoint.
   *
   * @param filters the calls that decide whether it runs
   * @param isAlternative whether it is in a branch of a choice, whose branches have no order
   */
  private record Call(String name, List<String> filters, boolean isAlternative) {}

  /** By their address. Each is removed as it is entered, since it may call itself. */
  private final Map<String, RouteDefinition> directRoutes = new HashMap<>();

  private final List<Call> calls = new ArrayList<>();

  private RequiredSteps(RouteDefinition route, List<RouteDefinition> others) {
    others.forEach(other -> directRoutes.put(other.getInput().getEndpointUri(), other));
    directRoutes.keySet().removeIf(uri -> !uri.startsWith("direct:"));
    collect(route.getOutputs(), List.of(), false);
  }

  /**
   * @param others the routes to which the copy may hand steps with {@code direct:}
   */
  static void require(
      RouteTemplateDefinition original,
      RouteDefinition copy,
      Path file,
      List<RouteDefinition> others) {
    String violation =
        violation(
            new RequiredSteps(original.getRoute(), List.of()).calls,
            new RequiredSteps(copy, others).calls);
    if (violation != null) {
      String originalFile = FileUtil.stripPath(original.getResource().getLocation());
      throw new SettingsException(
          "%s: The copy of the route %s %s. Give it the steps of Firn's routes/%s, with their filters and in their order; after an upgrade, copy that file again."
              .formatted(file, original.getId(), violation, originalFile));
    }
  }

  private static @Nullable String violation(List<Call> required, List<Call> present) {
    List<String> names = present.stream().map(Call::name).toList();
    List<String> unclaimed = new ArrayList<>(names);
    for (Call call : required) {
      if (!unclaimed.remove(call.name())) {
        return "lacks the step " + call.name();
      }
    }
    int from = 0;
    int end = 0;
    boolean inChoice = false;
    for (Call call : required) {
      from = inChoice && call.isAlternative() ? from : end;
      inChoice = call.isAlternative();
      int at = from + names.subList(from, names.size()).indexOf(call.name());
      if (at < from) {
        return "has the step %s before %s".formatted(call.name(), names.get(from - 1));
      }
      for (String filter : call.filters()) {
        if (!present.get(at).filters().contains(filter)) {
          return "has the step %s outside the filter %s".formatted(call.name(), filter);
        }
      }
      end = Math.max(end, at + 1);
    }
    return null;
  }

  private void collect(List<ProcessorDefinition<?>> steps, List<String> filters, boolean inChoice) {
    for (ProcessorDefinition<?> step : steps) {
      if (Boolean.parseBoolean(step.getDisabled())) {
        continue;
      }
      String name = nameOf(step);
      List<String> inner = new ArrayList<>(filters);
      if (name != null) {
        calls.add(new Call(name, filters, inChoice));
        inner.add(name);
      }
      collect(stepsWithin(step), inner, inChoice || step instanceof ChoiceDefinition);
    }
  }

  private List<ProcessorDefinition<?>> stepsWithin(ProcessorDefinition<?> step) {
    if (step instanceof TryDefinition attempt) {
      // On a copy, since these getters change the definition.
      TryDefinition copy = attempt.copyDefinition();
      List<ProcessorDefinition<?>> steps = new ArrayList<>(copy.getOutputsWithoutCatches());
      steps.addAll(copy.getCatchClauses());
      return steps;
    }
    RouteDefinition called =
        step instanceof ToDefinition to ? directRoutes.remove(to.getUri()) : null;
    return called == null ? step.getOutputs() : called.getOutputs();
  }

  /** Without the source's name or the endpoint's options, which a copy may spell out or change. */
  private static @Nullable String nameOf(ProcessorDefinition<?> step) {
    if (step instanceof BeanDefinition bean) {
      return bean.getMethod();
    } else if (step instanceof ProcessDefinition process) {
      return StringUtils.substringBefore(process.getRef(), "-");
    } else if (step instanceof FilterDefinition filter
        && filter.getExpression() instanceof MethodCallExpression call) {
      return call.getMethod();
    }
    return step instanceof ToDefinition to
        ? "to " + StringUtils.substringBefore(to.getUri(), ":")
        : null;
  }
}
