package dev.firn.capture;

import static org.apache.camel.support.CamelContextHelper.lookup;

import dev.firn.config.DebeziumOptions;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.camel.CamelContext;
import org.apache.camel.Endpoint;
import org.apache.camel.Processor;
import org.apache.camel.Producer;
import org.apache.camel.component.debezium.DebeziumEndpoint;
import org.apache.camel.support.DefaultComponent;
import org.apache.camel.support.DefaultEndpoint;

/**
 * {@code capture:debezium-ENGINE:SOURCE} takes the options of Camel's Debezium endpoint, and
 * consumes in batches. The stock consumer cannot serve: it confirms a position whose exchange has
 * failed, and stays up when its engine has died.
 */
public final class CaptureComponent extends DefaultComponent {

  /**
   * {@code capture:topics:BLOCK} reads the topics of someone else's Debezium, and has no options.
   */
  private static final String TOPICS = "topics:";

  /** The stock endpoint insists on these. The source replaces them. */
  private static final Map<String, Object> REQUIRED_OPTIONS =
      Map.of("databasePassword", "unset", "topicPrefix", "unset", "offsetStorageFileName", "unset");

  @Override
  protected Endpoint createEndpoint(String uri, String remaining, Map<String, Object> parameters) {
    if (remaining.startsWith(TOPICS)) {
      return endpoint(uri, stage(remaining.substring(TOPICS.length())), Map.of());
    }
    // A source kamelet brings its source along.
    @SuppressWarnings("unchecked")
    java.util.function.Consumer<CamelContext> declaration =
        resolveAndRemoveReferenceParameter(
            parameters, "declaration", java.util.function.Consumer.class);
    if (declaration != null) {
      declaration.accept(getCamelContext());
    }
    CaptureStage stage = stage(remaining.substring(remaining.indexOf(':') + 1));
    for (String option : parameters.keySet()) {
      Optional<String> refusal = DebeziumOptions.refusalOfEndpointOption(stage.settings(), option);
      if (refusal.isPresent()) {
        throw new IllegalArgumentException(option + " " + refusal.get());
      }
    }
    Map<String, Object> options = new HashMap<>(REQUIRED_OPTIONS);
    options.putAll(parameters);
    parameters.clear();
    if (!(getCamelContext().getEndpoint(remaining, options) instanceof DebeziumEndpoint<?> stock)) {
      throw new IllegalArgumentException(
          "Write capture:debezium-ENGINE:SOURCE, as Firn's own routes/capture-*.yaml do");
    }
    return endpoint(uri, stage, stock.getConfiguration().createDebeziumConfiguration().asMap());
  }

  private CaptureStage stage(String source) {
    CaptureStage stage =
        lookup(getCamelContext(), CaptureStage.beanName(source), CaptureStage.class);
    if (stage == null) {
      throw new IllegalArgumentException(
          "There is no source named " + source + ". Set source." + source + ".url.");
    }
    return stage;
  }

  private Endpoint endpoint(String uri, CaptureStage stage, Map<String, String> debezium) {
    return new DefaultEndpoint(uri, this) {
      @Override
      public org.apache.camel.Consumer createConsumer(Processor route) {
        return new CaptureConsumer(this, route, stage, debezium);
      }

      @Override
      public Producer createProducer() {
        throw new UnsupportedOperationException("capture: can only start a route");
      }
    };
  }
}
