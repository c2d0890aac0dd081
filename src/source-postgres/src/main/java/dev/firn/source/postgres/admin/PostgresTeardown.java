package dev.firn.source.postgres.admin;

import dev.firn.config.ServerAddress;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceException;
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
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The slot, the publications and the function that a source has left on its server. */
public final class PostgresTeardown implements SourceTeardown {
  private static final Logger LOG = LoggerFactory.getLogger(PostgresTeardown.class);

  private final PostgresSession session;

  /**
   * By instance, all that may have a slot: the primary, a standby that streams, a former primary.
   */
  private final Map<String, PostgresSession> servers = new LinkedHashMap<>();

  private final Map<ServerObject, PostgresSession> slotServers = new HashMap<>();

  private PostgresTeardown(SourceSettings settings) {
    this.session = reach(settings);
  }

  public static PostgresTeardown connect(SourceSettings settings) {
    PostgresTeardown teardown = new PostgresTeardown(settings);
    try {
      settings.streamedReplica().ifPresent(teardown::reach);
    } catch (SourceException e) {
      teardown.close();
      throw e;
    }
    for (ServerAddress host : settings.otherHosts()) {
      try {
        teardown.reach(settings.at(host));
      } catch (SourceException e) {
        LOG.warn(
            "{} If it comes back with a slot of its own, run there: {}",
            e.getMessage(),
            ReplicationSlot.drop(settings.slot()));
      }
    }
    return teardown;
  }

  private PostgresSession reach(SourceSettings host) {
    PostgresSession opened = new PostgresServer(host, Map.of()).session("teardown");
    if (servers.putIfAbsent(opened.instance(), opened) != null) {
      opened.close();
    }
    return opened;
  }

  /** A standby drops its copy by itself, and lets nobody else. */
  private static Optional<ReplicationSlot.State> ownSlot(PostgresSession server, String name) {
    return ReplicationSlot.state(server, name).filter(slot -> slot.usable() && !slot.synced());
  }

  @Override
  public boolean isInUse() {
    return servers.values().stream()
        .flatMap(server -> ownSlot(server, session.settings().slot()).stream())
        .anyMatch(slot -> slot.reader() != 0);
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
      boolean madeByFirn =
          slot.equals((pipelineName + "_" + source.name()).replace('-', '_'))
              || stored.madeSlot(slot);
      for (PostgresSession server : servers.values()) {
        if (ownSlot(server, slot).isPresent()) {
          String where = servers.size() == 1 ? "" : " on " + server.settings().address();
          ServerObject object =
              new ServerObject(
                  "the replication slot " + slot + where, madeByFirn, ReplicationSlot.drop(slot));
          found.add(object);
          slotServers.put(object, server);
        }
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
    slotServers.getOrDefault(object, session).execute(object.removal());
  }

  @Override
  public void close() {
    servers.values().forEach(PostgresSession::close);
  }
}
