package dev.firn.source.postgres.admin;

import dev.firn.config.SourceSettings;
import dev.firn.source.SourceTeardown;
import dev.firn.source.postgres.catalog.InsertPublication;
import dev.firn.source.postgres.catalog.Publication;
import dev.firn.source.postgres.catalog.PublishFunction;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.source.postgres.slot.ReplicationSlot;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The slot, the publications and the function that a source has left on its server. */
public record PostgresTeardown(PostgresSession session) implements SourceTeardown {
  public static PostgresTeardown connect(SourceSettings settings) {
    PostgresSession session = new PostgresServer(settings, Map.of()).session("teardown");
    session.connection();
    return new PostgresTeardown(session);
  }

  @Override
  public boolean isInUse() {
    return ReplicationSlot.state(session, session.settings().slot())
        .filter(slot -> slot.usable() && slot.reader() != 0)
        .isPresent();
  }

  /**
   * A slot can carry no mark. It is Firn's if capture recorded that it made it, or if it has the
   * name that Firn gives, so that it is still found once Kafka's data is gone.
   */
  @Override
  public List<ServerObject> find(String pipelineName, Map<String, String> sourceState) {
    SourceSettings source = session.settings();
    PostgresSourceState stored = PostgresSourceState.afterGap(sourceState);
    List<ServerObject> found = new ArrayList<>();
    Set<String> slots = new LinkedHashSet<>(List.of(source.slot()));
    stored.slot().ifPresent(slots::add);
    for (String slot : slots) {
      if (ReplicationSlot.state(session, slot).filter(ReplicationSlot.State::usable).isPresent()) {
        boolean madeByFirn =
            slot.equals((pipelineName + "_" + source.name()).replace('-', '_'))
                || stored.madeSlot(slot);
        found.add(
            new ServerObject(
                "the replication slot " + slot, madeByFirn, ReplicationSlot.drop(slot)));
      }
    }
    for (String publication : List.of(source.publication(), InsertPublication.nameOf(source))) {
      String drop = "DROP PUBLICATION %s;".formatted(PostgresSql.name(publication));
      new Publication(session)
          .isMadeByFirn(publication)
          .ifPresent(
              madeByFirn ->
                  found.add(new ServerObject("the publication " + publication, madeByFirn, drop)));
    }
    if (PublishFunction.exists(session)) {
      found.add(
          new ServerObject(
              "the function " + PublishFunction.name(source),
              false,
              PublishFunction.removal(source)));
    }
    return found;
  }

  @Override
  public void remove(ServerObject object) {
    session.execute(object.removal());
  }

  @Override
  public void close() {
    session.close();
  }
}
