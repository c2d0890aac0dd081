package dev.firn.wiring.userroutes;

import static java.util.Objects.requireNonNullElse;

import dev.firn.config.syntax.NamePattern;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.model.BeanDefinition;
import org.apache.camel.model.CatchDefinition;
import org.apache.camel.model.ChoiceDefinition;
import org.apache.camel.model.ExpressionNode;
import org.apache.camel.model.KameletDefinition;
import org.apache.camel.model.Model;
import org.apache.camel.model.OnExceptionDefinition;
import org.apache.camel.model.ProcessDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.RouteTemplateDefinition;
import org.apache.camel.model.RouteTemplateParameterDefinition;
import org.apache.camel.model.ToDefinition;
import org.apache.camel.model.ToDynamicDefinition;
import org.apache.camel.model.TryDefinition;
import org.apache.camel.model.WhenDefinition;
import org.apache.camel.model.WireTapDefinition;
import org.apache.camel.model.language.ExpressionDefinition;
import org.apache.camel.model.language.MethodCallExpression;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.stream.Streams;
import org.jspecify.annotations.Nullable;

/**
 * Lists the beans and endpoints that a route calls, however its YAML spells the calls, with those
 * of the {@code direct:} routes and kamelets that it goes through.
 */
final class RouteCalls {

  enum Position {
    IN_SEQUENCE,
    IN_CHOICE,
    IN_ERROR_HANDLER
  }

  /**
   * @param name {@code bean.method}, a processor, or {@code to scheme}. A * stands for a template's
   *     parameter
   * @param filters the calls that decide whether it runs
   */
  record Call(String name, List<String> filters, Position position) {}

  /** In a URI, or in an expression of the simple language. */
  private static final Pattern BEAN =
      Pattern.compile("bean:(?:[/#]|bean:)*([\\w*-]+)(?:(?:\\.|::|\\?(?:[^}]*&)?method=)(\\w+))?");

  private static final Pattern SUBROUTE = Pattern.compile("(direct|kamelet):/*([\\w.*-]+)");

  private final CamelContext camel;
  private final List<String> templateParameters;
  private final List<Call> calls = new ArrayList<>();

  /** A route may call itself. */
  private final Set<RouteDefinition> entered = new HashSet<>();

  private RouteCalls(CamelContext camel) {
    this.camel = camel;
    this.templateParameters =
        UserRoutes.modelOf(camel).getRouteTemplateDefinitions().stream()
            .flatMap(template -> Streams.of(template.getTemplateParameters()))
            .map(RouteTemplateParameterDefinition::getName)
            .toList();
  }

  static List<Call> of(RouteDefinition route, CamelContext camel) {
    RouteCalls found = new RouteCalls(camel);
    found.enter(route, List.of(), Position.IN_SEQUENCE);
    return found.calls;
  }

  /** Whether two names can be one, once the templates' parameters are filled in. */
  static boolean mayBeEqual(String one, String other) {
    return NamePattern.of(one).matches(other) || NamePattern.of(other).matches(one);
  }

  private void enter(RouteDefinition route, List<String> filters, Position position) {
    if (entered.add(route)) {
      visit(route.getOutputs(), filters, position);
      entered.remove(route);
    }
  }

  private void visit(List<ProcessorDefinition<?>> steps, List<String> filters, Position position) {
    for (ProcessorDefinition<?> step : steps) {
      if (Boolean.parseBoolean(resolve(step.getDisabled()))) {
        continue;
      }
      if (step instanceof ChoiceDefinition choice) {
        visitBranches(choice, filters);
      } else if (step instanceof CatchDefinition || step instanceof OnExceptionDefinition) {
        visit(step.getOutputs(), filters, Position.IN_ERROR_HANDLER);
      } else if (step instanceof TryDefinition attempt) {
        // On a copy, since these getters change the definition.
        TryDefinition copy = attempt.copyDefinition();
        List<ProcessorDefinition<?>> parts = new ArrayList<>(copy.getOutputsWithoutCatches());
        parts.addAll(copy.getCatchClauses());
        Optional.ofNullable(copy.getFinallyClause()).ifPresent(parts::add);
        visit(parts, filters, position);
      } else {
        visit(step.getOutputs(), addCalls(targetOf(step), filters, position), position);
      }
    }
  }

  private void visitBranches(ChoiceDefinition choice, List<String> filters) {
    for (WhenDefinition when : choice.getWhenClauses()) {
      if (!Boolean.parseBoolean(resolve(when.getDisabled()))) {
        List<String> inner = addCalls(targetOf(when.getExpression()), filters, Position.IN_CHOICE);
        visit(when.getOutputs(), inner, Position.IN_CHOICE);
      }
    }
    if (choice.getOtherwise() != null
        && !Boolean.parseBoolean(resolve(choice.getOtherwise().getDisabled()))) {
      visit(choice.getOtherwise().getOutputs(), filters, Position.IN_CHOICE);
    }
  }

  /** Returns the filters of the steps that lie within the one with this target. */
  private List<String> addCalls(String target, List<String> filters, Position position) {
    List<String> inner = new ArrayList<>(filters);
    for (MatchResult bean : BEAN.matcher(target).results().toList()) {
      String method = requireNonNullElse(bean.group(2), "process");
      String name = bean.group(1) + (method.equals("process") ? "" : "." + method);
      // A kamelet's own processor has a placeholder for a name, and is none of Firn's.
      if (!name.equals("*")) {
        calls.add(new Call(name, filters, position));
        inner.add(name);
      }
    }
    if (target.startsWith("to ")) {
      calls.add(new Call(StringUtils.substringBefore(target, ":"), filters, position));
    }
    for (MatchResult subroute : SUBROUTE.matcher(target).results().toList()) {
      routesAt(subroute.group(1), subroute.group(2))
          .forEach(route -> enter(route, filters, position));
    }
    return inner;
  }

  private Stream<RouteDefinition> routesAt(String scheme, String name) {
    Model model = UserRoutes.modelOf(camel);
    Stream<RouteTemplateDefinition> templates = model.getRouteTemplateDefinitions().stream();
    if (scheme.equals("kamelet")) {
      return templates
          .filter(template -> mayBeEqual(template.getId(), name))
          .map(RouteTemplateDefinition::getRoute);
    }
    return Stream.concat(
            model.getRouteDefinitions().stream(), templates.map(RouteTemplateDefinition::getRoute))
        .filter(route -> consumesFrom(route, name))
        .limit(1);
  }

  private boolean consumesFrom(RouteDefinition route, String direct) {
    Matcher from = SUBROUTE.matcher(resolve(route.getInput().getEndpointUri()));
    return from.lookingAt() && from.group(1).equals("direct") && mayBeEqual(from.group(2), direct);
  }

  /**
   * What the step calls, in the form of a URI. Nothing waits for a wire tap, so that is no call.
   */
  private String targetOf(ProcessorDefinition<?> step) {
    if (step instanceof BeanDefinition bean) {
      return beanUri(bean.getRef(), bean.getMethod());
    } else if (step instanceof ProcessDefinition process) {
      return beanUri(process.getRef(), null);
    } else if (step instanceof KameletDefinition kamelet) {
      return "kamelet:" + resolve(kamelet.getName());
    } else if (step instanceof ToDefinition to) {
      return "to " + resolve(to.getEndpointUri());
    } else if (step instanceof ToDynamicDefinition to && !(to instanceof WireTapDefinition)) {
      return "to " + resolve(to.getUri());
    }
    return step instanceof ExpressionNode node ? targetOf(node.getExpression()) : "";
  }

  private String targetOf(@Nullable ExpressionDefinition expression) {
    if (expression instanceof MethodCallExpression call) {
      return beanUri(call.getRef(), call.getMethod());
    }
    return expression == null ? "" : resolve(expression.getExpression());
  }

  private String beanUri(@Nullable String ref, @Nullable String method) {
    return "bean:" + resolve(ref) + "?method=" + resolve(method);
  }

  /**
   * Fills in the settings. A template's parameter, or whatever else has no value yet, becomes *.
   */
  private String resolve(@Nullable String given) {
    String text = requireNonNullElse(given, "");
    for (String parameter : templateParameters) {
      text = text.replace("{{" + parameter + "}}", "*");
    }
    try {
      return requireNonNullElse(camel.resolvePropertyPlaceholders(text), "");
    } catch (IllegalArgumentException unresolved) {
      return text.replaceAll("\\{\\{.*?}}", "*");
    }
  }
}
