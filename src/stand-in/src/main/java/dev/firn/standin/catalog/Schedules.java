package dev.firn.standin.catalog;

import java.time.Duration;
import java.util.List;

/** Reads from the options of tasks and dynamic tables when they run. */
public final class Schedules {
  public static final String STATE = "STATE";
  public static final String STARTED = "started";
  public static final String SUSPENDED = "suspended";

  private Schedules() {}

  public static boolean started(CatalogObject entry) {
    return entry.property(STATE).equals(STARTED);
  }

  /** Of a text such as "5 MINUTES". */
  public static Duration period(String text) {
    long count = Long.parseLong(text.replaceAll("\\D", ""));
    return switch (text.replaceAll("[\\d ]", "").charAt(0)) {
      case 'S' -> Duration.ofSeconds(count);
      case 'M' -> Duration.ofMinutes(count);
      case 'H' -> Duration.ofHours(count);
      default -> Duration.ofDays(count);
    };
  }

  /** Those that still exist: a task that is replaced loses its children. */
  public static List<CatalogObject> predecessors(Catalog catalog, CatalogObject task) {
    return task.property("AFTER")
        .lines()
        .flatMap(id -> catalog.find(Long.parseLong(id)).stream())
        .toList();
  }

  public static CatalogObject root(Catalog catalog, CatalogObject task) {
    return predecessors(catalog, task).stream()
        .findFirst()
        .map(parent -> root(catalog, parent))
        .orElse(task);
  }
}
