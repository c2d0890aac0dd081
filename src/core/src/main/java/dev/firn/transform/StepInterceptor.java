package dev.firn.transform;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.transform.action.RowMessages;
import java.util.regex.Pattern;
import org.apache.camel.AsyncCallback;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.NamedNode;
import org.apache.camel.Processor;
import org.apache.camel.model.DynamicRouterDefinition;
import org.apache.camel.model.EnrichDefinition;
import org.apache.camel.model.KameletDefinition;
import org.apache.camel.model.PipelineDefinition;
import org.apache.camel.model.PollDefinition;
import org.apache.camel.model.PollEnrichDefinition;
import org.apache.camel.model.ProcessDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.ProcessorDefinitionHelper;
import org.apache.camel.model.RecipientListDefinition;
import org.apache.camel.model.RouteDefinition;
import org.apache.camel.model.RoutingSlipDefinition;
import org.apache.camel.model.SendDefinition;
import org.apache.camel.model.StepDefinition;
import org.apache.camel.model.ToDefinition;
import org.apache.camel.model.ToDynamicDefinition;
import org.apache.camel.spi.InterceptStrategy;
import org.apache.camel.support.processor.DelegateAsyncProcessor;
import org.jspecify.annotations.Nullable;

/**
 * Stands around each step that a hook can reach, for a {@link RouteOutline} and to keep a row a
 * map.
 */
final class StepInterceptor implements InterceptStrategy {
  /** Set while a row is in a hook, to the file and line of the step that has it. */
  static final String WHERE = "FirnStep";

  private static final Pattern CALL = Pattern.compile("(?s)(kamelet|direct):.*");

  private final boolean sends;

  /** Unless it sends, steps that would reach an endpoint do nothing. */
  StepInterceptor(boolean sends) {
    this.sends = sends;
  }

  static boolean isCall(String uri) {
    return CALL.matcher(uri).matches();
  }

  @Override
  public Processor wrapProcessorInInterceptors(
      CamelContext camel, NamedNode node, Processor target, @Nullable Processor next) {
    RouteDefinition route = ProcessorDefinitionHelper.getRoute(node);
    String from = route == null ? "" : route.getEndpointUrl();
    if (!TransformHooks.isHook(from) && !isCall(from)) {
      return target;
    }
    boolean entered = isEntered(node);
    boolean muted = !sends && !entered && isSend(node);
    String where =
        route != null && TransformHooks.isHook(from)
            ? RouteOutline.where(node, route.getResource())
            : null;
    String text = entered ? "" : text(camel, node);
    return new DelegateAsyncProcessor(target) {
      @Override
      public boolean process(Exchange exchange, AsyncCallback callback) {
        if (exchange.getProperty(WHERE) == null) {
          return super.process(exchange, callback);
        }
        RouteOutline outline = exchange.getProperty(RouteOutline.PROPERTY, RouteOutline.class);
        if (where != null) {
          exchange.setProperty(WHERE, where);
          if (outline != null) {
            outline.where = where;
          }
        }
        if (outline != null && !entered) {
          outline.addOwnStep(text, exchange);
        } else if (!muted) {
          return super.process(
              exchange,
              sync -> {
                settle(exchange);
                callback.done(sync);
              });
        }
        callback.done(true);
        return true;
      }
    };
  }

  /** What jq gives is a map again for the next step, and no row ends the route. */
  private static void settle(Exchange exchange) {
    Message message = exchange.getMessage();
    Object body = message.getBody();
    if (body instanceof ObjectNode) {
      message.setBody(RowMessages.map(body));
    } else if (body == null || (body instanceof JsonNode node && node.isNull())) {
      message.setBody(null);
      exchange.setRouteStop(exchange.getException() == null);
    }
  }

  private static boolean isEntered(NamedNode node) {
    return node instanceof KameletDefinition
        || node instanceof StepDefinition
        || node instanceof PipelineDefinition
        || (node instanceof ToDefinition to && isCall(to.getEndpointUri()))
        || (node instanceof ProcessDefinition step
            && String.valueOf(step.getRef()).contains(ActionStep.BEAN));
  }

  private static boolean isSend(NamedNode node) {
    return node instanceof SendDefinition<?>
        || node instanceof ToDynamicDefinition
        || node instanceof RecipientListDefinition<?>
        || node instanceof RoutingSlipDefinition<?>
        || node instanceof DynamicRouterDefinition<?>
        || node instanceof EnrichDefinition
        || node instanceof PollEnrichDefinition
        || node instanceof PollDefinition;
  }

  /** A kamelet's parameters can be resolved only now, while its route is being made. */
  private static String text(CamelContext camel, NamedNode node) {
    StringBuilder text = new StringBuilder(node.toString());
    if (node instanceof ProcessorDefinition<?> block) {
      ProcessorDefinitionHelper.filterTypeInOutputs(block.getOutputs(), KameletDefinition.class)
          .forEach(call -> text.append(call.getName()));
    }
    String written = KameletCalls.asWritten(text.toString());
    try {
      return camel.resolvePropertyPlaceholders(written);
    } catch (IllegalArgumentException bracesOfJq) {
      return written;
    }
  }
}
