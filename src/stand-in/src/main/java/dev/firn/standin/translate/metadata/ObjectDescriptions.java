package dev.firn.standin.translate.metadata;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.LastRefresh;
import dev.firn.standin.catalog.Schedules;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.translate.DuckDbQuery;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.value.CanonicalJson;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The answers to SHOW and DESCRIBE for the objects that are made of options. */
final class ObjectDescriptions {
  private final Translation translation;

  ObjectDescriptions(Translation translation) {
    this.translation = translation;
  }

  /** Adds the columns that only this kind has. */
  MetadataRows<CatalogObject> of(ObjectKind kind, MetadataRows<CatalogObject> common) {
    return switch (kind) {
      case STAGE -> common.text("url", stage -> "").text("type", stage -> "INTERNAL");
      case PIPE ->
          common.text("definition", pipe -> pipe.property("AS")).text("kind", pipe -> "STAGE");
      case WAREHOUSE ->
          common
              .text(
                  "state",
                  any -> translation.tables().warehouse().isStarted() ? "STARTED" : "SUSPENDED")
              .text("size", ObjectDescriptions::size)
              .integer("running", any -> translation.tables().warehouse().runningStatements())
              .integer("queued", any -> 0)
              .integer(
                  "auto_suspend",
                  warehouse ->
                      warehouse.property("AUTO_SUSPEND").equals("NULL")
                          ? null
                          : warehouse.property("AUTO_SUSPEND", "600"))
              .text("auto_resume", warehouse -> !warehouse.property("AUTO_RESUME").equals("FALSE"));
      case STREAM ->
          common
              .text(
                  "table_name",
                  stream ->
                      translation
                          .account()
                          .sourceOf(stream)
                          .map(table -> table.name().toString())
                          .orElse("No privilege or table dropped"))
              .text("mode", stream -> stream.flag("APPEND_ONLY") ? "APPEND_ONLY" : "DEFAULT")
              .text("stale", stream -> translation.account().sourceOf(stream).isEmpty());
      case TASK ->
          common
              .text("id", CatalogObject::id)
              .text("warehouse", ObjectDescriptions::warehouse)
              .text("schedule", task -> task.properties().get("SCHEDULE"))
              .text(
                  "predecessors",
                  task ->
                      CanonicalJson.array(
                          Schedules.predecessors(translation.account(), task).stream()
                              .map(parent -> CanonicalJson.quote(parent.name().toString()))
                              .toList()))
              .text("state", task -> task.property(Schedules.STATE))
              .text("definition", task -> task.property("AS"))
              .text("condition", task -> task.properties().get("WHEN"));
      case DYNAMIC_TABLE ->
          common
              .integer("rows", translation.tables()::committedRowCount)
              .text("target_lag", table -> table.property("TARGET_LAG").toLowerCase(Locale.ROOT))
              .text("refresh_mode", table -> table.property(LastRefresh.MODE, "FULL"))
              .text("refresh_mode_reason", table -> table.properties().get(LastRefresh.MODE_REASON))
              .text("warehouse", ObjectDescriptions::warehouse)
              .text("text", CatalogObject::query)
              .text("scheduling_state", table -> Schedules.started(table) ? "ACTIVE" : "SUSPENDED")
              .time("data_timestamp", this::refreshedAtMillis);
      default -> common;
    };
  }

  private static String size(CatalogObject warehouse) {
    String size =
        warehouse
            .property("WAREHOUSE_SIZE", "XSMALL")
            .replace("-", "")
            .replace("XXX", "3X")
            .replace("XX", "2X")
            .replaceFirst("X(\\d)", "$1X");
    int word = size.indexOf('X') + 1;
    return (size.substring(0, word + 1) + size.substring(word + 1).toLowerCase(Locale.ROOT))
        .replace("X", "X-");
  }

  private static @Nullable String warehouse(CatalogObject entry) {
    return entry.property("WAREHOUSE").isEmpty()
        ? null
        : ObjectName.resolve(entry.property("WAREHOUSE"));
  }

  private @Nullable Long refreshedAtMillis(CatalogObject table) {
    return translation.tables().metadata(table, LastRefresh.TOPIC, Instant.EPOCH).stream()
        .map(LastRefresh::dataMillis)
        .findFirst()
        .orElse(null);
  }

  DuckDbQuery stage(CatalogObject stage) {
    Map<String, String> format = new TreeMap<>(Map.of("FILE_FORMAT.TYPE", "CSV"));
    format.putAll(stage.properties());
    return new MetadataRows<Map.Entry<String, String>>(translation)
        .text("parent_property", row -> "STAGE_FILE_FORMAT")
        .text("property", row -> row.getKey().replace("FILE_FORMAT.", ""))
        .text("property_value", Map.Entry::getValue)
        .of(List.copyOf(format.entrySet()));
  }
}
