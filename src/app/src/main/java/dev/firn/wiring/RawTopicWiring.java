package dev.firn.wiring;

import dev.firn.buffer.SourceBuffer;
import dev.firn.config.TopicSettings;
import dev.firn.rawtopic.RawTopicStage;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeComponent;
import dev.firn.status.PipelineStage;
import dev.firn.status.report.StageReporter;
import java.util.Map;

/** Gives each block of raw topics its routes, which belong to the load stage. */
final class RawTopicWiring {
  private RawTopicWiring() {}

  static void wire(RouteAssembly assembly, TopicSettings block) {
    Pipeline pipeline = assembly.pipeline();

    String name = block.name();
    SnowflakeComponent snowflake = assembly.snowflake();
    SnowflakeAccount account = pipeline.snowflake().account();
    boolean streams = pipeline.settings().loader().streams();
    SourceBuffer buffer = pipeline.buffer(block);
    RawTopicStage stage =
        new RawTopicStage(block, buffer, account, new ChannelReports(snowflake, account), streams);
    stage.beans().forEach(assembly::bind);

    StageReporter reporter = assembly.addReporter(name, buffer.controlTopic());

    reporter.watch(
        PipelineStage.LOAD, stage::landed, assembly.loadProblem(stage::problem), stage::isPaused);
    assembly.closeAfterRoutes(stage);

    String tombstones = block.keepsTombstones() ? "keep" : "drop";
    assembly.addLoadRoutes(
        "topic", name, buffer.topics(), Map.of("block", name, "tombstones", tombstones));
  }
}
