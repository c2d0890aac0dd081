package dev.firn.source.postgres;

import dev.firn.config.SourceSettings;
import dev.firn.source.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The slot and the publication that a source has left on its server. */
public final class PostgresTraces implements AutoCloseable {

  /**
   * A slot, or the publication.
   *
   * @param firns whether Firn made it
   * @param removal the statement that removes it
   */
  public record Trace(String what, boolean firns, String removal) {}

  private final Server server;
  private final Connection sql;

  public PostgresTraces(SourceSettings settings) {
    this.server = new Server(settings, Map.of());
    try {
      this.sql = server.connect("teardown");
    } catch (SQLException | RuntimeException e) {
      throw server.explain(e);
    }
  }

  /** The statements that remove both, for a server that cannot be asked. */
  public static String removals(SourceSettings source) {
    return "%s DROP PUBLICATION IF EXISTS %s;"
        .formatted(Slot.drop(source.slot()), Sql.name(source.publication()));
  }

  /** Whether some process is reading the slot. */
  public boolean isRead() {
    try {
      return Slot.state(server, sql)
          .filter(slot -> slot.usable() && slot.reader() != 0)
          .isPresent();
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  /**
   * A slot can carry no mark. It is Firn's if capture noted that it made it, or if it has the name
   * that Firn gives, so that it is still found once Kafka's data is gone.
   *
   * @param notes capture's
   */
  public List<Trace> find(String pipelineName, Map<String, String> notes) {
    SourceSettings source = server.settings();
    Notes stored = Notes.leftFrom(notes);
    List<Trace> traces = new ArrayList<>();
    try {
      Set<String> slots = new LinkedHashSet<>(List.of(source.slot()));
      stored.slot().ifPresent(slots::add);
      for (String slot : slots) {
        if (Slot.state(sql, slot).filter(Slot.State::usable).isPresent()) {
          boolean firns =
              slot.equals((pipelineName + "_" + source.name()).replace('-', '_'))
                  || stored.madeSlot(slot);
          traces.add(new Trace("the replication slot " + slot, firns, Slot.drop(slot)));
        }
      }
      new Publication(server, sql)
          .isFirns()
          .ifPresent(
              firns ->
                  traces.add(
                      new Trace(
                          "the publication " + source.publication(),
                          firns,
                          "DROP PUBLICATION %s;".formatted(Sql.name(source.publication())))));
      return traces;
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  public void remove(Trace trace) {
    try {
      Jdbc.execute(sql, trace.removal());
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  @Override
  public void close() {
    Sql.abort(sql);
  }
}
