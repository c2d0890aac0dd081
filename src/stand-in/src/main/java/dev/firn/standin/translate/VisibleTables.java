package dev.firn.standin.translate;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.MetadataTopic;
import dev.firn.standin.catalog.WarehouseState;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The stored tables as one session sees them. */
public interface VisibleTables {
  /** What can follow FROM: the row id and the stored columns, with the session's own changes. */
  String rows(CatalogObject table);

  long committedRowCount(CatalogObject table);

  /** How much storage each row is taken to fill. */
  long rowBytes();

  WarehouseState warehouse();

  /** The committed offset token of each streaming channel of the table, by the channel's name. */
  Map<String, Optional<String>> offsetTokens(CatalogObject table);

  /** What has been recorded about an object since then, oldest first. */
  <T extends Record> List<T> metadata(CatalogObject entry, MetadataTopic<T> topic, Instant since);
}
