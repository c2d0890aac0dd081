package dev.firn.capture.schema;

import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.StateTopic;
import dev.firn.capture.state.BulkChangeRules;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.config.properties.SettingsException;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.MDC;

/** Starts a capture session in memory, with no stream and with nothing stored. */
public final class CaptureDryRun {
  /** The log's configuration drops what is logged under this key. */
  private static final String SILENT = "dryRun";

  private CaptureDryRun() {}

  /**
   * The state once the tables have been defined. Only names tie their columns to the stored ones.
   *
   * @param refusal is told if capture would refuse to start
   */
  public static StateTopic.Stored of(
      CaptureContext context,
      StateTopic.Stored stored,
      ControlTopic controlTopic,
      List<SourceTable> tables,
      Consumer<SettingsException> refusal) {
    PendingCaptureState state = new PendingCaptureState(context, stored);
    TableDefinitionHandler handler =
        new TableDefinitionHandler(
            context,
            state,
            new TableDefinitionHandler.Effects() {},
            new UnmatchedNameGuard(context, state, stored),
            new BulkChangeRules(context, controlTopic));
    List<SourceEvent.TableDefined> events = tables.stream().map(CaptureDryRun::unchanged).toList();
    MDC.put(SILENT, "true");
    try {
      try {
        handler.beginBatch(events);
      } catch (SettingsException e) {
        refusal.accept(e);
      }
      events.forEach(handler::accept);
    } finally {
      MDC.remove(SILENT);
    }
    return new StateTopic.Stored(
        stored.position(),
        state.tables().stream().map(CapturedTable::entry).toList(),
        Stream.concat(stored.schemas().stream(), state.takeUpdate().schemas().stream()).toList(),
        stored.sourceState(),
        stored.renames());
  }

  private static SourceEvent.TableDefined unchanged(SourceTable table) {
    Map<String, String> same = new HashMap<>();
    table.columns().forEach(column -> same.put(column.name(), column.name()));
    return new SourceEvent.TableDefined(table, same, null);
  }
}
