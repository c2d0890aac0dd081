package dev.firn.wiring;

import dev.firn.snowflake.SnowflakeComponent;
import dev.firn.transform.TransformHooks;
import java.util.List;
import org.apache.camel.main.Main;

/** The user's steps alone, for a command that must start no other route and send nothing. */
public final class TransformOnlyRunner implements AutoCloseable {
  private final Main camel;
  private final TransformHooks hooks = new TransformHooks();

  public TransformOnlyRunner(Pipeline pipeline) {
    camel = new EmbeddedCamelMain(pipeline.settings());
    try {
      if (pipeline.userRoutes().hasRoutes()) {
        camel.configure().withRoutesCollectorEnabled(false);
        if (pipeline.settings().properties().containsKey("snowflake.url")) {
          SnowflakeComponent snowflake = new SnowflakeComponent();
          snowflake.setAccount(pipeline.snowflake().account());
          camel.bind("snowflake", snowflake);
        }

        camel.init();
        pipeline.userRoutes().define(camel.getCamelContext());
        hooks.install(camel.getCamelContext(), true);
        camel.start();
      }
      hooks.inspectRoutes(List.of());
    } catch (RuntimeException e) {
      RuntimeException explained = pipeline.userRoutes().explain(e, camel.getCamelContext());
      close();
      throw explained;
    }
  }

  public TransformHooks hooks() {
    return hooks;
  }

  @Override
  public void close() {
    camel.stop();
  }
}
