package dev.firn.source.postgres;

import dev.firn.config.SourceSettings;
import dev.firn.source.Jdbc;
import dev.firn.source.SourceTeardown;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The slot and the publication that a source has left on its server. */
final class PostgresTeardown implements SourceTeardown {

  private final Server server;
  private final Connection sql;

  PostgresTeardown(SourceSettings settings) {
    this.server = new Server(settings, Map.of());
    try {
      this.sql = server.connect("teardown");
    } catch (SQLException | RuntimeException e) {
      throw server.explain(e);
    }
  }

  /** The statements that remove both, for a server that cannot be asked. */
  static String removals(SourceSettings source) {
    return "%s DROP PUBLICATION IF EXISTS %s;"
        .formatted(Slot.drop(source.slot()), Sql.name(source.publication()));
  }

  @Override
  public boolean isInUse() {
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
   */
  @Override
  public List<ServerObject> find(String pipelineName, Map<String, String> notes) {
    SourceSettings source = server.settings();
    Notes stored = Notes.leftFrom(notes);
    List<ServerObject> found = new ArrayList<>();
    try {
      Set<String> slots = new LinkedHashSet<>(List.of(source.slot()));
      stored.slot().ifPresent(slots::add);
      for (String slot : slots) {
        if (Slot.state(sql, slot).filter(Slot.State::usable).isPresent()) {
          boolean firns =
              slot.equals((pipelineName + "_" + source.name()).replace('-', '_'))
                  || stored.madeSlot(slot);
          found.add(new ServerObject("the replication slot " + slot, firns, Slot.drop(slot)));
        }
      }
      new Publication(server, sql)
          .isFirns()
          .ifPresent(
              firns ->
                  found.add(
                      new ServerObject(
                          "the publication " + source.publication(),
                          firns,
                          "DROP PUBLICATION %s;".formatted(Sql.name(source.publication())))));
      return found;
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  @Override
  public void remove(ServerObject object) {
    try {
      Jdbc.execute(sql, object.removal());
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  @Override
  public void close() {
    Sql.abort(sql);
  }
}
