package dev.firn.wiring;

import dev.firn.buffer.SourceBuffer;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.ops.Reporter;
import dev.firn.ops.Stage;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeComponent;
import dev.firn.topic.RawStage;
import java.util.Map;

/** Gives each block of raw topics its routes, which belong to the load stage. */
final class RawWiring {
  private RawWiring() {}

  static void wire(Assembly assembly, TopicSettings block) {
    Pipeline pipeline = assembly.pipeline();
    Settings settings = pipeline.settings();
    String name = block.name();
    SnowflakeComponent snowflake = assembly.snowflake();
    SnowflakeAccount account = pipeline.snowflake().account();
    boolean streams = settings.loader().streams();
    SourceBuffer buffer = pipeline.buffer(block);
    RawStage stage =
        new RawStage(block, buffer, account, new ChannelReports(snowflake, account), streams);
    stage.beans().forEach(assembly::bind);

    Reporter reporter = assembly.report(name, buffer.board());

    reporter.watch(
        Stage.LOAD, stage::landed, assembly.loadProblem(stage::problem), stage::isPaused);
    assembly.afterRoutes(stage);

    assembly.add(
        "topic",
        "topic-" + name,
        Map.of(
            "block", name,
            "brokers", pipeline.cluster().brokers(),
            "group", buffer.topics().loaderGroup(),
            "database", settings.snowflake().database(),
            "tombstones", block.keepsTombstones() ? "keep" : "drop"));
    assembly.add("load-watch", "load-watch-" + name, Map.of("source", name));
  }
}
