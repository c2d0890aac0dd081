package dev.firn.wiring;

import dev.firn.snowflake.SnowflakeComponent;
import dev.firn.transform.Places;
import java.util.List;
import org.apache.camel.main.Main;

/** The user's steps alone, for a command that must start no other route and send nothing. */
public final class QuietRoutes implements AutoCloseable {
  private final Main camel;
  private final Places places = new Places();

  public QuietRoutes(Pipeline pipeline) {
    camel = new CommandMain(pipeline.settings());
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
        places.install(camel.getCamelContext(), true);
        camel.start();
      }
      places.survey(List.of());
    } catch (RuntimeException e) {
      RuntimeException explained = pipeline.userRoutes().explain(e, camel.getCamelContext());
      close();
      throw explained;
    }
  }

  public Places places() {
    return places;
  }

  @Override
  public void close() {
    camel.stop();
  }
}
